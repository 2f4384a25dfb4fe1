// Keeps what is typed until it is saved: through a closed form, a reload or a restarted app.

// Every marks folder that is served on this port shares the browser's storage.
const PREFIX = `draft ${document.body.dataset.folder} `;

function keyOf({ name, values, context }) {
  // The same numbers may be other lines in work that is handed in again.
  const version = "file" in values ? context.version : "";
  return PREFIX + JSON.stringify([name, context.submission ?? context.group, version, values]);
}

/** Returns the form's one field of free text, if it has one. */
function fieldOf(form) {
  return form.querySelector("[data-draft]");
}

export function restoreDraft(form, opened) {
  const [, draft] = drafts().findLast(([, kept]) => keyOf(kept.opened) === keyOf(opened)) ?? [];
  if (draft) fieldOf(form).value = draft.text;
}

export function keepDraft(form, opened) {
  const field = fieldOf(form);
  const isComment = field?.name === "text";
  if (field?.value.trim()) localStorage.setItem(keyOf(opened), JSON.stringify({ opened, text: field.value, isComment }));
  else forgetDraft(opened);
}

/** Tells whether a form opens with words that are saved, which a draft must not pass for. */
export function editsSavedText({ values }) {
  return Boolean(values.text || values.title || values.reason);
}

export function forgetDraft(opened) {
  for (const [key, draft] of drafts()) {
    if (keyOf(draft.opened) === keyOf(opened)) localStorage.removeItem(key);
  }
}

function drafts() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  return keys.sort().map((key) => [key, JSON.parse(localStorage.getItem(key))]);
}

export function unsentComments() {
  return drafts().map(([, draft]) => draft).filter((draft) => draft.isComment);
}
