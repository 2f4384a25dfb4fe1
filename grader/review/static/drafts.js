// Keeps what is typed until it is saved: through a closed form, a reload or a restarted app.

// Every marks folder that is served on this port shares the browser's storage.
const PREFIX = `draft ${document.body.dataset.folder} `;

function keyOf({ name, values, context }) {
  return PREFIX + JSON.stringify([name, context.submission ?? context.group, values]);
}

/** Returns the form's one field of free text, if it has one. */
function fieldOf(form) {
  return form.querySelector("[data-draft]");
}

export function restoreDraft(form, opened) {
  const draft = JSON.parse(localStorage.getItem(keyOf(opened)));
  if (draft) fieldOf(form).value = draft.text;
}

export function keepDraft(form, opened) {
  const field = fieldOf(form);
  const isComment = field?.name === "text";
  if (field?.value.trim()) localStorage.setItem(keyOf(opened), JSON.stringify({ opened, text: field.value, isComment }));
  else forgetDraft(opened);
}

export function forgetDraft(opened) {
  localStorage.removeItem(keyOf(opened));
}

export function unsentComments() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  return keys.sort().map((key) => JSON.parse(localStorage.getItem(key))).filter((draft) => draft.isComment);
}
