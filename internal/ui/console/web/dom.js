// Building and updating the page. Every string becomes a text node: nothing here can make markup of one.
import { dropDraftsOf } from "./drafts.js";

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | Leaf[][]} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} Attributes */

// eslint-disable-next-line no-control-regex -- they are what it is for
const unseen = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

/**
 * Spells out the characters that would hide text or change its order.
 * @param {string} text
 */
const visible = (text) => text.replace(unseen, (found) => `‹U+${found.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}›`);

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children.flat(2)) {
    if (child instanceof Node) element.append(child);
    else if (child || child === 0) element.append(visible(String(child)));
  }
  return element;
}

/**
 * Makes an element. An attribute that is a function listens to the event of its name.
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {string | Attributes} attributes or only the classes
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), typeof attributes === "string" ? { class: attributes || undefined } : attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const icons = {
  check: "M3.5 8.5l3 3 6-7",
  cross: "M4 4l8 8M12 4l-8 8",
  dot: "M8 7a1 1 0 100 2 1 1 0 000-2",
  half: "M4 8h8",
  spin: "M8 2.5A5.5 5.5 0 112.5 8",
  clock: "M8 2a6 6 0 100 12A6 6 0 008 2M8 5v3l2 1.5",
  person: "M8 2.5a2.5 2.5 0 100 5 2.5 2.5 0 000-5M3 13.5c.5-4.5 9.5-4.5 10 0",
  stop: "M4.5 4.5h7v7h-7z",
  retry: "M13 8a5 5 0 11-1.8-3.8M12 1.8v3H9",
  down: "M8 2.5v8M4.5 7.5L8 11l3.5-3.5M3 13.5h10",
  plus: "M8 3v10M3 8h10",
  commit: "M8 5.5a2.5 2.5 0 100 5 2.5 2.5 0 000-5M1.5 8h4M10.5 8h4",
  theme: "M13.5 9.5A6 6 0 016.5 2.5a6 6 0 107 7",
  leave: "M6.5 2.5H3v11h3.5M7 8h7M11 5l3 3-3 3",
  previous: "M4 10l4-4 4 4",
  next: "M4 6l4 4 4-4",
  bin: "M3 4.5h10M6 4.5v-2h4v2M4.5 4.5l.5 9h6l.5-9",
};

/** @typedef {keyof typeof icons} Icon */

/** @param {Icon} name */
export const icon = (name) => svg("svg", { class: `icon ${name}`, viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: icons[name] }));

/** @typedef {{key: string, make: () => Element}} Part */

/**
 * A piece of a page, which is made anew only when its data changes.
 * @template D
 * @param {D} data
 * @param {(data: D) => Element} make
 * @returns {Part}
 */
export const part = (data, make) => ({ key: make.name + JSON.stringify(data), make: () => make(data) });

/** @type {WeakMap<Element, string>} */
const keys = new WeakMap();

/** @param {Element} within */
const stops = (within) => [...within.querySelectorAll("a, button, summary, input, textarea, select")];

/**
 * Has a parent show just these parts. Those that it has stay untouched, with whatever is typed or opened in them.
 * @param {Element} parent
 * @param {(Part | false | undefined)[]} parts
 */
