// Fetches screens, and keeps the browser's address and history in step with them.

import { banner, showStatus, toast } from "./messages.js";
import { get, urlOf } from "./server.js";

const main = document.getElementById("screen");
const course = document.getElementById("course").textContent;
const FOCUSABLE = "a, button, input, summary, [tabindex]";
// By pane, so that a file opens again where it was left.
const scrolled = new Map();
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

/** Says which file is open, so that it stays open and is not sent again. */
export function fileInView() {
  const { file = "", drawn = "" } = document.getElementById("file")?.dataset ?? {};
  return { file_of: context().submission ?? "", file, drawn };
}

/** Names a submission as it may be named now, though names were showing when `named` was noted. */
export function nameNow(submission, named) {
  if (!document.getElementById("anonymous").checked) return named;
  return submission ? `Student ${submission.slice(0, 6).toUpperCase()}` : "an earlier screen";
}

export async function go(wanted, { replace = false, ...values } = {}) {
  arrive(await get(`/screens/${wanted}`, { ...fileInView(), ...values }), wanted, replace);
}

/** Shows a screen that the server has sent. */
export function arrive(reply, wanted = current, replace = false) {
  const arrivedAt = reply.address ?? wanted;
  wentNowhere = Boolean(reply.went_nowhere);
  if (arrivedAt === current) {
    show(reply, false, notePlace());
    if (replace) tellBrowser("replaceState"); // The title may have become anonymous.
  } else {
    current = arrivedAt;
    scrolled.clear();
    show(reply, true);
    tellBrowser(replace ? "replaceState" : "pushState");
    main.focus();
    main.querySelector("#search")?.focus();
    main.querySelector("#search")?.select();
  }
  if (reply.message) toast(reply.message);
}

export function redraw(values = {}) {
  return go(current, { replace: true, ...values });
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

function show(reply, isNew, restore = () => {}) {
  const before = document.getElementById("file");
  main.innerHTML = reply.html;
  const sent = document.getElementById("file");
  if (sent && sent.dataset.drawn === before?.dataset.drawn) sent.replaceWith(before);
  showStatus(reply);
  banner("news", "");
  for (const tab of document.querySelectorAll("[data-tab]")) {
    tab.ariaCurrent = current.startsWith(tab.dataset.tab) ? "page" : null;
  }
  if (context().submission) document.querySelector("[data-tab=submissions]").href = `#${current}`;
  for (const link of main.querySelectorAll("[data-page]")) link.href = urlOf(link.dataset.page);
  restore();
  document.dispatchEvent(new CustomEvent("screen", { detail: { isNew, version: context().version } }));
}

/** Notes the scrolling, the unfolded parts and the focus. Returns what restores them. */
function notePlace() {
  const all = (selector) => [...main.querySelectorAll(selector)];
  for (const pane of all("[data-scroll]")) scrolled.set(pane.dataset.scroll, pane.scrollTop);
  const unfolded = all("details").map((details) => details.open);
  const focused = all(FOCUSABLE).indexOf(document.activeElement);
  const before = document.activeElement;
  return () => {
    all("details").forEach((details, index) => (details.open = unfolded[index] ?? details.open));
    for (const pane of all("[data-scroll]")) {
      const scroll = () => (pane.scrollTop = scrolled.get(pane.dataset.scroll) ?? 0);
      const loading = [...pane.querySelectorAll("img[src^='data:']")].filter((image) => !image.complete);
      scroll();
      if (loading.length && scrolled.get(pane.dataset.scroll)) Promise.allSettled(loading.map((image) => image.decode())).then(scroll);
    }
    if (focused < 0) return;
    // The focus must not land on another control, which the next Enter would then press.
    const meaning = (control) => JSON.stringify({ ...JSON.parse(control.dataset.save ?? "{}"), items: 0 });
    const same = all(FOCUSABLE).filter((control) => control.textContent === before.textContent && meaning(control) === meaning(before));
    const atPlace = all(FOCUSABLE)[focused];
    (same.includes(atPlace) ? atPlace : same.length === 1 ? same[0] : main).focus({ preventScroll: true });
  };
}
