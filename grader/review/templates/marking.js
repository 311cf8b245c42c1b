// The page of a written answer: the points that the ticks give, and keeping the answer for its marker.
const KEEP_OPEN_MILLISECONDS = 30_000;

function showPoints() {
  const form = document.querySelector("#mark");
  if (!form) return;
  const ticked = [...form.querySelectorAll("[data-points]:checked")];
  const sum = ticked.reduce((total, item) => total + Number(item.dataset.points), Number(form.dataset.start));
  const points = Math.round(Math.min(Math.max(sum, 0), Number(form.dataset.worth)) * 100) / 100;
  form.elements.points.placeholder = ticked.length ? points : "Points";
  const typed = form.elements.points.value.trim();
  const others = [...document.querySelectorAll("[data-students]:checked")];
  const students = others.reduce((total, variant) => total + Number(variant.dataset.students), 1);
  const given = typed || ticked.length ? `Give ${typed || points} of ${Number(form.dataset.worth)}` : "Save";
  form.querySelector("#save").textContent = students > 1 ? `${given} for ${students} answers` : given;
}

document.addEventListener("input", ({ target }) => {
  // Points that came with the mark that is shown give way to a new choice of items.
  const points = target.form?.elements.points;
  if (target.matches("[data-points]") && points.value && points.value === points.defaultValue) {
    points.value = "";
    keepDraft(target.form);
  }
  showPoints();
});

document.addEventListener("click", ({ target }) => {
  if (!target.closest("#tick-alike")) return;
  for (const box of document.querySelectorAll("[data-students]:not(:checked, [data-weighty])")) box.click();
});

function keepOpen() {
  if (document.querySelector("#mark")) fetch(`${location.pathname}/open`).catch(() => {});
}

setInterval(keepOpen, KEEP_OPEN_MILLISECONDS);
