// A newsletter editor built with Quill. Publishing shows the document as HTML.
import Quill from "quill";
import "quill/dist/quill.snow.css";
import { app, chosen, showState } from "./shell.js";

app.innerHTML = `<h1>Newsletter</h1><div id="editor" style="height: 240px"></div><p><button id="publish">Publish</button></p>`;
const toolbar = [[{ header: [1, 2, false] }], ["bold", "italic", "link"], [{ list: "ordered" }, { list: "bullet" }]];
const quill = new Quill("#editor", { theme: "snow", modules: { toolbar } });
quill.setText(chosen({ empty: "", news: "Spring news\nThe shop opens in May.", link: "Opening hours" }));

document.querySelector("#publish").addEventListener("click", () => {
  showState(`Published: ${quill.getSemanticHTML().replaceAll("&nbsp;", " ")}`);
});
