const table = document.getElementById("marks");
const search = document.getElementById("search");
const headers = Array.from(table.tHead.rows[0].cells);
// The page is written in the order of names.
const byName = Array.from(table.tBodies[0].rows);

function sort(column, direction) {
  headers.forEach((header, index) => (header.ariaSort = index === column ? direction : null));
  const sign = direction === "ascending" ? 1 : -1;
  const keyed = byName.map((row, rank) => [Number(row.cells[column].dataset.value ?? rank), row]);
  keyed.sort(([a], [b]) => sign * (a - b));
  table.tBodies[0].replaceChildren(...keyed.map(([, row]) => row));
}

// Letters that Unicode does not take apart into a plain one and an accent.
const PLAIN = { ł: "l", ø: "o", đ: "d", ð: "d", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th" };
function wordsOf(text) {
  const bare = text.toLowerCase().normalize("NFKD").replace(/[\p{M}'’]/gu, "");
  return bare.replace(/[^\0-\x7f]/g, (letter) => PLAIN[letter] ?? letter).split(/[^\p{L}\p{N}]+/u);
}

function filter() {
  const wanted = wordsOf(search.value).filter(Boolean);
  for (const row of byName) {
    row.words ??= wordsOf(`${row.dataset.words} ${row.lastElementChild.textContent}`).join(" ");
    row.hidden = !wanted.every((word) => row.words.includes(word));
  }
  const found = byName.filter((row) => !row.hidden).length;
  document.getElementById("found").textContent = wanted.length ? `${found} of ${byName.length}` : "";
}

// Kept for the tab, so that the table is as it was after Back or a staff page's link.
function remember() {
  const column = headers.findIndex((header) => header.ariaSort);
  const view = { column, direction: headers[column].ariaSort, search: search.value };
  sessionStorage.setItem(location.pathname, JSON.stringify(view));
  const links = table.querySelectorAll("tbody tr:not([hidden]) th a");
  const order = Array.from(links, (link) => [link.getAttribute("href"), link.textContent]);
  sessionStorage.setItem(`${location.pathname} order`, JSON.stringify(order));
}

const groups = Array.from(document.querySelectorAll("details.group"));
const opened = JSON.parse(sessionStorage.getItem(`${location.pathname} groups`)) ?? {};
for (const group of groups) {
  group.open = opened[group.id] ?? group.open;
  group.addEventListener("toggle", () => {
    opened[group.id] = group.open;
    sessionStorage.setItem(`${location.pathname} groups`, JSON.stringify(opened));
  });
}

headers.forEach((header, column) => {
  header.querySelector("button").addEventListener("click", () => {
    sort(column, header.ariaSort === "ascending" ? "descending" : "ascending");
    remember();
  });
});
search.addEventListener("input", () => {
  filter();
  remember();
});
const view = JSON.parse(sessionStorage.getItem(location.pathname));
if (view && view.column < headers.length) {
  search.value = view.search;
  sort(view.column, view.direction);
  filter();
}
