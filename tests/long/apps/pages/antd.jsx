// A warehouse built with Ant Design.
import {
  Button, Cascader, DatePicker, Drawer, Dropdown, Form, Input, Modal, Popconfirm, Select, Table, Upload, message,
} from "antd";
import dayjs from "dayjs";
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { app, chosen, showState } from "./shell.js";

const option = (name, children) => ({ value: name, label: name, children });

function Shipment() {
  const docks = Array.from({ length: 200 }, (_, index) => option(`Dock ${index + 1}`));
  const places = [
    option("Norway", [option("Bergen"), option("Oslo")]),
    option("Peru", [option("Cusco"), option("Lima")]),
  ];
  function save({ dock, destination }) {
    showState(`Saved: ${dock}, ${destination?.join(" / ")}`);
    message.success("Shipment saved");
  }
  return (
    <Form layout="vertical" onFinish={save}>
      <Form.Item label="Dock" name="dock"><Select options={docks} /></Form.Item>
      <Form.Item label="Destination" name="destination"><Cascader options={places} /></Form.Item>
      <Button htmlType="submit" type="primary">Save</Button>
    </Form>
  );
}

function Closure() {
  const save = ({ days }) => showState(`Closed: ${days?.map((day) => day.format("YYYY-MM-DD")).join(" to ")}`);
  return (
    <Form layout="inline" onFinish={save}>
      <Form.Item label="Closed" name="days">
        <DatePicker.RangePicker inputReadOnly defaultPickerValue={dayjs("2031-03-01")} />
      </Form.Item>
      <Button htmlType="submit" type="primary">Save</Button>
    </Form>
  );
}

function Stock() {
  const pallets = Array.from({ length: 1000 }, (_, index) => ({ key: `P-${index + 1}`, boxes: (index * 7) % 40 }));
  const writeOff = (_, { key }) => (
    <Popconfirm title="Write this pallet off?" onConfirm={() => showState(`Written off: ${key}`)}>
      <Button size="small" aria-label={`Write off ${key}`}>Write off</Button>
    </Popconfirm>
  );
  const columns = [
    { title: "Pallet", dataIndex: "key", width: 200 },
    { title: "Boxes", dataIndex: "boxes", width: 200 },
    { title: "Actions", render: writeOff, width: 200 },
  ];
  return <Table virtual columns={columns} dataSource={pallets} pagination={false} scroll={{ x: 600, y: 400 }} />;
}

function Shelves() {
  const [names, setNames] = useState(["Cables", "Spare parts", "Tools"]);
  const [renamed, setRenamed] = useState(null);
  const [newName, setNewName] = useState("");
  useEffect(() => showState(`Shelves: ${names.join(", ")}`), [names]);
  function rename() {
    setNames(names.map((name) => (name === renamed ? newName : name)));
    setRenamed(null);
  }
  const menuFor = (name) => ({
    items: [
      { key: "rename", label: "Rename", onClick: () => setRenamed(name) },
      { key: "remove", label: "Remove", onClick: () => setNames(names.filter((other) => other !== name)) },
    ],
  });
  return (
    <>
      <p>Right-click a shelf to change it.</p>
      {names.map((name) => (
        <Dropdown key={name} menu={menuFor(name)} trigger={["contextMenu"]}>
          <div style={{ padding: 12, borderBottom: "1px solid #ddd", cursor: "pointer" }}>{name}</div>
        </Dropdown>
      ))}
      <Modal title="Rename shelf" open={renamed !== null} onOk={rename} onCancel={() => setRenamed(null)}>
        <Input aria-label="New name" value={newName} onChange={(event) => setNewName(event.target.value)} />
      </Modal>
    </>
  );
}

function Orders() {
  const [isOpen, setIsOpen] = useState(false);
  const [file, setFile] = useState(null);
  function keep(picked) {
    setFile(picked);
    return false; // or Upload would send the file to a server
  }
  function finish() {
    showState(`Imported: ${file.name}, ${file.size} bytes`);
    setIsOpen(false);
  }
  return (
    <>
      <Button onClick={() => setIsOpen(true)}>Import orders</Button>
      <Drawer
        title="Import"
        open={isOpen}
        onClose={() => setIsOpen(false)}
        footer={<Button type="primary" disabled={!file} onClick={finish}>Start import</Button>}
      >
        <Upload beforeUpload={keep} maxCount={1}><Button>Choose a file</Button></Upload>
      </Drawer>
    </>
  );
}

const View = chosen({ shipment: Shipment, closure: Closure, stock: Stock, shelves: Shelves, orders: Orders });
createRoot(app).render(<><h1>Warehouse</h1><View /></>);
