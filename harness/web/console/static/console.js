// Every page works without this script. It keeps a page up to date by fetching it again and
// changing only what differs, so that typed text, open sections and scroll positions stay.

const main = document.querySelector("main");
const connection = document.getElementById("connection");
const notice = document.getElementById("notice");
const RETRY_PAUSE = 2000;
const PATIENCE = 8000; // for a refresh, of which the server may spend 2 s waiting for news
const SETTLING = 1500;

// ---- Changing the page in place ----

const FIELDS = "textarea, input:not([type=hidden], [type=range], [type=checkbox])";

function holdsWork(node) {
  if (!(node instanceof Element)) return false;
  return [node, ...node.querySelectorAll(`.problem, ${FIELDS}`)].some(
    (each) => each.matches(".problem") || (each.matches(FIELDS) && each.value !== each.defaultValue),
  );
}

function belongsToUser(element, attribute) {
  if (attribute === "value") return element.matches(`${FIELDS}, [name=nonce]`);
  if (attribute === "aria-disabled") return element.matches(GUARDED);
  return ["open", "checked", "selected"].includes(attribute);
}

function update(old, fresh) {
  if (!(old instanceof Element)) {
    if (old.data === fresh.data) return;
    // Appending keeps a selection in streamed text.
    if (fresh.data.startsWith(old.data)) old.appendData(fresh.data.slice(old.length));
    else old.data = fresh.data;
    return;
  }
  if (old.matches("textarea, noscript") || old.isEqualNode(fresh)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (belongsToUser(old, name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else if (name === "style") old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  updateChildren(old, fresh);
}

// Children are paired by id, and those without one by their kind, in order.
function updateChildren(parent, freshParent) {
  const keyOf = (node) => `${node.nodeName}#${node.getAttribute?.("id") ?? ""}`;
  const unused = Map.groupBy([...parent.childNodes].reverse(), keyOf);
  const pairs = [...freshParent.childNodes].map((fresh) => [unused.get(keyOf(fresh))?.pop(), fresh]);
  for (const node of [...unused.values()].flat()) if (!holdsWork(node)) node.remove();
  let previous = null;
  for (const [old, fresh] of pairs) {
    // Moving an element would cost it its focus and scroll position, so text moves around it.
    const isPlaced = old instanceof Element && (!previous || precedes(previous, old));
    const node = old ?? fresh;
    if (!isPlaced) {
      const next = previous ? previous.nextSibling : parent.firstChild;
      if (node !== next) parent.insertBefore(node, next);
    }
    if (old) update(old, fresh);
    previous = node;
  }
}

const precedes = (a, b) => a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING;

// ---- Buttons that move ----

// A click that was aimed before the page changed must not land on what has taken that place.
const GUARDED = "form[data-guarded] button";
const settling = new WeakMap();

function placesOfButtons() {
  return new Map([...main.querySelectorAll(GUARDED)].map((each) => [each, each.getBoundingClientRect().top]));
}

function disarmMoved(before) {
  for (const [button, top] of placesOfButtons()) {
    if (Math.abs(top - before.get(button)) < 4) continue;
    button.ariaDisabled = "true";
    clearTimeout(settling.get(button));
    settling.set(button, setTimeout(() => (button.ariaDisabled = null), SETTLING));
  }
}

// ---- Fetching ----

// One request at a time counts. A newer one cancels it, so that no old page lands on a new one.
let current = new AbortController();

function takeOver() {
  current.abort();
  current = new AbortController();
  return current.signal;
}

async function pageIn(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

function show(page) {
  const places = placesOfButtons();
  update(main, page.querySelector("main"));
  disarmMoved(places);
  document.title = page.title;
  showAddress();
  showFresh();
}

function showAddress() {
  const here = main.dataset.here;
  if (here && here !== location.pathname + location.search) history.replaceState(null, "", here);
}

function say(text) {
  notice.replaceChildren(Object.assign(document.createElement("p"), { textContent: text }));
}

const TROUBLES = {
  Reconnecting: "The server does not answer.",
  "Signed out": "The token has changed. Open the console's link again.",
  Gone: "This has been deleted.",
};
let refreshedAt = new Date();

function showConnection(state) {
  if (!TROUBLES[state]) refreshedAt = new Date();
  if (connection.textContent === state) return;
  connection.className = state.toLowerCase().replace(" ", "-");
  connection.textContent = state;
  const age = `The page is as it was at ${refreshedAt.toISOString().slice(11, 19)} UTC.`;
  document.getElementById("outdated").textContent = TROUBLES[state] ? `${TROUBLES[state]} ${age}` : "";
}

const showFresh = () => showConnection(Number(main.dataset.pause) ? "Live" : "");

async function follow() {
  const signal = takeOver();
  let pause = Number(main.dataset.pause);
  while (Number(main.dataset.pause)) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (signal.aborted) return;
    if (document.hidden) continue;
    try {
      const response = await fetch(main.dataset.source, { signal: AbortSignal.any([signal, AbortSignal.timeout(PATIENCE)]) });
      if (!response.ok) {
        showConnection({ 401: "Signed out", 404: "Gone" }[response.status] ?? "Reconnecting");
        pause = RETRY_PAUSE;
        continue;
      }
      show(await pageIn(response));
      // A page that is costly to make is asked for less often.
      const cost = Number(response.headers.get("Server-Timing")?.split("dur=")[1] ?? 0);
      pause = Math.max(Number(main.dataset.pause), 3 * cost);
    } catch {
      if (signal.aborted) return;
      showConnection("Reconnecting");
      pause = RETRY_PAUSE;
    }
  }
}

// It resolves to whether the server accepted the request.
async function load(address, { form, body } = {}) {
  const signal = takeOver();
  let isAccepted = false;
  try {
    // A post is never cancelled: its answer says whether the form may be cleared.
    const response = await fetch(address, body ? { method: "POST", body } : { signal });
    const page = await pageIn(response);
    if (page.querySelector("main")?.dataset.here) {
      takeOver();
      main.querySelector(".problem")?.remove();
      isAccepted = response.ok;
      if (body && response.ok) renew(form, body, page);
      show(page);
      main.querySelector(".problem")?.scrollIntoView({ block: "nearest" });
      if (page.querySelector("#notice p")) say(page.querySelector("#notice p").textContent);
      if (response.ok) setTimeout(goOn);
    } else if (response.status === 401) {
      say(TROUBLES["Signed out"]);
    } else {
      say(page.querySelector(".problem")?.textContent ?? `The server answered ${response.status}.`);
    }
  } catch {
    if (!body && signal.aborted) return;
    say("The server cannot be reached. What you typed is still here, and is safe to send again.");
  }
  follow();
  return isAccepted;
}

function renew(form, sent, page) {
  for (const field of form.querySelectorAll("textarea")) {
    // What was typed while it was on its way stays.
    const text = sent.get(field.name) ?? "";
    if (!field.value.startsWith(text)) continue;
    field.setRangeText("", 0, text.length, "preserve");
    field.defaultValue = "";
  }
  for (const field of form.querySelectorAll("input")) field.defaultValue = field.value;
  if (form.matches(".composer")) document.getElementById("transcript").scrollTop = 0; // its end
  form.closest("details.menu")?.removeAttribute("open");
  // Another form keeps its nonce: it may have been sent already, and have lost its reply.
  const nonce = page.querySelector("[name=nonce]")?.value;
  if (nonce && form.elements.nonce) form.elements.nonce.value = nonce;
}

// An action on many tasks takes several requests, each of which shows how far it has come.
const goOn = () => main.querySelector("form[data-unfinished]")?.requestSubmit();

// ---- Links and forms ----

document.addEventListener("click", (event) => {
  // By the second click of a double click, another row's button may be under the pointer.
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
  for (const menu of main.querySelectorAll("details.menu[open]")) {
    if (!menu.contains(event.target)) menu.open = false;
  }
  const link = event.target.closest("a[data-in-place]");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    load(link.href);
  }
});

// The forms that are on their way, each with the last press of a button that came meanwhile.
const sending = new WeakMap();

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (event.submitter?.ariaDisabled) {
    event.preventDefault();
    return say("That had just moved, so nothing was done. Read it, and click again.");
  }
  if (!form.matches("[data-in-place]")) return;
  event.preventDefault();
  const fields = new URLSearchParams(new FormData(form, event.submitter));
  if (form.method === "get") return load(`${form.action}?${fields}`);
  if (sending.has(form)) return sending.set(form, event);
  sending.set(form, null);
  const isAccepted = await load(form.action, { form, body: fields });
  const next = sending.get(form);
  sending.delete(form);
  if (next && isAccepted && form.matches(".composer") && form.elements.content.value) {
    form.requestSubmit(next.submitter);
  }
});

document.addEventListener("input", ({ target }) => {
  const isChoice = target.matches("[data-on-change] :is(select, [type=checkbox])");
  if (isChoice || target.matches("[data-on-input] input")) target.form.requestSubmit();
});

document.addEventListener("keydown", (event) => {
  const isSend = event.key === "Enter" && (event.ctrlKey || event.metaKey);
  if (isSend && event.target.matches("textarea:not([name=reason])")) event.target.form?.requestSubmit();
});

// A page that comes back from the browser's cache has the choices with which it was left.
window.addEventListener("pageshow", () => main.querySelector("form[data-on-change]")?.reset());

showAddress();
showFresh();
follow();
