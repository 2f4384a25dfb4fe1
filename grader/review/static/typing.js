// Gives a field the keys that were typed for it while a slow connection kept it from coming up.

export const EDITING_KEYS = [" ", "Enter", "Backspace", "Tab"];

export function typeInto(field, { key, ctrlKey, metaKey }) {
  if (key === "Enter" && (ctrlKey || metaKey || !field.matches("textarea"))) {
    field.dispatchEvent(new KeyboardEvent("keydown", { key, ctrlKey: true, bubbles: true }));
  } else if (key === "Tab") {
    const fields = [...(field.form?.elements ?? [])];
    fields[fields.indexOf(field) + 1]?.focus();
  } else if (field.matches("select")) {
    return;
  } else if (key === "Backspace") {
    const { selectionStart: start, selectionEnd: end } = field;
    write(field, "", start === end ? Math.max(start - 1, 0) : start);
  } else if (key === "Enter" || key.length === 1) {
    write(field, key === "Enter" ? "\n" : key, field.selectionStart);
  }
}

function write(field, text, start) {
  field.setRangeText(text, start, field.selectionEnd, "end");
  field.dispatchEvent(new Event("input", { bubbles: true }));
}
