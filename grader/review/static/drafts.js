// Keeps what is typed until it is saved: through a closed form, a reload or a restarted app.

function keyOf({ name, values, context }, field) {
  const about = context.submission ?? context.group;
  return `draft ${JSON.stringify([name, about, values, field.name])}`;
}

function fieldsOf(form) {
  return form.querySelectorAll("[data-draft]");
}

export function restoreDraft(form, opened) {
  for (const field of fieldsOf(form)) field.value = localStorage.getItem(keyOf(opened, field)) ?? field.value;
}

export function keepDraft(form, opened) {
  for (const field of fieldsOf(form)) localStorage.setItem(keyOf(opened, field), field.value);
}

export function forgetDraft(form, opened) {
  for (const field of fieldsOf(form)) localStorage.removeItem(keyOf(opened, field));
}
