// The server holds the state and draws the whole page. This sends it each form, and swaps the page without losing the
// reviewer's place or typing.
"use strict";

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => (id ? document.getElementById(id) : null);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const button = (textContent, onclick) => element("button", { type: "button", textContent, onclick });

const PAUSE_IN_TYPING = 350; // milliseconds, after which a case is answered
const WRITES_FILE = ["save", "approve", "withdraw"];
const FAILED = "Something went wrong, and this page may be behind. Reload it: the unsaved changes are kept.";
const STOPPED = "That was not done. The review may have been stopped: once it is started again, it offers the unsaved changes.";

// A tab keeps its name over a reload. The name is stored only meanwhile, or a duplicated tab would inherit it.
const tab = sessionStorage.getItem("tab") ?? crypto.randomUUID();
sessionStorage.removeItem("tab");
addEventListener("pagehide", () => sessionStorage.setItem("tab", tab));

const view = { opened: [], by: one(".by")?.value ?? null, case: null };

// Typing that is not yet sent

const typedOver = new Map(); // by the id of each altered field, what it held before

const valueOf = (field) => (field.type === "checkbox" ? field.checked : field.value);
const setValue = (field, value) => (field[field.type === "checkbox" ? "checked" : "value"] = value);
const isTypedIn = (form) => all("[id]", form).some((field) => typedOver.has(field.id));
const forgetTyping = (form) => all("[id]", form).forEach((field) => typedOver.delete(field.id));

function drawnValueOf(field) {
  if (field.options) return ([...field.options].find((option) => option.defaultSelected) ?? field.options[0]).value;
  return field.type === "checkbox" ? field.defaultChecked : field.defaultValue;
}

function noteTyping(field) {
  if (valueOf(field) === drawnValueOf(field)) typedOver.delete(field.id);
  else if (!typedOver.has(field.id)) typedOver.set(field.id, drawnValueOf(field));
}

// With a note or the text goes what it was typed over, so that the server can keep what has changed since.
function fieldsOf(form) {
  const fields = Object.fromEntries(new FormData(form));
  const area = one("textarea", form);
  return area ? { ...fields, was: typedOver.get(area.id) ?? area.defaultValue } : fields;
}

// Notes are kept unasked. Any other typing is asked about. Resolves to whether none is left.
async function settleTyping(selector, refusal) {
  await queue;
  const forms = all(`${selector} form.edit`).filter(isTypedIn);
  const unapplied = forms.find((form) => !form.matches(".note-form"));
  if (unapplied) {
    const choices = [button("Apply it", () => unapplied.requestSubmit()), button("Discard it", () => unapplied.reset())];
    showNotice(unapplied.id, "warning", [paragraph(`${refusal} What is typed here has not been applied.`), row(choices)]);
    choices[0].focus();
    return false;
  }
  return (await Promise.all(forms.map((form) => send(fieldsOf(form), form.id)))).every(Boolean);
}

// Talking to the server

let queue = Promise.resolve();
const waiting = new Set();
const shownVersion = () => Number(one("main").dataset.version);

// Requests go in turn, each with the version that was in view when it was made. Resolves to whether it was done.
function send(fields = { action: "show" }, formId = null, version = shownVersion(), address = ".") {
  const request = { fields, version };
  waiting.add(request);
  byId("page").setAttribute("aria-busy", "true");
  queue = queue.then(async () => {
    try {
      const body = JSON.stringify({ ...view, ...request, tab });
      const response = await fetch(address, { method: "POST", headers: { "Content-Type": "application/json" }, body });
      if (response.ok) return take(await response.json(), fields, formId);
      showMistakes([{ text: FAILED }], formId);
    } catch {
      showMistakes([{ text: STOPPED }], formId);
    } finally {
      waiting.delete(request);
      if (!waiting.size) byId("page").removeAttribute("aria-busy");
    }
  });
  return queue;
}

function take({ verdict, html, said, question, mistakes, movedOn }, fields, formId) {
  if (verdict !== undefined) {
    byId("verdict").innerHTML = verdict;
    markVerdict();
    return true;
  }
  const isDone = !question && !mistakes.length;
  const form = byId(formId);
  if (isDone && form && formId !== "case") forgetSent(form, fields);
  swap(html, form?.dataset.then);
  if (form && formId !== "case") one("#page :focus")?.scrollIntoView({ block: "nearest" });
  byId("announcer").textContent = said;
  if (question) showQuestion(question, fields, formId);
  else if (mistakes.length) showMistakes(mistakes, formId);
  else if (movedOn) showNotice(null, "warning", [paragraph("The rules were changed in another window. This page now shows them as they are.")]);
  return isDone;
}

