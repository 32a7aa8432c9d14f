// Searching a transcript. The server looks, since the page only has the start of each line.
import { call } from "./api.js";
import { h, messageOf, part, show, stale, toast, tool } from "./dom.js";
import { address, number } from "./format.js";

/**
 * @param {string} id
 * @param {string} asked what the address asks to find
 * @param {(index: number) => Promise<HTMLElement | undefined>} open shows the whole of a line, and gives its element
 */
export function finder(id, asked, open) {
  /** @type {Api.Match[]} */
  let matches = [];
  let [searched, phrase, at] = ["", "", -1];

  const oninput = () => {
    history.replaceState(null, "", address(`runs/${id}/transcript`, { q: input.value }));
    stale();
  };
  /** @param {Event} event */
  const onkeydown = (event) => event instanceof KeyboardEvent && event.key === "Enter" && step(event.shiftKey ? -1 : 1);
  const input = h("input", {
    type: "search",
    value: asked,
    maxlength: 200,
    placeholder: "Search the transcript",
    "aria-label": "Search the transcript",
    oninput,
    onkeydown,
  });
  const count = h("span", { class: "dim", role: "status" });
  const steps = h(
    "div",
    { class: "buttons", hidden: true },
    tool("previous", "Previous match", () => step(-1)),
    tool("next", "Next match", () => step(1)),
  );
  const list = h("div", "card rows matches");

  /** @param {number} place */
  async function goTo(place) {
    at = place;
    [...list.children].forEach((row, i) => row.setAttribute("aria-current", String(i === at)));
    const { index, found } = matches[at];
    const element = await open(index).catch((error) => toast(messageOf(error), "bad"));
    if (element) (mark(element, found) ?? element).scrollIntoView({ block: "center" });
  }

  /** @param {1 | -1} by */
  async function step(by) {
    if (matches.length) await goTo((Math.max(at, by < 0 ? 0 : -1) + by + matches.length) % matches.length);
  }

  /** @param {{match: Api.Match, place: number}} placed */
  const matchRow = ({ match, place }) =>
    h(
      "button",
      { type: "button", onclick: () => goTo(place) },
      h("span", "tool", match.tool ?? match.kind),
      h("span", "about", h("span", "before", match.before), h("mark", "", match.found), match.after),
    );

  return {
    parts: [h("div", "find", input, count, steps), list],
    /** @param {number} lines how many the transcript has */
    async refresh(lines) {
      const q = input.value.trim();
      if (searched === `${lines} ${q}`) return;
      const found = q ? await call("GET /runs/{id}/search", { id, q }) : { total: 0 };
      if (q !== phrase) {
        at = -1;
        unmark();
      }
      [searched, phrase, matches] = [`${lines} ${q}`, q, found.matches ?? []];
      const shown = matches.length < found.total ? `The first ${number(matches.length)} of ` : "";
      count.textContent = q && `${shown}${number(found.total)} ${found.total === 1 ? "match" : "matches"}`;
      steps.hidden = !matches.length;
      show(
        list,
        matches.map((match, place) => part({ match, place }, matchRow)),
      );
    },
  };
}

function unmark() {
  for (const old of document.querySelectorAll("mark.found")) {
    const parent = old.parentNode;
    old.replaceWith(...old.childNodes);
    parent?.normalize();
  }
}

/**
 * Marks the first place in an element that has some text, unless that is spread over several nodes.
 * @param {HTMLElement} element
 * @param {string} text
 */
function mark(element, text) {
  unmark();
  const nodes = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (nodes.nextNode()) {
    const start = nodes.currentNode.textContent?.indexOf(text) ?? -1;
    if (start < 0) continue;
    const [range, marked] = [new Range(), h("mark", "found")];
    range.setStart(nodes.currentNode, start);
    range.setEnd(nodes.currentNode, start + text.length);
    range.surroundContents(marked);
    return marked;
  }
}
