// Starts the spreadsheet's page.
import { handleClipboard } from "./clipboard.js";
import { Controls } from "./controls.js";
import { handleFinding } from "./find.js";
import { Keys } from "./keys.js";
import { Mouse } from "./mouse.js";
import { Spreadsheet } from "./spreadsheet.js";
import { handleTyping } from "./typing.js";

const $ = (id) => document.getElementById(id);

function showProblem(problem) {
  Object.assign($("problem"), { textContent: problem, hidden: !problem });
}

const sheet = new Spreadsheet($("grid"), $("formula"), JSON.parse($("view").textContent), showProblem);
new Controls(sheet);
new Keys(sheet);
new Mouse(sheet);
handleTyping(sheet);
handleClipboard(sheet);
handleFinding(sheet);
sheet.focus();
