// What every page shares: where it is drawn, which view it shows, and where it writes its state.
import "./shell.css";

export const app = document.querySelector("#app");

/** Returns the view that the address asks for with `?view=NAME`, or else the first. */
export function chosen(views) {
  return views[new URLSearchParams(location.search).get("view")] ?? Object.values(views)[0];
}

/** Writes the page's state where the task's checks read it. */
export function showState(text) {
  document.querySelector("#state").textContent = text;
}
