// Opens a submission's files, one at a time, and scrolls the one that is open.

import { context, redraw } from "./screen.js";
import { urlOf } from "./server.js";

const PAGES = { PageDown: 1, " ": 1, PageUp: -1, End: Infinity, Home: -Infinity };

function pane() {
  return document.getElementById("file");
}

export async function openFile(number) {
  if (Number(pane()?.dataset.file) === number) return;
  const wasInTree = document.activeElement.closest(".tree");
  await redraw({ file: number });
  if (wasInTree) document.querySelector(".tree [aria-current]")?.focus();
}

export async function stepFile(step) {
  const files = [...document.querySelectorAll(".tree a")];
  if (!files.length) return;
  const at = files.findIndex((file) => file.hasAttribute("aria-current"));
  await openFile(Number(files.at((at + step) % files.length).dataset.file));
}

/** Marks out the cells of the criterion that is being marked, and with `goes` shows them. */
export async function showTied(criterion, goes) {
  const { file, cells = [] } = JSON.parse(criterion?.dataset.opens ?? "{}");
  if (goes && file !== undefined) await openFile(file);
  const isOpen = Number(pane()?.dataset.file) === file;
  for (const cell of pane()?.querySelectorAll(".cell") ?? []) {
    cell.classList.toggle("tied", isOpen && cells.includes(parseInt(cell.dataset.spot)));
  }
  if (!goes) return;
  // The figures above it must have their heights first.
  await Promise.allSettled([...(cells.length ? pane().querySelectorAll("img[src^='data:']") : [])].map((image) => image.decode()));
  pane()?.querySelector(".tied")?.scrollIntoView({ block: "start" });
}

/** Tells whether a key is for scrolling the file, and not for whatever has the focus. */
export function scrollsFile({ key, target }) {
  if (!(key in PAGES) || !pane() || target.closest(".results, .marking .scroll:focus")) return false;
  return key !== " " || !target.matches("button, summary, input");
}

export function scrollFile({ key, shiftKey }) {
  const pages = PAGES[key] * (shiftKey && key === " " ? -1 : 1);
  const { scrollTop, scrollHeight, clientHeight } = pane();
  pane().scrollTop = Math.max(0, Math.min(scrollTop + pages * clientHeight * 0.9, scrollHeight));
}

export function watchFiles() {
  document.addEventListener("screen", () => {
    document.querySelector(".tree [aria-current]")?.scrollIntoView({ block: "nearest" });
    for (const image of pane()?.querySelectorAll("[data-pdf-page]:not([src])") ?? []) {
      image.src = urlOf(`/files/${context().submission}/${pane().dataset.file}/${image.dataset.pdfPage}`);
    }
  });
}
