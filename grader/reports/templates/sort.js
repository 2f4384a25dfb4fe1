const table = document.getElementById("marks");
const words = new Intl.Collator(undefined, { numeric: true });
for (const header of table.tHead.rows[0].cells) {
  header.querySelector("button").addEventListener("click", () => {
    const direction = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of header.parentNode.cells) other.ariaSort = null;
    header.ariaSort = direction > 0 ? "ascending" : "descending";
    const keyed = Array.from(table.tBodies[0].rows, (row) => {
      const cell = row.cells[header.cellIndex];
      return [cell.dataset.value ? Number(cell.dataset.value) : cell.textContent, row];
    });
    keyed.sort(([a], [b]) => direction * (typeof a === "number" ? a - b : words.compare(a, b)));
    table.tBodies[0].replaceChildren(...keyed.map(([, row]) => row));
  });
}
const search = document.getElementById("search");
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
search.addEventListener("input", () => {
  const wanted = plain(search.value.trim());
  let room = wanted && !document.getElementById("all")?.checked ? 300 : Infinity;
  table.tBodies[0].classList.toggle("searched", wanted !== "");
  for (const row of Array.from(table.tBodies[0].rows)) {
    row.hidden = !((row.words ??= plain(row.textContent)).includes(wanted) && room-- > 0);
  }
});
