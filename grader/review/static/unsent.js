// Points to the comments that were never saved, and that no form would now bring back.

import { forgetDraft, unsentComments } from "./drafts.js";
import { holdsMarker, openEditor } from "./editor.js";
import { banner } from "./messages.js";
import { context, go, nameNow } from "./screen.js";
import { inTurn } from "./turns.js";

const LONGEST_QUOTE = 80;
let earlier = new Set();

/** Lists those that are still unsent, apart from the one in the open form. */
function waiting() {
  return unsentComments().filter(({ opened }) => {
    const form = JSON.stringify(opened);
    const { submission, version } = opened.context;
    const hasLostPlace = "file" in opened.values && submission === context().submission && version !== context().version;
    return (earlier.has(form) || hasLostPlace) && form !== sessionStorage.editor;
  });
}

function show() {
  const [first, ...others] = waiting();
  if (!first) return banner("unsent", "");
  const quote = first.text.length > LONGEST_QUOTE ? `${first.text.slice(0, LONGEST_QUOTE)}…` : first.text;
  const more = others.length ? ` (${others.length} more after it)` : "";
  const { context: { submission }, whose = "a submission", wasAnonymous } = first.opened;
  const mayName = document.getElementById("anonymous").checked && !wasAnonymous;
  banner("unsent", `A comment for ${nameNow(submission, whose)} was typed and not saved${more}${mayName ? "." : `: “${quote}”`}`);
}

async function resume({ opened }) {
  if (holdsMarker()) return;
  await go(opened.address, { file_of: opened.context.submission ?? "", file: opened.values.file ?? "" });
  if (opened.context.submission !== context().submission) return;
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
