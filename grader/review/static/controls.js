// Does what a link or a button stands for. Its attributes say what that is: see controls.html.

import { toggleOnly } from "./criteria.js";
import { closeEditor, holdsMarker, openEditor } from "./editor.js";
import { openFile } from "./files.js";
import { choose } from "./lines.js";
import { askName } from "./marker.js";
import { saveAtOnce } from "./saving.js";
import { context, go, redraw } from "./screen.js";
import { inTurn } from "./turns.js";

const BY_ID = {
  only: toggleOnly,
  redraw: () => redraw(),
  marker: askName,
  "help-button": () => document.getElementById("help").showModal(),
};
const CONTROL = ["a[href^='#']", "[data-save]", "[data-form]", ...Object.keys(BY_ID).map((id) => `#${id}`)].join();

export async function use(control, from = context()) {
  const { save, form, values, only } = control.dataset;
  const link = control.getAttribute("href")?.slice(1);
  if (control.id in BY_ID) {
    await BY_ID[control.id]();
  } else if (save) {
    await saveAtOnce({ ...JSON.parse(save), ...from });
  } else if (form) {
    openEditor(form, JSON.parse(values), from);
  } else if (/^f\d+(-\d+)?$/.test(link)) {
    await openFile(parseInt(link.slice(1)));
    document.getElementById(link)?.scrollIntoView({ block: "center" });
    choose(document.getElementById(link));
  } else if (!holdsMarker()) {
    if (only) sessionStorage.only = only;
    closeEditor();
    await go(link);
  }
}

export function watchControls() {
  document.addEventListener("click", (event) => {
    const control = event.target.closest(CONTROL);
    if (!control || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    // The second click of a double click would land on whatever the first has moved into its place.
    if (event.detail > 1 && control.dataset.save) return;
    // A click is meant for the submission that was in sight, wherever earlier keys lead.
    const clickedOn = context();
    inTurn(() => use(control, clickedOn.submission === context().submission ? context() : clickedOn));
  });
}
