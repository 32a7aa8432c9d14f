// A run's stages: those behind it with how long they took, the one under way, and those to come.
import { h, icon } from "./dom.js";
import { duration, stopwatch } from "./format.js";

/** @type {Record<string, [tone: string, icon: import("./dom.js").Icon, words: string]>} */
const looks = {
  passed: ["good", "check", "passed"],
  failed: ["bad", "cross", "failed"],
  halted: ["bad", "cross", "halted"],
  running: ["busy", "spin", "under way"],
  waiting: ["person", "person", "waits for a person"],
  queued: ["plain", "clock", "waits for a worker"],
  upcoming: ["upcoming", "dot", "to come"],
};

/** @param {{stages: Api.Stage[], state: string, waits: boolean}} run */
export function stageList({ stages, state, waits }) {
  const current = waits ? "waiting" : state === "queued" ? "queued" : "running";
  const items = stages.map((stage) => {
    const now = stage.state === "current" ? current : stage.state;
    const [tone, mark, words] = looks[now] ?? ["plain", "retry", now];
    const isSaid = ["waiting", "queued", "upcoming"].includes(now);
    const notes = [
      now === "running" ? stopwatch(stage.worked) : now !== "upcoming" && h("span", "", duration(stage.worked)),
      stage.entries > 1 && h("span", "", `${stage.entries} times`),
      isSaid && h("span", "", words),
    ];
    return h(
      "li",
      { class: tone, title: `${stage.id}: ${words}` },
      h("span", "mark", icon(mark)),
      h("div", "", h("strong", "", stage.title), !isSaid && h("span", "unseen", `: ${words}`), h("p", "facts", notes)),
    );
  });
  return h("ol", { class: "stages", "aria-label": "Stages" }, items);
}
