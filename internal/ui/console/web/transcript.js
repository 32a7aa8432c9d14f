// All that was said in a run. It only grows, and a step's text is put on the page when the step is opened.
import { call } from "./api.js";
import { button, empty, h, messageOf, output } from "./dom.js";
import { finder } from "./find.js";
import { clock, compact } from "./format.js";
import { markdown, rendered } from "./markdown.js";

/** How much of each line is read at first. */
const head = 400;

/** The browser lays out only the stretches that are in sight. Each has so many entries. */
const stretchLength = 40;

/** @typedef {{line: Api.Line, index: number}} Placed */

/**
 * @param {string} id
 * @param {URLSearchParams} query
 * @returns {import("./run.js").Tab}
 */
export function transcriptTab(id, query) {
  const nothing = empty("Nothing has been said", "This run has not called a model.");
  const entries = h("div", "card transcript", nothing);
  /**
   * For each line, what shows the whole of it and gives its element.
   * @type {(() => Promise<HTMLElement>)[]}
   */
  const openers = [];
  const find = finder(id, query.get("q") ?? "", async (index) => openers[index]?.());
  const root = h("div", "", find.parts, entries);
  /** @type {Map<string, (result: Placed) => void>} */
  const unanswered = new Map();
  let count = 0;
  /** @type {HTMLElement | undefined} */
  let stretch;

  /** @param {HTMLElement} entry */
  function append(entry) {
    if (!stretch || stretch.childElementCount === stretchLength) entries.append((stretch = h("div", "stretch")));
    stretch.append(entry);
  }

  /** @param {Placed} placed */
  const whole = async ({ line, index }) => (line.cut ? (await call("GET /runs/{id}/transcript", { id, from: index, limit: 1 })).lines[0] : line).text ?? "";

  /** @param {Placed} placed */
  function step(placed) {
    const { line } = placed;
    const parts = [placed];
    /** @param {Placed} each */
    const body = async (each) => (each.line.kind === "call" ? argumentList : outputOrNothing)(await whole(each));
    /** @type {Promise<HTMLElement>[]} */
    const bodies = [];
    const holder = h("div", "body");
    const fill = async () => {
      if (!element.open) return;
      bodies.push(...parts.slice(bodies.length).map(body));
      const asked = bodies.length;
      const filled = await Promise.all(bodies).catch((error) => ((bodies.length = 0), [h("p", "problem", messageOf(error))]));
      if (asked === parts.length) holder.replaceChildren(...filled); // or else the result has come meanwhile
    };
    /** @param {number} place among the parts */
    const open = async (place) => {
      element.open = true;
      await fill();
      return bodies[place] ?? element;
    };
    openers[placed.index] = () => open(0);
    const summary = h(
      "summary",
      "",
      line.child && h("span", "tag plain", line.child),
      h("span", "tool", line.tool ?? line.kind),
      h("span", "about", line.title ?? (line.kind === "call" ? "" : line.text?.slice(0, 200))),
      line.tokens ? h("span", "tokens", compact(line.tokens)) : null,
    );
    const element = h("details", { class: `step ${line.kind}`, ontoggle: fill }, summary, holder);
    if (line.kind === "call") {
      unanswered.set(`${line.child} ${line.call}`, (result) => {
        parts.push(result);
        openers[result.index] = () => open(1);
        if (result.line.refused) summary.querySelector(".about")?.after(h("span", "tag bad", "refused"));
        fill();
      });
    }
    return element;
  }

  /** @param {Placed} placed */
  function reply(placed) {
    const { line } = placed;
    const more = async () => {
      if (line.cut) words.replaceChildren(markdown(await whole(placed)) ?? "");
      await rendered();
      return words;
    };
    /** @type {HTMLElement} */
    const words = h("div", "", markdown(line.text), line.cut && button("whole", "Show all", more));
    openers[placed.index] = more;
    return h("div", "reply", line.child && h("span", "tag plain", line.child), words);
  }

  /** @param {Api.Line} line */
  function add(line) {
    const [placed, key] = [{ line, index: count++ }, `${line.child} ${line.call}`];
    const answer = line.kind === "result" && unanswered.get(key);
    if (answer) {
      unanswered.delete(key);
      answer(placed);
    } else if (line.kind === "heading") {
      const heading = h("h2", { id: `seq-${line.seq}` }, line.child && h("span", "tag plain", line.child), line.title, clock(line.time));
      openers[placed.index] = async () => heading;
      append(heading);
    } else {
      append(line.kind === "reply" ? reply(placed) : step(placed));
    }
  }

  return {
    root,
    shown: () => document.getElementById(`seq-${query.get("at")}`)?.scrollIntoView(),
    async refresh(detail) {
      while (count < detail.lines) {
        const { lines } = await call("GET /runs/{id}/transcript", { id, from: count, head });
        if (!lines.length) return; // the journal has just been removed
        const atEnd = root.isConnected && scrollY > 0 && scrollY + innerHeight > document.documentElement.scrollHeight - 40;
        nothing.remove();
        lines.forEach(add);
        await rendered();
        if (atEnd) scrollTo(0, document.documentElement.scrollHeight);
      }
      await find.refresh(count);
    },
  };
}

/** @param {string} text */
const outputOrNothing = (text) => output(text) || h("p", "dim", "No text.");

/** @param {string} text JSON, unless the model erred */
function argumentList(text) {
  let given;
  try {
    given = JSON.parse(text);
  } catch {
    return outputOrNothing(text);
  }
  if (!given || typeof given !== "object") return outputOrNothing(text);
  return h(
    "dl",
    "",
    Object.entries(given).map(([name, value]) => [h("dt", "", name), h("dd", "", typeof value === "string" ? value : JSON.stringify(value, null, 2))]),
  );
}
