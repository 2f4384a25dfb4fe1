// Fetches screens, and keeps the browser's address and history in step with them.

import { banner, showStatus, toast } from "./messages.js";
import { get, urlOf } from "./server.js";

const main = document.getElementById("screen");
const course = document.getElementById("course").textContent;
const FOCUSABLE = "a, button, input, summary, [tabindex]";
let current = "";
let wentNowhere = false;

export function address() {
  return current;
}

/** Returns what a change must say about the screen that it was made from. */
export function context() {
  return JSON.parse(main.firstElementChild?.dataset.context ?? "{}");
}

export function title() {
  return main.firstElementChild?.dataset.title ?? "";
}

/** Tells whether the last move found nobody, so that a marker may think they are on someone else. */
export function isAtDeadEnd() {
  return wentNowhere;
}

export function acceptDeadEnd() {
  wentNowhere = false;
}

export async function go(wanted, { replace = false } = {}) {
  arrive(await get(`/screens/${wanted}`), wanted, replace);
}

/** Shows a screen that the server has sent. */
export function arrive(reply, wanted = current, replace = false) {
  const arrivedAt = reply.address ?? wanted;
  wentNowhere = Boolean(reply.went_nowhere);
  if (arrivedAt === current) {
    keepingPlace(() => show(reply, false));
    if (replace) tellBrowser("replaceState"); // The title may have become anonymous.
  } else {
    current = arrivedAt;
    show(reply, true);
    tellBrowser(replace ? "replaceState" : "pushState");
    main.focus();
    main.querySelector("#search")?.focus();
    main.querySelector("#search")?.select();
  }
  if (reply.message) toast(reply.message);
}

export function redraw() {
  return go(current, { replace: true });
}

/** Changes the address without drawing, for a screen that has updated itself. */
export function rename(to) {
  current = to;
  tellBrowser("replaceState");
}

/** Sets the address and the title once the screen is painted, as they cost more than it does. */
function tellBrowser(how) {
  const [hash, heading] = [`#${current}`, `${title()}: ${course}`];
  const tell = () => {
    history[how](null, "", hash);
    document.title = heading;
  };
  requestAnimationFrame(() => setTimeout(tell));
}

function show(reply, isNew) {
  main.innerHTML = reply.html;
  showStatus(reply);
  banner("news", "");
  for (const tab of document.querySelectorAll("[data-tab]")) {
    tab.ariaCurrent = current.startsWith(tab.dataset.tab) ? "page" : null;
  }
  if (context().submission) document.querySelector("[data-tab=submissions]").href = `#${current}`;
  for (const link of main.querySelectorAll("[data-page]")) link.href = urlOf(link.dataset.page);
  document.dispatchEvent(new CustomEvent("screen", { detail: { isNew } }));
}

/** Keeps the scrolling, the unfolded parts and the focus while the same screen is drawn again. */
function keepingPlace(draw) {
  const all = (selector) => [...main.querySelectorAll(selector)];
  const scrolled = all("[data-scroll]").map((pane) => pane.scrollTop);
  const unfolded = all("details").map((details) => details.open);
  const focused = all(FOCUSABLE).indexOf(document.activeElement);
  const before = document.activeElement;
  draw();
  all("details").forEach((details, index) => (details.open = unfolded[index] ?? details.open));
  all("[data-scroll]").forEach((pane, index) => (pane.scrollTop = scrolled[index]));
  if (focused < 0) return;
  // The focus must not land on another control, which the next Enter would then press.
  const isSame = (each) => each.textContent === before.textContent && each.dataset.save === before.dataset.save;
  const same = all(FOCUSABLE).filter(isSame);
  const atPlace = all(FOCUSABLE)[focused];
  (same.includes(atPlace) ? atPlace : same.length === 1 ? same[0] : main).focus({ preventScroll: true });
}
