// The keyboard. Most keys press the control that has that `data-key`.

import { use } from "./controls.js";
import { stepCriterion } from "./criteria.js";
import { closeEditor, returnToEditor } from "./editor.js";
import { scrollFile, scrollsFile, stepFile } from "./files.js";
import { chooseNothing, stepChoice } from "./lines.js";
import { toast } from "./messages.js";
import { acceptDeadEnd, isAtDeadEnd, title } from "./screen.js";
import { inTurn, isBusy } from "./turns.js";
import { EDITING_KEYS, typeInto } from "./typing.js";

const SAME_AS = { ArrowRight: "n", ArrowLeft: "p" };
const REPEATING = ["ArrowDown", "ArrowUp", "j", "k", "PageDown", "PageUp", " "];
const TEXT_FIELD = "textarea, select, input:not([type=checkbox])";
const editor = document.getElementById("editor");
let lastCommand = "";
// Each `x` before a number key adds ten to it.
let tens = "";

async function press(event) {
  const { shiftKey } = event;
  // With Caps Lock on, number keys would otherwise work and the keys that move would not.
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const hasCode = Boolean(document.querySelector(".code"));
  const prefix = tens;
  tens = "";
  if (key === "Escape") {
    escape();
  } else if (document.activeElement.matches(TEXT_FIELD)) {
    typeInto(document.activeElement, event);
  } else if (isForEditor(event)) {
    if (key !== "Enter" && (event.ctrlKey || event.metaKey)) return;
    returnToEditor();
    typeInto(document.activeElement, event);
  } else if (isAtDeadEnd() && /^[\dm]$/.test(key)) {
    toast(`Not applied, since you are on ${title()}. Press Esc to mark them.`, { bad: true });
  } else if ((key === "Enter" || key === " ") && document.activeElement.matches("[data-row]")) {
    const row = document.activeElement;
    await (row.matches("input") ? row.click() : use(row));
  } else if (key === "j" || key === "k") {
    const step = key === "j" ? 1 : -1;
    if (!(await stepCriterion(step))) stepRow(step);
  } else if (key === "ArrowDown" || key === "ArrowUp") {
    const move = document.activeElement.closest(".tree") ? stepFile : hasCode ? stepChoice : stepRow;
    await move(key === "ArrowDown" ? 1 : -1, shiftKey);
  } else if (key === "f") {
    await stepFile(shiftKey ? -1 : 1);
  } else if (scrollsFile({ key, target: document.activeElement })) {
    scrollFile(event);
  } else if (key === "x") {
    tens = `${prefix}x`;
  } else if (/^\d$/.test(key)) {
    if (controlFor(prefix + key)) await use(controlFor(prefix + key));
  } else if (key === "z" && shiftKey) {
    await use(controlFor("y"));
  } else if (controlFor(key)) {
    await use(controlFor(key));
  }
}

/** Tells whether a key is typing for the open form, after a click has taken the focus out of it. */
function isForEditor({ key, ctrlKey, metaKey }) {
  const focused = document.activeElement;
  if (!editor.open) return false;
  if (key === "Enter") return ctrlKey || metaKey || !focused.matches("a, button, summary");
  if (key === " ") return !focused.matches("[type=checkbox]");
  return key.length === 1 || key === "Backspace";
}

function controlFor(key) {
  const isLive = (control) => !control.closest("[hidden], .criterion:not(.active)");
  const name = SAME_AS[key] ?? key;
  return [...document.querySelectorAll("[data-key]")].find((control) => control.dataset.key === name && isLive(control));
}

function stepRow(step) {
  const rows = [...document.querySelectorAll("[data-row]")];
  const at = rows.indexOf(document.activeElement);
  const row = rows[at < 0 ? 0 : at + step];
  row?.focus({ preventScroll: true });
  row?.closest("tr, article, section").scrollIntoView({ block: "nearest" });
}

function escape() {
  acceptDeadEnd();
  if (editor.open) closeEditor();
  else if (document.activeElement.matches(TEXT_FIELD)) document.getElementById("screen").focus();
  else chooseNothing();
}

/** Tells whether a key is the app's to handle, and not the browser's or a field's. */
function isOurs(event) {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  if (key === "Escape") return true;
  if (target.matches(TEXT_FIELD) || editor.contains(target) || altKey) return false;
  if (scrollsFile(event) && !ctrlKey && !metaKey) return true;
  // These may be meant for a form that an earlier key is about to open.
  if (EDITING_KEYS.includes(key)) return isBusy() || isForEditor(event);
  if (ctrlKey || metaKey) return key.toLowerCase() === "z";
  if (key.startsWith("Arrow")) return !target.matches(".results .scroll, .member .scroll");
  return key.length === 1;
}

/** Stops a held key from filling the form that it opened, and a held Enter from pressing again. */
function stopRepeat(event) {
  const { key, target, ctrlKey, metaKey } = event;
  if (!event.repeat) {
    lastCommand = "";
    return;
  }
  const isNewLine = target.matches("textarea") && !ctrlKey && !metaKey;
  if (key === "Enter" ? !isNewLine : key === lastCommand && !REPEATING.includes(key)) {
    event.preventDefault();
    event.stopPropagation();
  }
}

export function watchKeys() {
  document.addEventListener("keydown", stopRepeat, { capture: true });
  document.addEventListener("keydown", (event) => {
    if (document.querySelector("dialog:modal") || event.isComposing || !isOurs(event)) return;
    event.preventDefault();
    lastCommand = event.key;
    // A key that is held down must not apply an item over and over, or undo a morning's work.
    if (!event.repeat || REPEATING.includes(event.key)) inTurn(() => press(event));
  });
}
