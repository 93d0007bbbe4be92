// A help desk built with MUI.
import {
  Autocomplete, Button, Checkbox, Dialog, DialogActions, DialogTitle, Drawer, FormControlLabel,
  MenuItem, Slider, Snackbar, Stack, Switch, Tab, Table, TableBody, TableCell, TableContainer,
  TableHead, TableRow, Tabs, TextField,
} from "@mui/material";
import { DesktopDatePicker, LocalizationProvider } from "@mui/x-date-pickers";
import { AdapterDayjs } from "@mui/x-date-pickers/AdapterDayjs";
import dayjs from "dayjs";
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { app, chosen, showState } from "./shell.js";

const PEOPLE = ["Anna Berg", "Bruno Costa", "Marta Okafor", "Marta Quist", "Noor Lindqvist"];
const VISUALLY_HIDDEN = {
  clipPath: "inset(50%)", height: 1, width: 1, overflow: "hidden", position: "absolute", left: 0, bottom: 0,
};

function Ticket() {
  const [priority, setPriority] = useState("Normal");
  const [assignee, setAssignee] = useState(null);
  return (
    <Stack spacing={2}>
      <TextField select label="Priority" value={priority} onChange={(event) => setPriority(event.target.value)}>
        {["Low", "Normal", "Urgent"].map((name) => <MenuItem key={name} value={name}>{name}</MenuItem>)}
      </TextField>
      <Autocomplete
        options={PEOPLE}
        value={assignee}
        onChange={(_, person) => setAssignee(person)}
        renderInput={(props) => <TextField {...props} label="Assignee" />}
      />
      <Button variant="contained" onClick={() => showState(`Saved: ${priority}, ${assignee}`)}>Save</Button>
    </Stack>
  );
}

function Deadline() {
  const [day, setDay] = useState(dayjs("2031-03-10"));
  return (
    <LocalizationProvider dateAdapter={AdapterDayjs}>
      <Stack direction="row" spacing={2}>
        <DesktopDatePicker label="Deadline" value={day} onChange={setDay} />
        <Button onClick={() => showState(`Saved: ${day?.format("YYYY-MM-DD")}`)}>Save</Button>
      </Stack>
    </LocalizationProvider>
  );
}

function Settings() {
  const [tab, setTab] = useState(0);
  const [sound, setSound] = useState(false);
  const [digest, setDigest] = useState(true);
  const [volume, setVolume] = useState(50);
  const save = () => showState(`Saved: sound ${sound}, volume ${volume}, digest ${digest}`);
  return (
    <Stack spacing={2}>
      <Tabs value={tab} onChange={(_, index) => setTab(index)}>
        <Tab label="Profile" />
        <Tab label="Alerts" />
      </Tabs>
      {tab === 0 && <p>You are signed in as Anna Berg.</p>}
      {tab === 1 && (
        <>
          <FormControlLabel label="Play a sound" control={<Switch checked={sound} onChange={(_, on) => setSound(on)} />} />
          <Slider aria-label="Volume" step={10} marks value={volume} onChange={(_, value) => setVolume(value)} />
          <FormControlLabel label="Weekly digest" control={<Checkbox checked={digest} onChange={(_, on) => setDigest(on)} />} />
          <Button onClick={save}>Save</Button>
        </>
      )}
    </Stack>
  );
}

function Queue() {
  const tickets = Array.from({ length: 60 }, (_, index) => `T-${101 + index}`);
  const [deleted, setDeleted] = useState([]);
  const [asked, setAsked] = useState(null);
  const [toastIsOpen, setToastIsOpen] = useState(false);
  useEffect(() => showState(`Deleted: ${deleted.join(", ") || "none"}`), [deleted]);
  function confirm() {
    setDeleted([...deleted, asked]);
    setAsked(null);
    setToastIsOpen(true);
  }
  function undo() {
    setDeleted(deleted.slice(0, -1));
    setToastIsOpen(false);
  }
  return (
    <>
      <TableContainer sx={{ maxHeight: 400 }}>
        <Table stickyHeader size="small">
          <TableHead>
            <TableRow><TableCell>Ticket</TableCell><TableCell>Actions</TableCell></TableRow>
          </TableHead>
          <TableBody>
            {tickets.filter((ticket) => !deleted.includes(ticket)).map((ticket) => (
              <TableRow key={ticket}>
                <TableCell>{ticket}</TableCell>
                <TableCell><Button aria-label={`Delete ${ticket}`} onClick={() => setAsked(ticket)}>Delete</Button></TableCell>
              </TableRow>
            ))}
          </TableBody>
        </Table>
      </TableContainer>
      <Dialog open={asked !== null} onClose={() => setAsked(null)}>
        <DialogTitle>Delete this ticket?</DialogTitle>
        <DialogActions>
          <Button onClick={() => setAsked(null)}>Cancel</Button>
          <Button onClick={confirm}>Yes, delete</Button>
        </DialogActions>
      </Dialog>
      <Snackbar open={toastIsOpen} message="Ticket deleted" action={<Button onClick={undo}>Undo</Button>} />
    </>
  );
}

function Attachments() {
  const [isOpen, setIsOpen] = useState(false);
  const [file, setFile] = useState(null);
  function attach() {
    showState(`Attached: ${file.name}, ${file.size} bytes`);
    setIsOpen(false);
  }
  return (
    <>
      <Button onClick={() => setIsOpen(true)}>Attachments</Button>
      <Drawer anchor="right" open={isOpen} onClose={() => setIsOpen(false)}>
        <Stack spacing={2} sx={{ padding: 3, width: 300 }}>
          <Button component="label" variant="outlined">
            Choose a file
            <input type="file" style={VISUALLY_HIDDEN} onChange={(event) => setFile(event.target.files[0])} />
          </Button>
          <p>{file?.name}</p>
          <Button disabled={!file} onClick={attach}>Add to ticket</Button>
        </Stack>
      </Drawer>
    </>
  );
}

const View = chosen({ ticket: Ticket, deadline: Deadline, settings: Settings, queue: Queue, attachments: Attachments });
createRoot(app).render(<><h1>Help desk</h1><View /></>);