// Typing may have gone on while the form was on its way.
function forgetSent(form, fields) {
  for (const field of all("[id][name]", form)) {
    if (field.value === fields[field.name]) typedOver.delete(field.id);
    else typedOver.set(field.id, fields[field.name]);
  }
}

function swap(html, fallbackId) {
  const focused = document.activeElement;
  const { selectionStart, selectionEnd } = focused;
  const anchor = focused.closest("main [id]");
  const top = anchor?.getBoundingClientRect().top;
  const typed = [...typedOver.keys()].map(byId).filter(Boolean);
  const panels = all("details[id]");
  const { scrollTop } = byId("rewrite-text");

  byId("page").innerHTML = html;

  for (const { id, open } of panels) if (byId(id)) byId(id).open = open;
  typed.forEach(restoreTyping);
  all("select[name=input]").forEach(suitToInput);
  markVerdict();
  byId("rewrite-text").scrollTop = scrollTop;
  [byId(focused.id), byId(fallbackId)].find((target) => target && !target.disabled)?.focus({ preventScroll: true });
  if (typeof selectionStart === "number") byId(focused.id)?.setSelectionRange?.(selectionStart, selectionEnd);
  if (byId(anchor?.id)) scrollBy(0, byId(anchor.id).getBoundingClientRect().top - top);
}

function restoreTyping(old) {
  const field = byId(old.id);
  if (field) {
    if (old.name === "value" && field.form.elements.input) field.type = old.type;
    setValue(field, valueOf(old));
    return noteTyping(field);
  }
  typedOver.delete(old.id);
  if (old.name !== "note" || !old.value.trim()) return;
  const stray = element("div", { className: "notice warning", role: "alert" });
  const words = element("p", { className: "note", textContent: old.value });
  stray.append(paragraph("The rule that you were writing this note on has gone. Copy it if you need it."), words);
  stray.append(button("Dismiss", () => stray.remove()));
  byId("strays").append(stray);
}

// Notices

const paragraph = (text) => element("p", { textContent: text[0].toUpperCase() + text.slice(1) });

function row(children) {
  const line = element("p", { className: "row" });
  line.append(...children);
  return line;
}

function showNotice(formId, tone, children) {
  one(".reply")?.remove();
  const notice = element("div", { className: `reply notice ${tone}`, role: "alert" });
  notice.append(...children);
  const form = byId(formId);
  (form?.closest(".bar .column") ?? form ?? one(".bar .column") ?? one("nav .column")).append(notice);
  const panel = notice.closest("details");
  if (panel) panel.open = true;
  notice.scrollIntoView({ block: "nearest" });
}

function showQuestion({ text, consent }, fields, formId) {
  const cancel = button("Cancel", () => {
    one(".reply").remove();
    one("button", byId(formId) ?? document).focus();
  });
  const agree = button(consent, () => submit({ ...fields, confirmed: text }, formId));
  showNotice(formId, "warning", [paragraph(text), row([agree, cancel])]);
  cancel.focus();
}

function showMistakes(mistakes, formId) {
  const items = mistakes.map(({ text, place }) => {
    const item = paragraph(text);
    if (!place) return item;
    const start = place.column - 1;
    const end = start + place.length;
    const marked = element("mark", { textContent: place.code.slice(start, end) || " " });
    item.prepend(button(`Line ${place.line}`, () => select(place)), " ");
    item.appendChild(element("code")).append(place.code.slice(0, start), marked, place.code.slice(end));
    return item;
  });
  if (mistakes[0].place) select(mistakes[0].place);
  showNotice(formId, "danger", items);
}

function select({ line, column, length }) {
  const area = byId("rewrite-text");
  const lines = area.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, column - 1);
  area.focus({ preventScroll: true });
  area.setSelectionRange(start, start + length);
  area.scrollTop = (area.scrollHeight * (line - 3)) / lines.length;
}

// Controls

// Each kind of input has its own comparisons and its own control, and a category offers its values.
function suitToInput(chooser) {
  const { comparison, value } = chooser.form.elements;
  const { control = "text", comparators } = chooser.selectedOptions[0]?.dataset ?? {};
  const allowed = comparators ? JSON.parse(comparators) : null;
  value.type = control;
  value.setAttribute("list", `values-${chooser.value}`);
  for (const option of comparison.options) option.disabled = option.hidden = allowed && !allowed.includes(option.value);
  if (comparison.selectedOptions[0].disabled) comparison.value = allowed[0];
}

