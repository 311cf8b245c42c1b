const section = document.querySelector("#students");
const body = section.querySelector("tbody");
const headings = [...section.querySelectorAll("thead th")];
const search = section.querySelector("input");
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const collator = new Intl.Collator(undefined, { numeric: true });
const rows = [...body.rows].map((element) => {
  const cells = [...element.cells].map((cell) => cell.textContent.trim());
  return { element, cells, text: plain(cells.join(" ")) };
});

function show() {
  const words = plain(search.value).split(/\s+/);
  const found = rows.filter((row) => words.every((word) => row.text.includes(word)));
  body.replaceChildren();
  for (const row of found) body.append(row.element);
  section.querySelector("output").value = search.value ? `${found.length} of ${rows.length}` : "";
}

headings.forEach((heading, column) => {
  const compare = heading.classList.contains("number") ? (a, b) => a - b : collator.compare;
  heading.addEventListener("click", () => {
    const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    // Empty cells go last in either direction: no score is not a low score.
    rows.sort(({ cells: { [column]: a } }, { cells: { [column]: b } }) =>
      !a - !b || direction * compare(a, b));
    show();
  });
});
search.addEventListener("input", show);
// Going back to this page brings back what was typed.
addEventListener("pageshow", () => search.value && show());
