// Sends a change. One that fails is said to have failed, and can be sent again.

import { banner, toast } from "./messages.js";
import { arrive, context, fileInView, nameNow, redraw, title } from "./screen.js";
import { post } from "./server.js";
import { dropWaiting, inTurn } from "./turns.js";

let unsaved = null;
let isSending = false;

/** Saves a change and draws the result. If it is not saved, returns why. */
export async function save(change) {
  let reply;
  isSending = true;
  try {
    reply = await post("/changes", change, { submission: context().submission ?? "", ...fileInView() });
  } catch (failure) {
    dropWaiting();
    if (failure.isConflict) await redraw().catch(() => {});
    return failure;
  } finally {
    isSending = false;
  }
  // The marker has chosen something else, so what was refused no longer stands for the same key.
  const { submission, criterion } = unsaved?.change ?? {};
  if (unsaved?.isConflict && submission === change.submission && (change.criterion ?? criterion) === criterion) dismiss();
  if (reply.html) {
    arrive(reply);
    return null;
  }
  toast(reply.message);
  await redraw().catch((error) => {
    dropWaiting();
    toast(`Saved, but the screen is out of date. ${error.message}`, { bad: true });
  });
  return null;
}

/** Saves what a key or a button asked for, where there is no form to show a failure in. */
export async function saveAtOnce(pressed, whose = title()) {
  // The screen now shows another marker's items, so the same key again means the mark first meant.
  const isRepeat = unsaved?.isConflict && controlOf(unsaved.change) === controlOf(pressed);
  const change = isRepeat ? { ...unsaved.change, seen: context().seen } : pressed;
  const failure = await save(change);
  if (failure && !failure.mayRetry && ["Undo", "Redo"].includes(change.action)) {
    toast(failure.message, { bad: true });
  } else if (failure) {
    const isConflict = failure.isConflict && change.action === "SetItems" && change.version === context().version;
    unsaved = { change, whose, isConflict, message: failure.message };
    Object.assign(document.getElementById("retry"), {
      hidden: !failure.mayRetry && !isConflict,
      textContent: isConflict ? "Use mine" : "Try again",
    });
    showUnsaved();
  } else if (unsaved && controlOf(unsaved.change) === controlOf(change)) {
    dismiss();
  }
}

function controlOf(change) {
  return JSON.stringify({ ...change, seen: 0, reading: 0, marks_shown: 0, items: 0 });
}

function showUnsaved() {
  if (unsaved) banner("unsaved", `Not saved (${nameNow(unsaved.change.submission, unsaved.whose)}). ${unsaved.message}`);
}

function dismiss() {
  unsaved = null;
  banner("unsaved", "");
}

export function watchUnsaved() {
  addEventListener("beforeunload", (event) => {
    if (isSending) event.preventDefault();
  });
  document.getElementById("anonymous").addEventListener("change", showUnsaved);
  document.getElementById("dismiss").onclick = dismiss;
  document.getElementById("retry").onclick = () =>
    inTurn(() => unsaved && saveAtOnce(unsaved.change, unsaved.whose));
}
