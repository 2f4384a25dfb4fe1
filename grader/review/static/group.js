// Remembers who is left out of a group, across its pages.

import { context } from "./screen.js";

// Another class with the same scheme has groups of the same names.
const keyOf = (group) => `left out ${document.body.dataset.folder} ${group}`;

export function leftOut(group) {
  return JSON.parse(localStorage.getItem(keyOf(group)) ?? "[]");
}

function count() {
  const size = Number(document.querySelector(".group").dataset.size);
  const left = leftOut(context().group).length;
  document.getElementById("included").textContent = left ? `${size} members, ${left} left out` : `${size} members`;
}

export function watchGroups() {
  document.addEventListener("screen", () => {
    if (!context().group) return;
    const left = leftOut(context().group);
    for (const box of document.querySelectorAll("[data-member]")) {
      box.checked = !left.includes(box.dataset.member);
      const code = box.closest(".member").querySelector(".scroll");
      const failing = code.querySelector(".marked");
      if (failing) code.scrollTop = failing.offsetTop - code.clientHeight / 2;
    }
    count();
  });
  document.addEventListener("change", ({ target }) => {
    const { member } = target.dataset;
    if (!member) return;
    const left = leftOut(context().group).filter((handle) => handle !== member);
    localStorage.setItem(keyOf(context().group), JSON.stringify(target.checked ? left : [...left, member]));
    count();
  });
}
