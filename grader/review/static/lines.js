// Chooses the lines, the cell or the figure that the next comment is on.

const LINES = ".source > div";
// A cell of prose is chosen as a whole, and one of code also by its number.
const CHOICES = `${LINES}, [data-spot]`;
// Where the choice began, and where it ends, as places among the file's choices.
let [anchor, cursor] = [-1, -1];
let fileShown = "";

function pane() {
  return document.getElementById("file");
}

function choices() {
  return [...(pane()?.querySelectorAll(CHOICES) ?? [])];
}

function spotOf(choice) {
  const [cell = 0, first = 0, last = 0, figure = 0] = (choice.closest("[data-spot]")?.dataset.spot ?? "0").split(" ").map(Number);
  if (!choice.matches(LINES)) return { cell, first, last, figure };
  const line = [...choice.parentElement.querySelectorAll(":scope > div")].indexOf(choice) + 1;
  return { cell, first: line, last: line, figure: 0 };
}

export function choose(choice, extend = false) {
  if (!choice) return;
  const all = choices();
  const from = extend && all[anchor];
  // A range is of lines, within one cell.
  if (from && !(spotOf(from).first && spotOf(choice).first && from.parentElement === choice.parentElement)) return;
  cursor = all.indexOf(choice);
  if (!from) anchor = cursor;
  (choice.querySelector(".cell-number") ?? choice).scrollIntoView({ block: "nearest" });
  paint();
}

export function chooseNothing() {
  [anchor, cursor] = [-1, -1];
  paint();
}

/** Moves the choice by one. If it is out of sight, it starts again from what is in sight. */
export function stepChoice(step, extend) {
  const all = choices();
  if (!all.length) return;
  const { top, bottom } = pane().getBoundingClientRect();
  const box = (choice) => choice.getBoundingClientRect();
  if (all[cursor] && box(all[cursor]).bottom > top && box(all[cursor]).top < bottom) {
    choose(all[cursor + step], extend);
  } else {
    choose(all.find((choice) => box(choice).top >= top) ?? all.at(-1));
  }
}

function inWords({ cell, first, last, figure }) {
  const parts = cell ? [`cell ${cell}`] : [];
  if (first) parts.push(first === last ? `line ${first}` : `lines ${first} to ${last}`);
  if (figure) parts.push(`${cell ? "figure" : "page"} ${figure}`);
  return parts.join(", ") || "this file";
}

/** Shades what is chosen, and points the comment button at it. */
function paint() {
  const button = document.getElementById("comment-here");
  if (!button) return;
  const all = choices();
  const chosen = all.slice(Math.min(anchor, cursor), Math.max(anchor, cursor) + 1);
  let values = { heading: "Comment on the whole" };
  if (chosen.length) {
    const spot = { ...spotOf(chosen[0]), last: spotOf(chosen.at(-1)).last };
    values = { heading: `Comment on ${inWords(spot)}`, file: Number(pane().dataset.file), ...spot };
  }
  for (const choice of pane()?.querySelectorAll("[data-chosen]") ?? []) delete choice.dataset.chosen;
  for (const choice of chosen) choice.dataset.chosen = "";
  button.dataset.values = JSON.stringify(values);
  button.querySelector("span").textContent = chosen.length ? values.heading : "Comment";
}

function choiceAround(node) {
  const element = node?.closest ? node : node?.parentElement;
  return element?.closest("#file") && !element.closest(".comment, a") ? element.closest(CHOICES) : null;
}

export function watchLines() {
  document.addEventListener("screen", ({ detail }) => {
    const [before, now] = [fileShown, `${detail.version} ${pane()?.dataset.file}`];
    fileShown = now;
    if (detail.isNew || before !== now) chooseNothing();
    else paint();
  });
  document.addEventListener("click", (event) => {
    const selection = getSelection();
    const [from, to] = [choiceAround(selection.anchorNode), choiceAround(selection.focusNode)];
    const choice = choiceAround(event.target);
    if (choice && event.shiftKey) {
      selection.removeAllRanges();
      choose(choice, true);
    } else if (from && to && !selection.isCollapsed && event.target.closest("#file")) {
      choose(from);
      choose(to, true);
    } else if (choice) {
      const asksToComment = isOnNumber(event, choice) || (!choice.matches(LINES) && document.querySelector("#editor[open] [data-action=AddComment]"));
      if (!("chosen" in choice.dataset && asksToComment)) choose(choice);
      if (asksToComment) document.getElementById("comment-here").click();
    }
  });
}

function isOnNumber({ clientX, target }, choice) {
  if (!choice.matches(LINES)) return target.matches(".cell-number");
  const gutter = 3.4 * parseFloat(getComputedStyle(document.documentElement).fontSize);
  return clientX - choice.getBoundingClientRect().left < gutter;
}
