// An account page built with Shoelace's web components, whose controls lie in shadow roots.
import "@shoelace-style/shoelace/dist/themes/light.css";
import { setBasePath } from "@shoelace-style/shoelace";
import { app, chosen, showState } from "./shell.js";

setBasePath("/"); // icons come from this server's /assets
const byId = (id) => document.getElementById(id);

function profile() {
  app.innerHTML = `
    <h1>Profile</h1>
    <sl-input id="name" label="Display name"></sl-input>
    <sl-select id="languages" label="Languages" multiple>
      <sl-option value="en">English</sl-option>
      <sl-option value="fi">Finnish</sl-option>
      <sl-option value="pt">Portuguese</sl-option>
    </sl-select>
    <p><sl-button id="save" variant="primary">Save</sl-button></p>`;
  byId("save").addEventListener("click", () => {
    showState(`Saved: ${byId("name").value}, ${[...byId("languages").value].sort().join(" ")}`);
  });
}

function display() {
  app.innerHTML = `
    <h1>Preferences</h1>
    <sl-tab-group>
      <sl-tab slot="nav" panel="general">General</sl-tab>
      <sl-tab slot="nav" panel="display">Display</sl-tab>
      <sl-tab-panel name="general">Your account is active.</sl-tab-panel>
      <sl-tab-panel name="display">
        <p><sl-switch id="dark">Dark mode</sl-switch></p>
        <p><sl-checkbox id="tips" checked>Show tips</sl-checkbox></p>
        <sl-range id="size" label="Text size" min="12" max="24" step="2" value="14"></sl-range>
      </sl-tab-panel>
    </sl-tab-group>`;
  app.addEventListener("sl-change", () => {
    showState(`Dark ${byId("dark").checked}, tips ${byId("tips").checked}, size ${byId("size").value}`);
  });
}

function plan() {
  app.innerHTML = `
    <h1>Subscription</h1>
    <sl-dropdown>
      <sl-button slot="trigger" caret>Manage</sl-button>
      <sl-menu><sl-menu-item id="change">Change plan</sl-menu-item></sl-menu>
    </sl-dropdown>
    <sl-dialog id="dialog" label="Change plan">
      <sl-radio-group id="plan" label="Plan" value="Basic">
        <sl-radio value="Basic">Basic</sl-radio>
        <sl-radio value="Team">Team</sl-radio>
      </sl-radio-group>
      <sl-button id="confirm" slot="footer" variant="primary">Confirm</sl-button>
    </sl-dialog>
    <sl-alert id="toast" variant="success" closable><sl-icon slot="icon" name="check2"></sl-icon>Plan changed</sl-alert>`;
  const toast = byId("toast");
  byId("change").addEventListener("click", () => byId("dialog").show());
  byId("confirm").addEventListener("click", () => {
    showState(`Plan: ${byId("plan").value}`);
    byId("dialog").hide();
    toast.toast();
  });
}

function folders() {
  app.innerHTML = `
    <h1>Backups</h1>
    <sl-button id="open">Choose folder</sl-button>
    <sl-drawer id="drawer" label="Folders">
      <sl-tree id="tree">
        <sl-tree-item>Documents<sl-tree-item>Contracts</sl-tree-item><sl-tree-item>Invoices</sl-tree-item></sl-tree-item>
        <sl-tree-item>Pictures<sl-tree-item>Holidays</sl-tree-item></sl-tree-item>
      </sl-tree>
      <sl-button id="use" slot="footer" variant="primary">Use this folder</sl-button>
    </sl-drawer>`;
  byId("open").addEventListener("click", () => byId("drawer").show());
  byId("use").addEventListener("click", () => {
    showState(`Folder: ${byId("tree").selectedItems[0]?.firstChild.textContent}`);
    byId("drawer").hide();
  });
}

chosen({ profile, display, plan, folders })();
