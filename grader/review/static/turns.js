// Runs what the marker asks for in order, each on the screen that the one before left.
// Keys can thereby be pressed faster than the server answers.

import { toast } from "./messages.js";

let last = Promise.resolve();
let waiting = 0;
let round = 0;

export function inTurn(task) {
  const askedIn = round;
  document.body.ariaBusy = String(++waiting > 0);
  last = last.then(async () => {
    try {
      if (askedIn === round) await task();
    } catch (error) {
      dropWaiting();
      toast(error.message, { bad: true });
    }
    document.body.ariaBusy = String(--waiting > 0);
  });
  return last;
}

/** Forgets the keys that were pressed in the belief that a step had worked. */
export function dropWaiting() {
  round += 1;
}

export function isBusy() {
  return waiting > 0;
}
