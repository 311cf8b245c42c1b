const section = document.querySelector("#students");
const body = section.querySelector("tbody");
const headings = [...section.querySelectorAll("thead th")];
const search = section.querySelector("input");
// The same as search_form in rows.py, which made each row's data-search.
const plain = (text) => text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f'’ʼ`,]/g, "");
const collator = new Intl.Collator(undefined, { numeric: true });
const rows = [...body.rows].map((element) => ({
  element,
  cells: [...element.cells].map((cell) => cell.dataset.sort ?? cell.textContent.trim()),
}));
// It is kept in the browser's history, so that Back brings it back.
const view = history.state ?? { column: 0, direction: 1, typed: "" };

function show() {
  const { column, direction, typed } = view;
  const compare = headings[column].classList.contains("number") ? (a, b) => a - b : collator.compare;
  for (const heading of headings) heading.removeAttribute("aria-sort");
  headings[column].setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  const words = plain(typed).split(/\s+/);
  const found = rows.filter((row) => words.every((word) => row.element.dataset.search.includes(word)));
  // Empty cells go last in either direction: no score is not a low score.
  found.sort(({ cells: { [column]: a } }, { cells: { [column]: b } }) =>
    !a - !b || direction * compare(a, b));
  body.replaceChildren();
  for (const row of found) body.append(row.element);
  section.querySelector("output").value = typed ? `${found.length} of ${rows.length}` : "";
}

function change(part) {
  history.replaceState(Object.assign(view, part), "");
  show();
}

headings.forEach((heading, column) => heading.addEventListener("click", () =>
  change({ column, direction: column === view.column ? -view.direction : 1 })));
search.addEventListener("input", () => change({ typed: search.value }));
// A link within the page makes a new entry in the history, which starts with no state.
addEventListener("hashchange", () => change({}));
search.value = view.typed;
show();
