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

function askForName() {
  const dialog = document.querySelector("#naming");
  dialog?.removeAttribute("open");
  dialog?.showModal();
}

function complain(text, kind = "refused") {
  document.querySelector("#question")?.close();
  const toast = document.querySelector("#toast");
  toast.textContent = text;
  toast.className = kind;
  toast.hidden = false;
}

function forgetNotice(address) {
  const url = new URL(address);
  url.searchParams.delete("done");
  url.searchParams.delete("tick");
  return url;
}

function begin() {
  restoreDrafts();
  document.querySelector("[data-new]:not(:checked)")?.click(); // a rubric item that was just added
  showPoints();
  askForName();
}

function show(page, address) {
  const url = forgetNotice(address);
  const samePage = url.pathname === location.pathname;
  const scrolled = document.querySelector(".side")?.scrollTop ?? 0;
  if (samePage && document.querySelector("#edit-items[open]")) page.querySelector("#edit-items")?.setAttribute("open", "");
  document.title = page.title;
  document.body.replaceWith(page.body);
  history[samePage ? "replaceState" : "pushState"](null, "", url);
  begin();
  if (samePage) document.querySelector(".side")?.scrollTo(0, scrolled);
  else scrollTo(0, 0);
}

// While another command has the class, the form is sent again and again. It counts only once.
const RETRY_MILLISECONDS = 1000;

async function send(address, body) {
  for (;;) {
    const response = await fetch(address, { method: "POST", body });
    const page = await parse(response);
    if (response.status !== 503) return { response, page };
    complain(`${page.querySelector("#refusal").textContent} Keep this page open, and this is saved then.`, "waiting");
    await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
  }
}

let askedAbout = null;

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (busy) return;
  const body = new URLSearchParams(new FormData(form, event.submitter));
  const typedIn = form.closest("#question") ? askedAbout : form;
  const draft = typedIn && storedDraft(typedIn);
  busy = true;
  form.setAttribute("aria-busy", "true");
  try {
    const { response, page } = await send(form.getAttribute("action"), body);
    if (response.ok) {
      // What was typed while the form was on its way is still to be saved.
      if (draft && draft === storedDraft(typedIn)) forgetDraft(typedIn);
      show(page, response.url);
    } else if (page.querySelector("#question")) {
      askedAbout = typedIn;
      ask(page);
    } else {
      complain((page.querySelector("#refusal") ?? page.body).textContent);
      // An action that can no longer be undone has left the list.
      const undoing = page.querySelector(".history");
      if (undoing && /\/(un|re)do\//.test(response.url)) document.querySelector(".history").replaceWith(undoing);
    }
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
  const wanted = key.length === 1 ? key.toLowerCase() : key;
  const press = { key: wanted, time: event.timeStamp, x: 0, y: 0 };
  if (target.matches("textarea, select, input:not([type=checkbox])")) {
    if (key === "Escape") target.blur();
    lastPress = key === "Enter" && target.form?.id === "mark" ? press : lastPress;
    if (key === "Enter" && !event.shiftKey && target.matches("textarea")) {
      event.preventDefault();
      target.form.requestSubmit();
    }
    return;
  }
  if (key === "Enter" && target.matches("a[href], button, summary")) return;
  // A key that is held down, or pressed early, must not mark an answer that nobody has seen.
  if (busy || event.repeat || document.querySelector("dialog[open]")) return;
  const control = document.querySelector(`[data-key~="${CSS.escape(wanted)}"]`);
  if (!control) return;
  event.preventDefault();
  if (!sends(control)) lastPress = null;
  else if (isSecondPress(press)) return;
  if (control.matches("textarea")) control.focus();
  else if (control.matches("input:not([type=checkbox])")) control.select();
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

begin();
addEventListener("popstate", () => location.hash || location.reload());
history.replaceState(null, "", forgetNotice(location.href));
if (document.querySelector("[data-reload]")) setTimeout(() => location.reload(), 500);
