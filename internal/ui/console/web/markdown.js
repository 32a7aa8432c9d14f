// Markdown. The server parses it, and this builds elements of its nodes, so no string is ever taken as markup.
import { call } from "./api.js";
import { h } from "./dom.js";

/** The server takes 256 KB at a time. */
const mostBytes = 250000;
const mostKnown = 5000;

/** @type {Map<string, Api.Node[]>} */
const known = new Map();
/** @type {{text: string, bytes: number, element: HTMLElement}[]} */
const waiting = [];
let rendering = Promise.resolve();

/**
 * Words that a person or a model wrote. They are shown as they were written until the server has read them.
 * @param {string | undefined} text
 */
export function markdown(text) {
  if (!text) return undefined;
  const nodes = known.get(text);
  if (nodes) return h("div", "markdown", nodes.map(build));
  const element = h("div", "markdown unread", text);
  const bytes = new Blob([JSON.stringify(text)]).size + 1;
  if (bytes > mostBytes) return element;
  waiting.push({ text, bytes, element });
  if (waiting.length === 1) rendering = rendering.then(renderWaiting);
  return element;
}

/** Settles once all Markdown so far has its form. */
export const rendered = () => rendering;

async function renderWaiting() {
  while (waiting.length) {
    let room = mostBytes;
    const tooMuch = waiting.findIndex(({ bytes }) => (room -= bytes) < 0);
    const batch = waiting.splice(0, tooMuch < 0 ? waiting.length : tooMuch);
    const answer = await call("POST /markdown", { body: { texts: batch.map(({ text }) => text) } }).catch(() => undefined);
    if (!answer) continue; // they can be read as they are
    if (known.size > mostKnown) known.clear();
    batch.forEach(({ text, element }, i) => {
      known.set(text, answer.trees[i]);
      element.replaceChildren(...h("div", "", answer.trees[i].map(build)).childNodes);
      element.classList.remove("unread");
    });
  }
}

/** @type {(keyof HTMLElementTagNameMap)[]} */
const tags = ["p", "h3", "h4", "h5", "blockquote", "ul", "li", "hr", "br", "code", "em", "strong", "del", "tr", "th", "td"];

/**
 * @param {Api.Node} node
 * @returns {import("./dom.js").Leaf}
 */
function build({ tag, text, url = "", start = 0, children = [] }) {
  const content = [text, ...children.map(build)];
  if (tag === "a" && /^(https?|mailto):/i.test(url)) return h("a", { href: url, title: url, target: "_blank", rel: "noreferrer" }, content);
  if (tag === "pre") return h("pre", "output", text?.replace(/\n$/, ""));
  if (tag === "ol") return h("ol", { start }, content);
  if (tag === "table") return h("div", "wide", h("table", "", content));
  if (!tag) return text;
  return h(tags.find((allowed) => allowed === tag) ?? "span", "", content);
}
