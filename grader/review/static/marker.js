// Who is marking in this tab, and whether they see students' names.

import { closeEditor } from "./editor.js";
import { toast } from "./messages.js";
import { redraw } from "./screen.js";
import { inTurn } from "./turns.js";

const dialog = document.getElementById("name");
const form = dialog.querySelector("form");
const anonymous = document.getElementById("anonymous");

/** Asks for a name, and resolves once there is one. */
export async function askName() {
  do {
    form.elements.marker.value = sessionStorage.marker;
    dialog.showModal();
    await new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
  } while (!sessionStorage.marker);
}

export async function greetMarker() {
  const showName = () => (document.getElementById("marker").textContent = sessionStorage.marker || "Name");
  form.onsubmit = () => {
    localStorage.marker = sessionStorage.marker = form.elements.marker.value.trim();
    showName();
  };
  anonymous.checked ||= localStorage.anonymous === "true";
  anonymous.onchange = () => {
    localStorage.anonymous = anonymous.checked;
    closeEditor();
    toast(anonymous.checked ? "Names are hidden." : "Names are shown."); // The last one may name someone.
    inTurn(redraw);
  };
  showName();
  if (!sessionStorage.marker) await askName();
}
