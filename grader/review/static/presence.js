// Tells the server where this tab is, so that others are sent elsewhere, and hears what is new.

import { banner, showStatus } from "./messages.js";
import { context, redraw } from "./screen.js";
import { post, urlOf } from "./server.js";
import { inTurn, isBusy } from "./turns.js";

const SECONDS_BETWEEN = 3;

/** Tells whether the screen can be drawn again with no risk that a key lands on something unseen. */
function isOnlyRead() {
  return !document.querySelector(".submission, .group, dialog[open], #search:focus, main [data-save]");
}

async function beat() {
  if (isBusy()) return;
  const asked = context();
  try {
    const reply = await post("/presence", {}, asked);
    showStatus(reply);
    if (isBusy() || JSON.stringify(asked) !== JSON.stringify(context())) return;
    if (reply.news && isOnlyRead()) inTurn(() => redraw({ unasked: "yes" }));
    else banner("news", reply.news);
  } catch (failure) {
    banner("warning", failure.message);
  }
}

export function watchPresence() {
  setInterval(beat, SECONDS_BETWEEN * 1000);
  addEventListener("focus", beat);
  addEventListener("pagehide", () => fetch(urlOf("/presence"), { method: "POST", keepalive: true }));
}
