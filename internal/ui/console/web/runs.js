// The list of runs.
import { call } from "./api.js";
import { ask, button, choice, empty, h, icon, part, show, stale } from "./dom.js";
import { address, ago, compact, dollars, place, plural, statePill, titleOf, tokens, verdictTone, words } from "./format.js";

/** A proof that holds is not yet a change that is ready, so only a run that is done shows it. @param {Api.Row} row */
function verdictTag({ verdict, state }) {
  if (!verdict) return null;
  const tone = verdictTone(verdict);
  if (tone === "bad" || state === "done") return h("span", `tag ${tone}`, words(verdict));
  return h("span", "tag plain", "Not ready");
}

const states = ["", "waiting", "running", "queued", "done", "partial", "failed", "cancelled"];

/**
 * @param {URLSearchParams} query
 * @returns {import("./app.js").Page}
 */
export function runsPage(query) {
  const filter = { state: query.get("state") ?? "", q: query.get("q") ?? "", before: query.get("before") ?? "" };
  const oninput = () => {
    Object.assign(filter, { q: search.value, before: "" });
    history.replaceState(null, "", address("runs", filter));
    stale();
  };
  const search = h("input", { type: "search", value: filter.q, placeholder: "Search titles and repositories", "aria-label": "Search runs", oninput });
  const [actions, chips, list, more] = [h("div", "buttons"), h("nav", { class: "chips", "aria-label": "States" }), h("div", "card rows"), h("div", "more")];
  return {
    root: h("div", "", h("div", "heading", h("h1", "", "Runs"), actions), h("div", "toolbar", chips, search), list, more),
    concerns: () => true,
    async refresh() {
      const { runs, next, can_start } = await call("GET /runs", filter);
      show(actions, [can_start && part(null, () => button("primary", [icon("plus"), "New run"], startRun))]);
      show(
        chips,
        states.map((state) => part({ state, q: filter.q }, (to) => choice(address("runs", to), state === filter.state, words(state || "all")))),
      );
      show(list, runs.length ? runs.map((row) => part(row, runRow)) : [part(Object.values(filter).some(Boolean), noRuns)]);
      show(more, [
        Boolean(filter.before) && part(address("runs", { ...filter, before: "" }), (href) => h("a", { href, class: "button" }, "Newest")),
        Boolean(next) && part(address("runs", { ...filter, before: next }), (href) => h("a", { href, class: "button" }, "Older")),
      ]);
      return "Runs";
    },
  };
}

/** @param {boolean} filtered */
const noRuns = (filtered) =>
  filtered
    ? empty("No run matches", "Try another state, or other words.")
    : empty("No runs yet", "Comment ", h("code", "", "@huginn fix"), " on an issue, or run ", h("code", "", "huginn fix"), " in a clone.");

/** @param {Api.Row} row */
function runRow(row) {
  const facts = [
    place(row),
    row.loop,
    row.stage && row.stage !== row.loop && !row.ended_at && `at ${row.stage}`,
    row.cause && row.cause !== "completed" && words(row.diagnosis ?? row.cause).toLowerCase(),
  ];
  const [fate, tone] = row.reverted ? ["reverted", "warn"] : row.merged ? ["merged", "busy"] : [row.closed ? "closed" : "", "plain"];
  return h(
    "a",
    { class: "run-row", href: address(`runs/${row.id}`) },
    statePill(row.state),
    h(
      "span",
      "what",
      h("strong", "", titleOf(row)),
      h(
        "span",
        "facts",
        facts.map((fact) => fact && h("span", "", fact)),
      ),
    ),
    h("span", "tags", verdictTag(row), Boolean(row.pull) && h("span", `tag ${tone}`, `PR #${row.pull} ${fate}`)),
    h("span", "spend", h("span", "", plural(row.steps, "step")), h("span", "", row.cost ? dollars(row.cost) : `${compact(tokens(row))} tokens`)),
    ago(row.created_at),
  );
}

function startRun() {
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-"); // so that sending it again starts no second run
  /** @param {(name: string) => string} field */
  const start = async (field) => {
    const body = { repo: field("repo"), number: Number(field("number")), loop: field("loop").trim(), words: field("words"), key };
    location.hash = address(`runs/${(await call("POST /runs", { body })).id}`);
  };
  return ask(
    { title: "Start a run", verb: "Start" },
    start,
    h("label", "", "Repository", h("input", { name: "repo", required: true, placeholder: "owner/name", autocapitalize: "off" })),
    h(
      "div",
      "pair",
      h("label", "", "Issue or pull request", h("input", { name: "number", required: true, type: "number", min: 1 })),
      h("label", "", "Loop", h("input", { name: "loop", required: true, value: "fix", list: "loops", autocapitalize: "off" })),
    ),
    h(
      "datalist",
      { id: "loops" },
      ["fix", "spec", "review", "verify", "ask"].map((value) => h("option", { value })),
    ),
    h("label", "", "Instructions", h("textarea", { name: "words", rows: 3, placeholder: "What you would write after the command" })),
  );
}
