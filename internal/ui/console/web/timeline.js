// What came of a run, step by step, beside its plan and what it was given.
import { card, h, icon, output, part, prose, show } from "./dom.js";
import { address, clock, words } from "./format.js";
import { markdown } from "./markdown.js";
import { sayForm } from "./wait.js";

/** @type {Record<string, import("./dom.js").Icon>} */
const marks = { good: "check", bad: "cross", person: "person" };

/**
 * @param {string} id
 * @returns {import("./run.js").Tab}
 */
export function timelineTab(id) {
  const [moments, side] = [h("ol", "timeline"), h("aside")];

  /** @param {Api.Moment} moment */
  function momentItem({ tone, title, commit, child, seq, time, ...told }) {
    const href = commit ? address(`runs/${id}/changes`, { of: commit }) : tone === "stage" && address(`runs/${id}/transcript`, { at: seq });
    return h(
      "li",
      `${tone}${child ? " nested" : ""}`,
      h("span", "mark", icon(commit ? "commit" : (marks[tone] ?? "dot"))),
      h(
        "div",
        "line",
        child && h("span", "tag plain", child),
        href ? h("a", { href }, title) : h("span", "", title),
        commit && h("code", "", commit.slice(0, 7)),
        clock(time),
      ),
      (told.markdown ? markdown : prose)(told.words),
      output(told.output),
    );
  }

  const sayCard = () => card("Tell the run", sayForm(id, "Something to bear in mind", "Send"));
  return {
    root: h("div", "columns", moments, side),
    refresh({ timeline = [], plan, report, documents = [], can_stop, wait }) {
      show(
        moments,
        timeline.map((moment) => part(moment, momentItem)),
      );
      show(side, [
        plan && part(plan, planCard),
        report && part(report, reportCard),
        ...documents.map((each) => part(each, documentCard)),
        can_stop && !wait && part(id, sayCard),
      ]);
    },
  };
}

/** @param {Api.Plan} plan */
function planCard({ summary, phases }) {
  const items = phases.map((phase) =>
    h(
      "li",
      phase.done ? "good" : "plain",
      h("span", "mark", icon(phase.done ? "check" : "dot")),
      h("div", "", h("strong", "", phase.title), phase.done && h("span", "unseen", ": done"), markdown(phase.summary ?? phase.goal)),
    ),
  );
  return card("Plan", markdown(summary), h("ol", "phases", items));
}

/** @param {Api.Post[]} posts */
const reportCard = (posts) =>
  card(
    "Report",
    h(
      "div",
      "scrolls",
      posts.map((post) => h("div", "post", post.author && h("strong", "", post.author), post.writer && h("span", "tag plain", "writer"), markdown(post.text))),
    ),
  );

/** @param {Api.Document} document */
const documentCard = ({ name, text }) => card(words(name), h("div", "scrolls", markdown(text)));
