// What was typed or ticked, and not yet sent, is kept in the browser until its form is saved.
const DRAFT_MILLISECONDS = 7 * 24 * 3600 * 1000;
const DRAFT_PREFIX = "draft ";
// These differ from one showing of a form to the next.
const PASSING_FIELDS = ["once", "seen", "back", "replaces", "alike"];

const isTick = (field) => field.type === "checkbox";
const isDraftable = (field) =>
  field.form?.method === "post" && field.name && field.matches("textarea, input:not([type=hidden], [type=file], [type=password], [type=radio])");
const isChanged = (field) => isTick(field) ? field.checked !== field.defaultChecked : field.value !== field.defaultValue;
const draftFields = (form) => [...form.elements].filter(isDraftable);

function draftName(form) {
  // The address begins with the secret, which is not to be stored.
  const path = form.getAttribute("action").split("?")[0].split("/").slice(2).join("/");
  const hidden = [...form.elements].filter((field) => field.type === "hidden" && !PASSING_FIELDS.includes(field.name));
  const assignment = document.querySelector("meta[name=assignment]").content;
  return DRAFT_PREFIX + JSON.stringify([assignment, path, hidden.map((field) => field.value)]);
}

function keepDraft(form) {
  const changed = draftFields(form).filter(isChanged);
  const values = Object.fromEntries(changed.map((field) => [field.name, isTick(field) ? field.checked : field.value]));
  form.classList.toggle("unsaved", changed.length > 0);
  if (changed.length) localStorage.setItem(draftName(form), JSON.stringify({ time: Date.now(), values }));
  else forgetDraft(form);
}

const storedDraft = (form) => localStorage.getItem(draftName(form));
const forgetDraft = (form) => localStorage.removeItem(draftName(form));

function restoreDrafts() {
  for (const form of document.querySelectorAll("form[method=post]")) {
    const draft = JSON.parse(storedDraft(form));
    if (!draft) continue;
    for (const field of draftFields(form)) {
      if (field.name in draft.values) field[isTick(field) ? "checked" : "value"] = draft.values[field.name];
    }
    if (!draftFields(form).some(isChanged)) continue;
    form.classList.add("unsaved");
    for (let fold = form.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  }
}

document.addEventListener("input", ({ target }) => isDraftable(target) && keepDraft(target.form));

for (const name of Object.keys(localStorage)) {
  const isOld = name.startsWith(DRAFT_PREFIX) && Date.now() - JSON.parse(localStorage[name]).time > DRAFT_MILLISECONDS;
  if (isOld) localStorage.removeItem(name);
}
