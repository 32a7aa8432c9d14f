// The list of runs.
import { call } from "./api.js";
import { ask, button, choice, empty, h, icon, part, show, stale } from "./dom.js";
import { drafted } from "./drafts.js";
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
  const [state, repo, loop, q, before] = ["state", "repo", "loop", "q", "before"].map((name) => query.get(name) ?? "");
  const filter = { state, repo, loop, q, before };
  const narrow = () => {
    Object.assign(filter, { repo: repos.value, loop: loops.value, q: search.value, before: "" });
    history.replaceState(null, "", address("runs", filter));
    stale();
  };
  const search = h("input", { type: "search", value: q, maxlength: 200, placeholder: "Search titles, #12, ids", "aria-label": "Search runs", oninput: narrow });
  const repos = h("select", { name: "by-repo", "aria-label": "Repository", onchange: narrow });
  const loops = h("select", { name: "by-loop", "aria-label": "Loop", onchange: narrow });
  const [actions, chips, list, more] = [h("div", "buttons"), h("nav", { class: "chips", "aria-label": "States" }), h("div", "card rows"), h("div", "more")];
  /** @type {Api.Choices | undefined} */
  let choices;
  /** @param {Api.Choices} known */
  function offerAll(known) {
    offer(repos, "All repositories", known.repos, filter.repo);
    offer(loops, "All loops", known.loops, filter.loop);
  }
  offerAll({ repos: [], loops: [] });
  return {
    root: h("div", "", h("div", "heading", h("h1", "", "Runs"), actions), h("div", "toolbar", chips, h("div", "filters", repos, loops, search)), list, more),
    concerns(row) {
      if (!choices?.repos.includes(row.repo) || !choices.loops.includes(row.loop)) choices = undefined;
      return true;
    },
    reset: () => (choices = undefined),
    async refresh() {
      // The list does not wait for them. If they fail, so does the list, which says why.
      if (!choices)
        call("GET /filters", {}).then(
          (known) => offerAll((choices = known)),
          () => {},
        );
      const { runs, next, can_start } = await call("GET /runs", filter);
      show(actions, [can_start && part(null, () => button("primary", [icon("plus"), "New run"], startRun))]);
      show(
        chips,
        states.map((state) => part({ ...filter, state, before: "" }, (to) => choice(address("runs", to), state === filter.state, words(state || "all")))),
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

/**
 * @param {HTMLSelectElement} select
 * @param {string} all what choosing nothing is called
 * @param {string[]} values
 * @param {string} chosen
 */
function offer(select, all, values, chosen) {
  const options = [...new Set(["", ...values, chosen])].map((value) => part(value, () => h("option", { value }, value || all)));
  show(select, options);
  select.value = chosen;
}

/** @param {boolean} filtered */
const noRuns = (filtered) =>
  filtered
    ? empty("No run matches", "Try other filters, or other words.")
    : empty("No runs yet", "Comment ", h("code", "", "@huginn fix"), " on an issue, or run ", h("code", "", "huginn fix"), " in a clone.");

/** @param {Api.Row} row */
function runRow(row) {
  const facts = [
    place(row),
    row.loop,
    row.awaits_worker ? "waits for a worker" : !row.ended_at && (row.stage_title ?? row.stage),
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
    h("label", "", "Repository", drafted("start repo", h("input", { name: "repo", required: true, placeholder: "owner/name", autocapitalize: "off" }))),
    h(
      "div",
      "pair",
      h("label", "", "Issue or pull request", drafted("start number", h("input", { name: "number", required: true, type: "number", min: 1 }))),
      h("label", "", "Loop", drafted("start loop", h("input", { name: "loop", required: true, value: "fix", list: "loops", autocapitalize: "off" }))),
    ),
    h(
      "datalist",
      { id: "loops" },
      ["fix", "spec", "review", "verify", "ask"].map((value) => h("option", { value })),
    ),
    h("label", "", "Instructions", drafted("start words", h("textarea", { name: "words", rows: 3, placeholder: "What you would write after the command" }))),
  );
}
