// The server draws the whole page. This sends it each form, and swaps the page without losing the reviewer's place.
"use strict";

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => (id ? document.getElementById(id) : null);
const fieldsOf = (form) => Object.fromEntries(new FormData(form));
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

const view = { opened: new Set(), by: one(".by")?.value ?? null, case: null };
const typedIn = new Set(); // the ids of fields that hold something not yet sent
let queue = Promise.resolve();
let textIsBehind = false; // whether the rules have changed since the typing in "Edit as text" began

// Resolves to whether it was done.
function send(fields = { action: "show" }, formId = null) {
  return (queue = queue.then(() => exchange(fields, formId)));
}

async function exchange(fields, formId) {
  const page = byId("page");
  const version = Number(one("main").dataset.version);
  page.setAttribute("aria-busy", "true");
  try {
    const response = await fetch(".", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ ...view, opened: [...view.opened], fields, version }),
    });
    if (!response.ok) throw new Error(response.statusText);
    const { html, said, mistakes } = await response.json();
    if (formId && !mistakes.length) forgetTyping(byId(formId));
    swap(html, byId(formId)?.dataset.then);
    byId("announcer").textContent = formId === "case" ? one("#verdict .answer").textContent : said;
    if (mistakes.length) showMistakes(mistakes, formId);
    return !mistakes.length;
  } catch {
    showMistakes([{ text: "That was not done. The review may have been stopped: ask for it to be started again." }], formId);
  } finally {
    page.removeAttribute("aria-busy");
  }
}

function forgetTyping(form) {
  if (form) all("[id]", form).forEach((field) => typedIn.delete(field.id));
}

function swap(html, fallbackId) {
  const focused = document.activeElement;
  const anchor = focused.closest("main [id]");
  const top = anchor?.getBoundingClientRect().top;
  const typed = [...typedIn].map((id) => [id, byId(id)?.value]);
  const panels = all("details[id]").map((panel) => [panel.id, panel.open]);
  const { scrollTop, defaultValue } = byId("rewrite-text");

  byId("page").innerHTML = html;

  for (const [id, open] of panels) if (byId(id)) byId(id).open = open;
  for (const [id, value] of typed) byId(id) && value !== undefined ? (byId(id).value = value) : typedIn.delete(id);
  all("select[name=input]").forEach(suitToInput);
  byId("rewrite-text").scrollTop = scrollTop;
  textIsBehind = typedIn.has("rewrite-text") && (textIsBehind || byId("rewrite-text").defaultValue !== defaultValue);
  [byId(focused.id), byId(fallbackId)].find((target) => target && !target.disabled)?.focus({ preventScroll: true });
  if (byId(anchor?.id)) scrollBy(0, byId(anchor.id).getBoundingClientRect().top - top);
}

function showMistakes(mistakes, formId) {
  one(".mistakes")?.remove();
  const list = element("div", { className: "mistakes notice danger", role: "alert" });
  for (const { text, place } of mistakes) {
    const item = list.appendChild(element("p", { textContent: text[0].toUpperCase() + text.slice(1) }));
    if (!place) continue;
    const [start, end] = [place.column - 1, place.column - 1 + place.length];
    item.prepend(element("button", { type: "button", textContent: `Line ${place.line}`, onclick: () => select(place) }), " ");
    const marked = element("mark", { textContent: place.code.slice(start, end) || " " });
    item.appendChild(element("code")).append(place.code.slice(0, start), marked, place.code.slice(end));
  }
  (byId(formId) ?? one(".bar .column") ?? one("nav .column")).append(list);
  if (mistakes[0].place) select(mistakes[0].place);
  list.scrollIntoView({ block: "nearest" });
}

function select({ line, column, length }) {
  const area = byId("rewrite-text");
  const lines = area.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, column - 1);
  area.focus({ preventScroll: true });
  area.setSelectionRange(start, start + length);
  area.scrollTop = (area.scrollHeight * (line - 3)) / lines.length;
}

// A category offers its values, and can only be equal or not.
function suitToInput(chooser) {
  const { comparison, value } = chooser.form.elements;
  const kind = chooser.selectedOptions[0]?.dataset.kind;
  value.type = kind === "date" ? "date" : "text";
  value.setAttribute("list", `values-${chooser.value}`);
  for (const option of comparison.options) option.disabled = kind === "category" && !["=", "!="].includes(option.value);
  if (comparison.selectedOptions[0].disabled) comparison.value = "=";
}

// A note that is typed but not yet kept would otherwise be lost on closing its rule, or left out of the file.
async function keepNotes() {
  const notes = all(".note-form textarea").filter((note) => typedIn.has(note.id));
  return (await Promise.all(notes.map((note) => send(fieldsOf(note.form), note.form.id)))).every(Boolean);
}

const isAltered = (field) => (field.options ? !field.selectedOptions[0].defaultSelected : field.value !== field.defaultValue);

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [fields, formId] = [fieldsOf(event.target), event.target.id];
  if (byId("page").ariaBusy && fields.action !== "show" && fields.action !== "undo") return; // a double click
  if (formId === "case") view.case = fields;
  if (fields.action === "rewrite" && textIsBehind) {
    textIsBehind = false;
    return showMistakes([{ text: "This text lacks the changes made since you began typing. To give those up, apply it again." }], formId);
  }
  if (["save", "approve"].includes(fields.action)) {
    const pending = all("#rules [name=value], .editor [name=conclusion], #rewrite-text").find(isAltered);
    if (pending) {
      pending.focus();
      return showMistakes([{ text: "Nothing was saved. Apply what is typed here, or put it back, and try again." }], pending.form.id);
    }
    if (!(await keepNotes())) return; // the page may now show other rules than those that were read
  }
  send(fields, formId);
});

document.addEventListener("click", ({ target }) => {
  const opener = target.closest("button.opener");
  if (opener) {
    keepNotes();
    view.opened.delete(opener.dataset.key) || view.opened.add(opener.dataset.key);
    send();
  } else if (target.id === "case-clear") {
    view.case = null;
    forgetTyping(target.form);
    send();
  }
});

document.addEventListener("input", ({ target }) => {
  if (target.form) typedIn.add(target.id);
  // An answer must never stand beside values other than those it was given for.
  if (target.form?.id === "case" && view.case) {
    view.case = null;
    byId("verdict").replaceChildren(element("p", { className: "quiet", textContent: "The case has changed: get the answer again." }));
  }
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
  textIsBehind = false;
});

addEventListener("beforeunload", (event) => {
  if (all("textarea").some((area) => typedIn.has(area.id))) event.preventDefault();
});
