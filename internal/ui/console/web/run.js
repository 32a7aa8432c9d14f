// One run: its head, what it waits for, and the tabs below them.
import { call } from "./api.js";
import { changesTab } from "./changes.js";
import { ask, button, choice, empty, h, icon, part, show, toast } from "./dom.js";
import { address, ago, compact, dollars, duration, place, plural, statePill, titleOf, tokens, words } from "./format.js";
import { proofTab } from "./proof.js";
import { stageList } from "./stages.js";
import { timelineTab } from "./timeline.js";
import { transcriptTab } from "./transcript.js";
import { pendingCard, waitCard } from "./wait.js";

/** @typedef {{root: HTMLElement, refresh: (detail: Api.Detail) => Promise<void> | void, shown?: () => void}} Tab */

/** @type {Record<string, (id: string, query: URLSearchParams) => Tab>} */
const tabs = { timeline: timelineTab, transcript: transcriptTab, changes: changesTab, proof: proofTab };

/**
 * @param {string} id
 * @param {string} name of the tab. Without one, it opens on what the run holds back.
 * @param {URLSearchParams} query
 * @returns {import("./app.js").Page}
 */
export function runPage(id, name, query) {
  const head = h("div", "run-head");
  const root = h("div", "", head);
  /** @type {Tab | undefined} */
  let tab;
  return {
    root,
    concerns: (row) => row.id === id,
    shown: () => tab?.shown?.(),
    async refresh() {
      const detail = await call("GET /runs/{id}", { id });
      const { run, wait, url, stages = [], upcoming = [], can_steer, can_stop, can_retry, pending, no_worker, missing_label } = detail;
      if (!Object.hasOwn(tabs, name)) name = wait?.kind === "push" || wait?.kind === "writes" ? "changes" : "timeline";
      if (!tab && !run.pruned) root.append((tab = tabs[name](id, query)).root);
      await tab?.refresh(detail);
      const { loop, repo, number, pull, branch, created_at } = run;
      show(head, [
        part({ id, title: titleOf(run), state: run.state, can_stop, can_retry }, heading),
        part({ id, loop, at: place(run), repo, number, pull, branch, created_at, url }, facts),
        part(spendOf(detail), spendLine),
        stages.length + upcoming.length > 0 && part({ stages: [...stages, ...upcoming], state: run.state, waits: Boolean(wait) }, stageList),
        Boolean(pending || no_worker || missing_label) && part({ pending, no_worker, missing_label }, pendingCard),
        wait && part({ id, wait, can_steer }, waitCard),
        run.pruned ? part(run.reason, pruned) : part({ id, name, held: wait?.kind === "push" || wait?.kind === "writes" }, tabLinks),
      ]);
      return titleOf(run);
    },
  };
}

/** @param {string | undefined} reason */
const pruned = (reason) => empty("Its journal has been removed", reason ?? "Only its line in the ledger is kept.");

/** @param {{id: string, title: string, state: string, can_stop: boolean, can_retry: boolean}} run */
function heading({ id, title, state, can_stop, can_retry }) {
  const stop = () =>
    ask(
      { title: "Stop this run?", verb: "Stop the run", danger: true },
      () => call("POST /runs/{id}/stop", { id }).then(() => toast("The run has been told to stop.")),
      h("p", "dim", "It drops what it is doing. Whatever it has committed stays."),
    );
  const retry = () => call("POST /runs/{id}/retry", { id }).then(() => toast("The run will be taken up again."));
  return h(
    "div",
    "heading",
    h("div", "titled", h("h1", "", title), statePill(state)),
    h("div", "buttons", can_stop && button("stop", [icon("stop"), "Stop"], stop), can_retry && button("retry", [icon("retry"), "Retry"], retry)),
  );
}

/** @param {Pick<Api.Row, "id" | "loop" | "number" | "pull" | "branch" | "created_at"> & {at: string, url?: string}} run */
function facts({ id, loop, at, number, pull, branch, created_at, url = "" }) {
  /** @type {(path: string, label: string) => HTMLElement} */
  const link = (path, label) => (/^https?:\/\//.test(url) ? h("a", { href: url + path, target: "_blank", rel: "noreferrer" }, label) : h("span", "", label));
  return h(
    "p",
    "facts",
    link(`/issues/${number}`, at),
    Boolean(pull) && link(`/pull/${pull}`, `pull request #${pull}`),
    h("span", "", `${loop} `, h("code", "", id)),
    branch && h("span", "", h("code", "", branch)),
    ago(created_at),
  );
}

/** @param {Api.Detail} detail */
const spendOf = ({ run, worked }) =>
  [
    plural(run.steps, "step"),
    `${compact(tokens(run))} tokens`,
    run.cached_tokens && `${Math.floor((100 * run.cached_tokens) / run.prompt_tokens)}% cached`,
    run.cost && dollars(run.cost),
    worked && duration(worked),
    run.model,
  ]
    .filter(Boolean)
    .map(String);

/** @param {string[]} figures */
const spendLine = (figures) =>
  h(
    "p",
    "facts spend",
    figures.map((figure) => h("span", "", figure)),
  );

/** @param {{id: string, name: string, held: boolean}} page */
const tabLinks = ({ id, name, held }) =>
  h(
    "nav",
    { class: "tabs", "aria-label": "Views of the run" },
    Object.keys(tabs).map((tab) =>
      choice(address(`runs/${id}/${tab}`), tab === name, words(tab), tab === "changes" && held && h("span", "count person", "held")),
    ),
  );
