// Tells the server where this tab is, so that others are sent elsewhere, and hears what is new.

import { banner, showStatus } from "./messages.js";
import { context } from "./screen.js";
import { post, urlOf } from "./server.js";
import { isBusy } from "./turns.js";

const SECONDS_BETWEEN = 3;

async function beat() {
  if (isBusy()) return;
  const asked = context();
  try {
    const reply = await post("/presence", {}, asked);
    showStatus(reply);
    if (!isBusy() && JSON.stringify(asked) === JSON.stringify(context())) banner("news", reply.news);
  } catch (failure) {
    banner("warning", failure.message);
  }
}

export function watchPresence() {
  setInterval(beat, SECONDS_BETWEEN * 1000);
  addEventListener("focus", beat);
  addEventListener("pagehide", () => fetch(urlOf("/presence"), { method: "POST", keepalive: true }));
}
