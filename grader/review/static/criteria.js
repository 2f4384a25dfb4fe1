// Which criterion the number keys apply to, and going through the class with one alone.

import { showTied } from "./files.js";
import { redraw } from "./screen.js";
import { inTurn } from "./turns.js";

let active = null;

function all() {
  return [...document.querySelectorAll(".criterion")];
}

function activate(criterion) {
  active = criterion?.dataset.criterion;
  for (const section of all()) section.classList.toggle("active", section === criterion);
}

function named(name) {
  return all().find((section) => section.dataset.criterion === name);
}

/** Moves to the next or the previous criterion. Returns false if the screen has none. */
export async function stepCriterion(step) {
  const criteria = all();
  if (!criteria.length) return false;
  const criterion = criteria.at((criteria.indexOf(named(active)) + step) % criteria.length);
  activate(criterion);
  criterion.scrollIntoView({ block: "nearest" });
  if (sessionStorage.only) await markOnly(active);
  await showTied(named(active), true);
  return true;
}

export function toggleOnly() {
  return markOnly(sessionStorage.only ? "" : active);
}

function markOnly(name) {
  sessionStorage.only = name;
  return redraw();
}

export function watchCriteria() {
  document.addEventListener("screen", ({ detail }) => {
    const firstToDo = all().find((section) => "unmarked" in section.dataset) ?? all()[0];
    activate(named(sessionStorage.only) ?? (detail.isNew ? null : named(active)) ?? firstToDo);
    if (detail.isNew) named(active)?.scrollIntoView({ block: "nearest" });
    showTied(named(active), detail.isNew);
  });
  for (const kind of ["focusin", "pointerdown"]) {
    document.addEventListener(kind, (event) => {
      const criterion = event.target.closest?.(".criterion");
      if (!criterion || named(sessionStorage.only) || criterion === named(active)) return;
      activate(criterion);
      showTied(criterion, false);
    });
  }
  // Only a click that presses nothing opens its file, since that draws the controls afresh.
  document.addEventListener("click", ({ target }) => {
    if (target.closest(".criterion") && !target.closest("button")) inTurn(() => showTied(named(active), true));
  });
}
