// Sends a change. One that fails is said to have failed, and can be sent again.

import { banner, toast } from "./messages.js";
import { arrive, context, redraw, title } from "./screen.js";
import { post } from "./server.js";
import { dropWaiting, inTurn } from "./turns.js";

let unsaved = null;
let isSending = false;

/** Saves a change and draws the result. If it is not saved, returns why. */
export async function save(change) {
  let reply;
  isSending = true;
  try {
    reply = await post("/changes", change, { submission: context().submission ?? "" });
  } catch (failure) {
    dropWaiting();
    if (failure.isConflict) await redraw().catch(() => {});
    return failure;
  } finally {
    isSending = false;
  }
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
export async function saveAtOnce(change, whose = title()) {
  const failure = await save(change);
  if (failure && !failure.mayRetry && change.action === "Undo") {
    toast(failure.message, { bad: true });
  } else if (failure) {
    unsaved = { change, whose };
    document.getElementById("retry").hidden = !failure.mayRetry;
    banner("unsaved", `Not saved (${whose}). ${failure.message}`);
  } else if (unsaved && withoutSeen(unsaved.change) === withoutSeen(change)) {
    dismiss();
  }
}

function withoutSeen(change) {
  return JSON.stringify({ ...change, seen: 0 });
}

function dismiss() {
  unsaved = null;
  banner("unsaved", "");
}

export function watchUnsaved() {
  addEventListener("beforeunload", (event) => {
    if (isSending) event.preventDefault();
  });
  document.getElementById("dismiss").onclick = dismiss;
  document.getElementById("retry").onclick = () =>
    inTurn(() => unsaved && saveAtOnce(unsaved.change, unsaved.whose));
}
