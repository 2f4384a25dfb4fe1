// Chooses the lines of code that the next comment is on.

const LINE = /^f(\d+)-(\d+)$/;
// The line where the choice began, and the one where it ends, as ids.
let [anchor, cursor] = [null, null];

function allLines() {
  return [...document.querySelectorAll(".code .source > div")].filter((line) => LINE.test(line.id));
}

function placeOf(id) {
  const [, file, line] = LINE.exec(id);
  return { file: Number(file), line: Number(line) };
}

export function chooseLine(id, extend = false) {
  const line = document.getElementById(id);
  if (!line) return;
  if (extend && anchor && placeOf(anchor).file !== placeOf(id).file) return;
  [anchor, cursor] = [extend && anchor ? anchor : id, id];
  line.scrollIntoView({ block: "nearest" });
  paint();
}

export function chooseNoLine() {
  [anchor, cursor] = [null, null];
  paint();
}

export function stepLine(step, extend) {
  const ids = allLines().map((line) => line.id);
  chooseLine(ids[cursor ? ids.indexOf(cursor) + step : 0], extend);
}

export function nextFile() {
  const firsts = allLines().filter((line) => placeOf(line.id).line === 1);
  const next = firsts.find((line) => placeOf(line.id).file > (cursor ? placeOf(cursor).file : 0));
  const first = next ?? firsts[0];
  if (!first) return;
  first.scrollIntoView({ block: "start" });
  chooseLine(first.id);
}

/** Shades the chosen lines, and points the comment button at them. */
function paint() {
  const button = document.getElementById("comment-here");
  if (!button) return;
  let values = { heading: "Comment on the whole" };
  if (cursor) {
    const [one, other] = [placeOf(anchor), placeOf(cursor)];
    const [first, last] = [Math.min(one.line, other.line), Math.max(one.line, other.line)];
    // A notebook's lines are numbered by cell.
    const shown = (line) => document.getElementById(`f${one.file}-${line}`)?.dataset.line || line;
    const where = first === last ? `line ${shown(first)}` : `lines ${shown(first)} to ${shown(last)}`;
    values = { heading: `Comment on ${where}`, file: one.file, first, last };
  }
  for (const line of allLines()) {
    const { file, line: number } = placeOf(line.id);
    line.toggleAttribute("data-chosen", file === values.file && number >= values.first && number <= values.last);
  }
  button.dataset.values = JSON.stringify(values);
  button.querySelector("span").textContent = cursor ? values.heading : "Comment";
}

function lineAround(node) {
  return (node?.closest ? node : node?.parentElement)?.closest(".code .source > div");
}

export function watchLines() {
  document.addEventListener("screen", ({ detail }) => (detail.isNew ? chooseNoLine() : paint()));
  document.addEventListener("click", (event) => {
    const selection = getSelection();
    const [from, to] = [lineAround(selection.anchorNode), lineAround(selection.focusNode)];
    const line = lineAround(event.target);
    if (line && event.shiftKey) {
      selection.removeAllRanges();
      chooseLine(line.id, true);
    } else if (from && to && !selection.isCollapsed && event.target.closest(".source")) {
      chooseLine(from.id);
      chooseLine(to.id, true);
    } else if (line) {
      if (!line.hasAttribute("data-chosen") || !isOnNumber(event, line)) chooseLine(line.id);
      if (isOnNumber(event, line)) document.getElementById("comment-here").click();
    }
  });
}

function isOnNumber(event, line) {
  return event.clientX - line.getBoundingClientRect().left < parseFloat(getComputedStyle(line).paddingLeft);
}
