// What Huginn saw of a change, and what its critic said.
import { card, empty, h, icon, output, part, prose, show } from "./dom.js";
import { duration, words } from "./format.js";
import { markdown } from "./markdown.js";

/** @returns {import("./run.js").Tab} */
export function proofTab() {
  const root = h("div", "stack");
  return {
    root,
    refresh({ proof, headline, doubts = [], findings }) {
      const remarks = [...(proof?.remarks ?? []), ...doubts];
      show(root, [
        proof && headline ? part({ proof, headline }, verdictCard) : part(null, () => empty("No proof", "Huginn has not run one on the run's last commit.")),
        proof?.runs && part(proof.runs, runsCard),
        remarks.length > 0 && part(remarks, remarksCard),
        findings && part(findings, findingsCard),
      ]);
    },
  };
}

/** @param {string} commit an id, or a few words */
const short = (commit) => (/^[0-9a-f]{40,}$/.test(commit) ? h("code", "", commit.slice(0, 7)) : commit);

/** @param {{ proof: Api.Proof, headline: Api.Headline }} shown */
function verdictCard({ proof: { base, head, tests, failure }, headline }) {
  const tone = { success: "good", neutral: "warn", failure: "bad" }[headline.standing];
  const mark = h("span", "mark", icon(tone === "good" ? "check" : tone === "bad" ? "cross" : "half"));
  return h(
    "section",
    `card padded verdict ${tone}`,
    h("div", "heading", h("h2", "", mark, headline.word), h("p", "dim", short(base), " → ", short(head))),
    prose(headline.reason),
    tests && [
      h("h3", "", "Tests"),
      h(
        "ul",
        "names",
        tests.map((test) => h("li", "", test)),
      ),
    ],
    failure && [h("h3", "", "The failure before the change"), output(failure)],
  );
}

/** @param {Api.TestRun[]} runs */
function runsCard(runs) {
  const header = h(
    "tr",
    "",
    ["What", "Commit", "Outcome", "Times", "Took"].map((name, i) => h("th", i > 2 ? "figure" : "", name)),
  );
  const rows = runs.map((run) =>
    h(
      "tr",
      "",
      h("td", "", h("strong", "", words(run.what)), h("div", "command", run.command)),
      h("td", "", short(run.commit)),
      h("td", "", run.outcome),
      h("td", "figure", run.times),
      h("td", "figure", duration(run.took_ns / 1e9)),
    ),
  );
  return card("What ran", h("table", "table", h("thead", "", header), h("tbody", "", rows)));
}

/** @param {Api.Remark[]} remarks */
function remarksCard(remarks) {
  const items = remarks.map(({ blocks, warns, summary, items, detail }) =>
    h(
      "div",
      "entry",
      h("div", "line", blocks && h("span", "tag bad", "blocks"), warns && h("span", "tag warn", "warning"), prose(summary)),
      items &&
        h(
          "ul",
          "names",
          items.map((item) => h("li", "", item)),
        ),
      output(detail),
    ),
  );
  return card("Remarks", items);
}

/** @param {Api.Finding[]} findings */
function findingsCard(findings) {
  const items = findings.map(({ severity, title, path, line, status, body, suggestion, evidence }) =>
    h(
      "div",
      "entry",
      h(
        "div",
        "line",
        h("span", `tag ${severity < "P2" ? "bad" : "warn"}`, severity),
        h("strong", "", title),
        h("code", "", line > 0 ? `${path}:${line}` : path),
        status && h("span", "tag plain", status),
      ),
      markdown(body),
      output(suggestion),
      output(evidence?.failure),
    ),
  );
  return card("Review", items);
}
