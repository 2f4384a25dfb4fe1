// Narrows the class list as a name is typed.

import { use } from "./controls.js";
import { rename } from "./screen.js";
import { get } from "./server.js";
import { dropWaiting, inTurn } from "./turns.js";

async function search(field) {
  if (!field.isConnected) return;
  const address = `class?${new URLSearchParams({ search: field.value })}`;
  const { html } = await get(`/screens/${address}`);
  const found = new DOMParser().parseFromString(html, "text/html").getElementById("found");
  document.getElementById("found").replaceWith(found);
  rename(address);
}

export function watchSearch() {
  document.addEventListener("input", ({ target }) => {
    if (target.id === "search") inTurn(() => search(target));
  });
  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (target.id !== "search") return;
    // The first row may open a form, which this same Enter would then submit.
    if (key === "Enter") event.preventDefault();
    const first = () => document.querySelector("#found [data-row]");
    if (key === "Enter") {
      // The keys that follow are for the student who is found, and no part of their name.
      document.getElementById("screen").focus();
      inTurn(async () => {
        if (first()) return use(first());
        dropWaiting();
        target.focus();
      });
    }
    if (key === "ArrowDown") inTurn(() => first()?.focus());
  });
}
