// Points to the comments that were typed on an earlier visit and never saved.

import { forgetDraft, unsentComments } from "./drafts.js";
import { holdsMarker, openEditor } from "./editor.js";
import { banner } from "./messages.js";
import { go } from "./screen.js";
import { inTurn } from "./turns.js";

const LONGEST_QUOTE = 80;
let earlier = new Set();

/** Lists those that are still unsent, apart from the one in the open form. */
function waiting() {
  return unsentComments().filter(({ opened }) => {
    const form = JSON.stringify(opened);
    return earlier.has(form) && form !== sessionStorage.editor;
  });
}

function show() {
  const [first, ...others] = waiting();
  if (!first) return banner("unsent", "");
  const quote = first.text.length > LONGEST_QUOTE ? `${first.text.slice(0, LONGEST_QUOTE)}…` : first.text;
  const more = others.length ? ` (${others.length} more after it)` : "";
  banner("unsent", `This comment was typed and not saved${more}: “${quote}”`);
}

async function resume({ opened }) {
  if (holdsMarker()) return;
  await go(opened.address);
  // With the context that it was written in, it is refused if the work has changed since.
  openEditor(opened.name, opened.values, opened.context);
}

export function pointToUnsent() {
  earlier = new Set(unsentComments().map(({ opened }) => JSON.stringify(opened)));
  const onFirst = (act) => () =>
    inTurn(async () => {
      const [first] = waiting();
      if (first) await act(first);
      show();
    });
  document.getElementById("resume").onclick = onFirst(resume);
  document.getElementById("discard").onclick = onFirst(({ opened }) => forgetDraft(opened));
  document.addEventListener("screen", show);
  document.getElementById("editor").addEventListener("close", show);
  show();
}
