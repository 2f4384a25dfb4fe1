// Offers earlier comments under the one that is being typed.

import { get } from "./server.js";

export function offerSuggestions(form) {
  const field = form.querySelector("[data-suggest]");
  if (!field) return;
  const list = form.querySelector("#suggestions");
  let texts = [];
  let chosen = -1;

  async function look() {
    const typed = field.value;
    const { found } = await get("/suggestions", { typed: typed.slice(0, 500) }).catch(() => ({ found: [] }));
    if (field.value !== typed) return;
    texts = found.map(([text]) => text);
    list.replaceChildren(...found.map(option));
    field.ariaExpanded = String(found.length > 0);
    choose(-1);
  }

  function option([text, uses], index) {
    const item = Object.assign(document.createElement("li"), { id: `suggestion-${index}`, role: "option" });
    item.append(
      Object.assign(document.createElement("span"), { textContent: text }),
      Object.assign(document.createElement("small"), { textContent: `${uses}×` }),
    );
    item.onclick = () => take(index);
    return item;
  }

  function choose(index) {
    chosen = index;
    [...list.children].forEach((item, at) => (item.ariaSelected = String(at === index)));
    field.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
  }

  function take(index) {
    field.value = texts[index];
    choose(-1);
    field.focus();
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }

  field.addEventListener("input", () => {
    choose(-1);
    look();
  });
  field.addEventListener("keydown", (event) => {
    const isAtEnd = field.selectionStart === field.value.length;
    if (event.key === "ArrowDown" && isAtEnd && texts.length) {
      choose(Math.min(chosen + 1, texts.length - 1));
    } else if (event.key === "ArrowUp" && chosen >= 0) {
      choose(chosen - 1);
    } else if (event.key === "Enter" && chosen >= 0) {
      take(chosen); // With Ctrl, the form goes on to save it.
    } else {
      return;
    }
    event.preventDefault();
  });
  look();
}