export function show(parent, parts) {
  const old = [...parent.children];
  const kept = new Map(old.map((element) => [keys.get(element), element]));
  const wanted = parts.flatMap((piece) => {
    if (!piece) return [];
    const element = kept.get(piece.key) ?? piece.make();
    kept.delete(piece.key);
    keys.set(element, piece.key);
    return [element];
  });
  const focused = document.activeElement;
  const place = old.findIndex((element) => element.contains(focused));
  const staying = new Set(wanted);
  for (const element of old) if (!staying.has(element)) element.remove();
  wanted.forEach((element, i) => parent.children[i] === element || parent.insertBefore(element, parent.children[i] ?? null));
  if (place >= 0 && focused && document.activeElement !== focused) {
    // Only a link inherits the focus. A button in the place of another may do something else.
    const link = focused.getAttribute("href");
    const heir = (link && stops(parent).find((stop) => stop.getAttribute("href") === link)) || wanted[place] || parent;
    if (!(heir instanceof HTMLElement)) return;
    if (heir.tabIndex < 0) heir.tabIndex = -1;
    heir.focus({ preventScroll: true });
  }
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Says something in the bar at the bottom. That is always there, so a message covers nothing and moves nothing.
 * @param {string} message
 * @param {"good" | "bad"} tone
 */
export function toast(message, tone = "good") {
  /** @type {HTMLElement} */
  const note = h("p", { class: `toast ${tone}`, onclick: () => note.remove() }, icon(tone === "good" ? "check" : "cross"), h("span", "", message));
  document.querySelector(".toasts")?.replaceChildren(note);
  setTimeout(() => note.remove(), tone === "good" ? 4000 : 12000);
}

/**
 * A button that is busy while it acts, and tells what went wrong.
 * @param {string} classes
 * @param {Child} label
 * @param {() => Promise<unknown>} act
 */
export function button(classes, label, act) {
  const onclick = async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    await act().catch((error) => toast(messageOf(error), "bad"));
    element.ariaBusy = null;
  };
  const element = h("button", { type: "button", class: classes, onclick }, label);
  return element;
}

/**
 * A button that is only an icon.
 * @param {Icon} name
 * @param {string} label
 * @param {() => Promise<unknown>} act
 */
export const tool = (name, label, act) => Object.assign(button(`quiet ${name}`, icon(name), act), { title: label, ariaLabel: label });

/**
 * A form that keeps what was typed, and shows the reason, when its action fails.
 * @param {string} classes
 * @param {(field: (name: string) => string) => Promise<unknown>} act
 * @param {...Child} children
 */
export function form(classes, act, ...children) {
  const problem = h("p", { class: "problem", role: "alert" });
  /** @param {Event} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    const fields = new FormData(element);
    const sent = () => (dropDraftsOf(element), "");
    problem.textContent = await act((name) => String(fields.get(name) ?? "")).then(sent, messageOf);
    element.ariaBusy = null;
  };
  /** @type {HTMLFormElement} */
  const element = h("form", { class: classes, onsubmit }, ...children, problem);
  return element;
}

/**
 * Asks before an action, with further fields if need be.
 * @param {{title: string, verb: string, danger?: boolean}} question
 * @param {Parameters<typeof form>[1]} act
 * @param {...Child} children
 */
export async function ask({ title, verb, danger }, act, ...children) {
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const buttons = h("div", "buttons", cancel, h("button", danger ? "primary danger" : "primary", verb));
  const content = form("", (field) => act(field).then(() => dialog.close()), h("h2", "", title), ...children, buttons);
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, content);
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * @param {string} title
 * @param {...Child} children
 */
export const card = (title, ...children) => h("section", "card padded", h("h2", "", title), ...children);

/**
 * @param {string} title
 * @param {...Child} children
 */
export const empty = (title, ...children) => h("div", "empty", h("h2", "", title), h("p", "", ...children));

/**
 * A link among others of which one is the current.
 * @param {string} href
 * @param {boolean} current
 * @param {...Child} children
 */
export const choice = (href, current, ...children) => h("a", { href, "aria-current": current && "page" }, ...children);

/**
 * Huginn's own words, in which `quoted` names look like code. They are not Markdown, so a path such as __init__.py stays whole.
 * @param {string | undefined} text
 */
export const prose = (text) =>
  text &&
  h(
    "p",
    "prose",
    text.split(/(?<!`)`([^`\n]+)`(?!`)/).map((piece, i) => (i % 2 ? h("code", "", piece) : piece)),
  );

/**
 * A program's output.
 * @param {string | undefined} text
 */
export const output = (text) => text && h("pre", "output", text.trimEnd());

/** Has the page read what it shows anew. */
export const stale = () => dispatchEvent(new Event("stale"));
