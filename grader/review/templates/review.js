// Every page works without this script. With it, a form is sent in place, so that the scroll
// position stays, and what was typed survives a refusal.
const parse = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");
let busy = false;

// By the second half of a double click or a bounced key, the next student may be in the same place.
const DOUBLE_PRESS_MILLISECONDS = 500;
const DOUBLE_PRESS_PIXELS = 8;
let lastPress = null;

function isSecondPress(press) {
  const before = lastPress;
  if (before?.key === press.key && press.time - before.time < DOUBLE_PRESS_MILLISECONDS) {
    if (Math.hypot(press.x - before.x, press.y - before.y) <= DOUBLE_PRESS_PIXELS) return true;
  }
  lastPress = press;
  return false;
}

const sends = (control) => control?.matches("button") && control.form?.method === "post";

document.addEventListener("click", (event) => {
  if (event.detail === 0) return; // a key, which is looked at below
  const press = { key: "pointer", time: event.timeStamp, x: event.clientX, y: event.clientY };
  if (!sends(event.target.closest("button"))) return;
  if (isSecondPress(press) || event.detail > 1) event.preventDefault();
}, true);

function ask(page) {
  document.querySelector("#question")?.remove();
  const dialog = document.body.appendChild(page.querySelector("#question"));
  dialog.removeAttribute("open");
  dialog.showModal();
}

function complain(text) {
  document.querySelector("#question")?.close();
  const toast = document.querySelector("#toast");
  toast.textContent = text;
  toast.className = "refused";
  toast.hidden = false;
}

function forgetNotice(address) {
  const url = new URL(address);
  url.searchParams.delete("done");
  return url;
}

// A half-written comment in another form of the page is carried over.
const fieldName = ({ form, name }) =>
  [form.getAttribute("action"), name, ...["do", "check", "group", "saved"].map((n) => form.elements[n]?.value)].join();
const fields = () => [...document.querySelectorAll("form[method] :is(textarea, .points-field)")];

function show(page, address, sent) {
  const url = forgetNotice(address);
  const samePage = url.pathname === location.pathname;
  const typed = new Map(fields()
    .filter((field) => field.form !== sent && field.value !== field.defaultValue)
    .map((field) => [fieldName(field), { value: field.value, seen: field.form.elements.seen?.value }]));
  const scrolled = document.querySelector(".side")?.scrollTop ?? 0;
  document.title = page.title;
  document.body.replaceWith(page.body);
  history[samePage ? "replaceState" : "pushState"](null, "", url);
  if (!samePage) return scrollTo(0, 0);
  document.querySelector(".side")?.scrollTo(0, scrolled);
  for (const field of fields()) {
    const draft = typed.get(fieldName(field));
    if (draft && draft.seen === field.form.elements.seen?.value) field.value = draft.value;
  }
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (busy) return;
  const body = new URLSearchParams(new FormData(form, event.submitter));
  busy = true;
  form.setAttribute("aria-busy", "true");
  try {
    const response = await fetch(form.getAttribute("action"), { method: "POST", body });
    const page = await parse(response);
    if (response.ok) show(page, response.url, form);
    else if (page.querySelector("#question")) ask(page);
    else complain((page.querySelector("#refusal") ?? page.body).textContent);
  } catch {
    complain("grade review does not answer, so this may not be saved. Start it again.");
  } finally {
    busy = false;
    form.removeAttribute("aria-busy");
  }
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (target.matches("textarea, select, input:not([type=checkbox])")) {
    if (key === "Escape") target.blur();
    if (key === "Enter" && !event.shiftKey && target.matches("textarea")) {
      event.preventDefault();
      target.form.requestSubmit();
    }
    return;
  }
  // A key that is held down, or pressed early, must not mark an answer that nobody has seen.
  if (busy || event.repeat || document.querySelector("#question[open]")) return;
  const wanted = key.length === 1 ? key.toLowerCase() : key;
  const control = document.querySelector(`[data-key~="${CSS.escape(wanted)}"]`);
  if (!control) return;
  event.preventDefault();
  if (sends(control) && isSecondPress({ key: wanted, time: event.timeStamp, x: 0, y: 0 })) return;
  if (control.matches("input")) control.select();
  else control.click();
});

document.addEventListener("input", async ({ target }) => {
  if (!target.form?.matches("[role=search]")) return;
  const wanted = () => `?${new URLSearchParams(new FormData(target.form))}`;
  const address = wanted();
  const page = await parse(await fetch(address));
  if (address !== wanted()) return;
  document.querySelector("#found").replaceWith(page.querySelector("#found"));
  history.replaceState(null, "", address);
});

addEventListener("popstate", () => location.hash || location.reload());
history.replaceState(null, "", forgetNotice(location.href));
if (document.querySelector("[data-reload]")) setTimeout(() => location.reload(), 500);
