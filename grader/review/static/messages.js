// What the app tells the marker. All of it is set as text, and never as HTML.

const SECONDS_SHOWN = 4;
const byId = (id) => document.getElementById(id);
let timer;

export function toast(text, { bad = false } = {}) {
  const element = byId("toast");
  element.textContent = text;
  element.className = bad ? "shown bad" : "shown";
  clearTimeout(timer);
  timer = setTimeout(() => (element.className = ""), SECONDS_SHOWN * (bad ? 2000 : 1000));
}

/** Shows a banner, which stays until it is given no text. */
export function banner(id, text) {
  const element = byId(id);
  element.hidden = !text;
  const words = element.querySelector("span") ?? element;
  if (words.textContent !== text) words.textContent = text;
}

export function showStatus({ warning, queued, done, count }) {
  banner("warning", warning);
  byId("queued").textContent = queued;
  byId("done-words").textContent = `${done} of ${count} done`;
  Object.assign(document.querySelector("#done progress"), { max: count, value: done });
}
