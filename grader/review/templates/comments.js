
// A click on a line's number, which is outside its <code>, brings the file's comment form there.
document.addEventListener("click", ({ target }) => {
  const box = target.matches(".line") && target.closest(".file")?.querySelector(".on-line");
  if (!box || !getSelection().isCollapsed) return;
  const { cell, line, comment } = box.querySelector("form").elements;
  const isAgain = box.open && target.nextElementSibling === box;
  line.value = target.dataset.line;
  if (cell) cell.value = target.parentElement.dataset.cell;
  if (comment.value) keepDraft(comment.form);
  if (isAgain) target.closest(".file").append(box);
  else target.after(box);
  box.open = !isAgain;
  if (box.open) comment.focus();
});
