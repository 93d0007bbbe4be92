// A script editor built with Monaco. Saving shows the model's text.
import * as monaco from "monaco-editor";
import { app, showState } from "./shell.js";

const SCRIPT = `const rate = 0.25;
function withTax(price) {
  console.log("tax rate", rate);
  return price + price * rate;
}`;

self.MonacoEnvironment = {
  getWorker: (_, language) => new Worker(language === "javascript" ? "ts.worker.js" : "editor.worker.js"),
};
app.innerHTML = `<h1>Pricing script</h1><div id="editor" style="height: 400px; border: 1px solid #ccc"></div><p><button id="save">Save</button></p>`;
const editor = monaco.editor.create(document.querySelector("#editor"), { value: SCRIPT, language: "javascript" });

document.querySelector("#save").addEventListener("click", () => showState(`Saved: ${editor.getValue()}`));
