// The one form that is open at a time. It stays open, with its text, until the change is saved.

import { editsSavedText, forgetDraft, keepDraft, restoreDraft } from "./drafts.js";
import { leftOut } from "./group.js";
import { save } from "./saving.js";
import { address, context, title } from "./screen.js";
import { offerSuggestions } from "./suggestions.js";
import { inTurn } from "./turns.js";

const dialog = document.getElementById("editor");
let untouched = "";
let lastField = null;

export function openEditor(name, values, from = context()) {
  const movesComment = name === "comment" && dialog.querySelector("[data-action=AddComment]");
  if (!movesComment && holdsMarker()) return;
  const { replaces, text } = movesComment ? (openForm()?.values ?? {}) : {};
  if (replaces && !values.replaces) values = { ...values, replaces, text, heading: values.heading.replace("Comment on", "Move the comment to") };
  const wasAnonymous = document.getElementById("anonymous").checked;
  const opened = { name, values, context: from, address: address(), whose: title(), wasAnonymous };
  const form = document.getElementById(`form-${name}`).content.firstElementChild.cloneNode(true);
  fill(form, values);
  untouched = JSON.stringify(typedIn(form));
  form.addEventListener("focusin", ({ target }) => {
    if (target.matches("textarea, input:not([type=checkbox])")) lastField = target;
  });
  lastField = form.elements[0];
  restoreDraft(form, opened);
  carryText(form, opened);
  form.oninput = () => keepDraft(form, opened);
  form.onsubmit = (event) => {
    event.preventDefault();
    submit(form, opened, {});
  };
  form.onkeydown = (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    form.requestSubmit();
  };
  form.querySelector("[data-close]").onclick = closeEditor;
  form.querySelector("[data-remove]").onclick = () => submit(form, opened, values.removal);
  offerSuggestions(form);
  sessionStorage.editor = JSON.stringify(opened);
  dialog.replaceChildren(form);
  dialog.show();
  const first = form.elements[0];
  first.focus();
  if (first.name === "marks") first.select();
}

function openForm() {
  return JSON.parse(sessionStorage.editor ?? "null");
}

/** Moves a comment that is being written to the lines or the check that it is now meant for. */
function carryText(form, opened) {
  const earlier = openForm();
  const text = dialog.open && dialog.querySelector("textarea")?.value;
  const isSameKind = opened.name === "comment" && earlier?.name === "comment";
  if (!text || !isSameKind || earlier.address !== opened.address) return;
  forgetDraft(earlier);
  form.elements.text.value = text;
  keepDraft(form, opened);
}

export function isUnsaved() {
  return dialog.open && JSON.stringify(typedIn(dialog.firstElementChild)) !== untouched;
}

/** Keeps the marker in a form that has something unsaved in it. Returns false if there is none. */
export function holdsMarker() {
  if (!isUnsaved()) return false;
  showError(dialog, "Save this first, or close it.");
  returnToEditor();
  return true;
}

export function returnToEditor() {
  lastField.focus();
}

export function closeEditor() {
  if (dialog.open && openForm() && editsSavedText(openForm())) forgetDraft(openForm());
  sessionStorage.removeItem("editor");
  dialog.close();
}

/** Opens again the form that was open before a reload. */
export function reopenEditor() {
  const opened = openForm();
  sessionStorage.removeItem("editor");
  if (opened?.address === address()) openEditor(opened.name, opened.values, opened.context);
}

function fill(form, values) {
  for (const element of form.querySelectorAll("[data-show]")) element.textContent = values[element.dataset.show];
  for (const element of form.querySelectorAll("[data-if]")) element.hidden = !values[element.dataset.if];
  for (const element of form.querySelectorAll("[data-options]")) {
    element.append(...values[element.dataset.options].map(([value, text]) => new Option(text, value)));
  }
  for (const field of form.elements) {
    if (field.name in values) field.value = values[field.name];
  }
}

function typedIn(form) {
  const typed = {};
  for (const field of form.querySelectorAll("[name]")) {
    typed[field.name] = field.type === "checkbox" ? field.checked : field.value;
  }
  return typed;
}

function showError(form, why) {
  Object.assign(form.querySelector(".error"), { hidden: false, textContent: `Not saved. ${why}` });
}

function submit(form, opened, instead) {
  if (form.inert) return;
  if (opened.values.replaces && opened.name === "comment" && !opened.values.heading.startsWith("Move the comment to")) {
    showError(form, "Click the number of the line, or the cell or figure, where it belongs.");
    return;
  }
  const change = { action: form.dataset.action, ...opened.values, ...typedIn(form), ...instead };
  // Keys that are pressed meanwhile are then commands, and wait their turn.
  form.inert = true;
  document.getElementById("screen").focus();
  inTurn(async () => {
    const failure = await save({ ...change, ...opened.context, left_out: leftOut(opened.context.group) });
    if (!failure) {
      forgetDraft(opened);
      closeEditor();
      return;
    }
    // The marker has now been shown what changed, so saving again is a choice. But the same
    // numbers may be other lines in new code, so those must be chosen again.
    const hasLostLines = "file" in opened.values && opened.context.version !== context().version;
    if (failure.isConflict && address() === opened.address && !hasLostLines) {
      forgetDraft(opened);
      opened.context = context();
      sessionStorage.editor = JSON.stringify(opened);
      keepDraft(form, opened);
    }
    showError(form, failure.message);
  }).then(() => {
    form.inert = false;
    if (dialog.open && form.isConnected) form.elements[0].focus();
  });
}