let caseTimer = null;

function answerCase() {
  clearTimeout(caseTimer);
  caseTimer = null;
  view.case = fieldsOf(byId("case"));
  return send({ action: "show" }, "case", shownVersion(), "case");
}

// An answer must never stand beside values other than those it was given for.
function markVerdict() {
  const isCurrent = !caseTimer && JSON.stringify(view.case ?? {}) === JSON.stringify(view.case ? fieldsOf(byId("case")) : {});
  byId("verdict").classList.toggle("outdated", !isCurrent);
  const needs = one("#verdict [data-needs]")?.dataset.needs.split(" ") ?? [];
  for (const tag of all("#case .needed")) tag.hidden = !needs.includes(tag.dataset.input);
}

// "None of these" and the other boxes of a set exclude each other.
function untickRivals(box) {
  const rivals = all(box.matches(".none") ? "input:not(.none)" : "input.none", box.closest("fieldset"));
  for (const rival of rivals) {
    rival.checked = false;
    noteTyping(rival);
  }
}

async function submit(fields, formId) {
  const version = shownVersion();
  const isOnItsWay = [...waiting].some((request) => JSON.stringify(request.fields) === JSON.stringify(fields));
  if (isOnItsWay && fields.action !== "undo") return;
  if (WRITES_FILE.includes(fields.action)) {
    const isTyped = all("form.edit").some(isTypedIn);
    if (isTyped && !(await settleTyping("main", "Nothing was saved."))) return;
  }
  send(fields, formId, version);
}

async function toggleRule(key) {
  const isOpen = view.opened.includes(key);
  const isTyped = all(`#${key} form.edit`).some(isTypedIn);
  if (isTyped && !(await settleTyping(`#${key}`, "The rule is still open."))) return;
  view.opened = isOpen ? view.opened.filter((other) => other !== key) : [...view.opened, key];
  send();
}

async function goToEditor(key) {
  if (!view.opened.includes(key)) view.opened.push(key);
  await send();
  byId(key)?.scrollIntoView();
  (byId(`${key}-then-conclusion`)?.matches("input") ? byId(`${key}-then-conclusion`) : one(`#${key} .number`))?.focus();
}

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (event.target.id !== "case") return submit(fieldsOf(event.target), event.target.id);
  await answerCase();
  byId("announcer").textContent = all("#verdict .answer").map((answer) => answer.textContent).join(" ");
  one("#verdict .answers")?.scrollIntoView({ block: "nearest" });
});

// By the second click of a double click, another button may lie under the pointer.
document.addEventListener("click", (event) => {
  const pressed = event.target.closest("button");
  if (pressed && event.detail > 1 && pressed.id !== "undo-go") {
    event.preventDefault();
    event.stopPropagation();
  } else if (pressed?.matches(".opener")) {
    toggleRule(pressed.dataset.key);
  } else if (event.target.closest("a.editing")) {
    goToEditor(event.target.closest("a").dataset.key);
  }
}, { capture: true });

document.addEventListener("input", ({ target }) => {
  if (!target.form) return;
  noteTyping(target);
  if (target.form.id !== "case") return;
  if (target.type === "checkbox" && target.checked) untickRivals(target);
  clearTimeout(caseTimer);
  caseTimer = setTimeout(answerCase, PAUSE_IN_TYPING);
  markVerdict();
});

document.addEventListener("change", ({ target }) => {
  if (target.name === "input") suitToInput(target);
  if (target.matches(".by")) {
    view.by = target.value;
    send();
  }
});

document.addEventListener("reset", ({ target }) => {
  forgetTyping(target);
  if (one(".reply", target)) {
    one(".reply", target).remove();
    one("input:not([type=hidden]), select, textarea", target).focus();
  }
  if (target.id !== "case") return;
  clearTimeout(caseTimer);
  caseTimer = view.case = null;
  send({ action: "show" }, "case", shownVersion(), "case");
});

// A closed panel would be left out of print.
addEventListener("beforeprint", () => {
  const closed = all("details:not([open], .live-only)");
  closed.forEach((panel) => (panel.open = true));
  addEventListener("afterprint", () => closed.forEach((panel) => (panel.open = false)), { once: true });
});

addEventListener("beforeunload", (event) => {
  if (all("form.edit").some(isTypedIn)) event.preventDefault();
});
