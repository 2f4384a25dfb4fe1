// Previous and next follow the class table as it was last sorted and searched.
const classPage = new URL("../index.html", location.href);
const order = JSON.parse(sessionStorage.getItem(`${classPage.pathname} order`)) ?? [];
const here = order.findIndex(([path]) => new URL(path, classPage).pathname === location.pathname);
const [before, after] = document.querySelectorAll(".steps > span");

function point(span, rel, neighbour, words) {
  span.replaceChildren();
  if (!neighbour) return;
  const [path, label] = neighbour;
  const link = Object.assign(document.createElement("a"), { rel, textContent: words(label) });
  link.href = new URL(path, classPage);
  span.append(link);
}

if (here >= 0) {
  point(before, "prev", order[here - 1], (label) => `← ${label}`);
  point(after, "next", order[here + 1], (label) => `${label} →`);
}
