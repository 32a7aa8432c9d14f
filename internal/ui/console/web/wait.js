// What a run needs a person for, and their answer.
import { call } from "./api.js";
import { ask, button, form, h, icon, output, prose, toast } from "./dom.js";
import { drafted } from "./drafts.js";
import { markdown } from "./markdown.js";

/** @type {Record<string, string>} */
const titles = {
  questions: "Huginn has questions",
  push: "This change needs approval before it is pushed",
  command: "This command needs approval",
  gate: "This stage needs approval",
  writes: "These changes to your work tree need approval",
};

/** @type {Record<string, string>} */
const rejections = {
  push: "Nothing more is pushed, and the run ends.",
  gate: "The run ends. To have the stage revised instead, send it your wishes.",
  command: "The command is not run. The model is told, and goes on.",
  writes: "Nothing that is still undecided is written. The model is told, and goes on.",
};

/**
 * Accept and Reject, for one of the held writes or else for all that is held.
 * @param {string} id
 * @param {Api.Wait} wait
 * @param {{path?: string, suffix?: string}} scope
 */
export function decisionButtons(id, wait, { path, suffix = "" }) {
  /** @type {(approved: boolean, words?: string) => Promise<void>} */
  const decide = async (approved, words) => {
    await call("POST /runs/{id}/decision", { id, body: { wait: wait.seq, approved, path, words } });
    toast(`${approved ? "Accepted" : "Rejected"}${path ? ` ${path}` : ""}.`);
  };
  const confirm = () =>
    ask(
      { title: "Reject this?", verb: "Reject", danger: true },
      (field) => decide(false, field("words")),
      h("p", "dim", rejections[wait.kind]),
      h("label", "", "Why, if you want to say", drafted(`reject ${id}`, h("textarea", { name: "words", rows: 2 }))),
    );
  if (wait.decided) return [];
  return [
    !wait.no_approval && button("accept", [icon("check"), `Accept${suffix}`], () => decide(true)),
    button("reject", [icon("cross"), `Reject${suffix}`], path ? () => decide(false) : confirm),
  ];
}

/**
 * @param {string} id
 * @param {string} label
 * @param {string} verb
 */
export function sayForm(id, label, verb) {
  const words = drafted(`say ${id}`, h("textarea", { name: "text", rows: 2, required: true, placeholder: label, "aria-label": label }));
  const say = async () => {
    await call("POST /runs/{id}/words", { id, body: { text: words.value } });
    toast("Sent.");
  };
  return form("say", say, words, h("button", "", verb));
}

/** @param {Api.Wait} wait */
const approvalsOf = ({ approvals, approvers }) => approvers?.length && `Approved by ${approvers.join(" and ")}: ${approvers.length} of ${approvals}.`;

/** @param {{id: string, wait: Api.Wait, can_steer: boolean}} run */
export const waitCard = ({ id, wait, can_steer }) =>
  h(
    "section",
    "card padded wait",
    h(
      "div",
      "heading",
      h(
        "div",
        "",
        h("h2", "", icon("person"), titles[wait.kind]),
        prose(wait.reason),
        prose(approvalsOf(wait) || ""),
        prose(can_steer ? wait.no_approval : "Only someone with write access can answer here."),
      ),
      can_steer && wait.kind !== "questions" && h("div", "buttons", decisionButtons(id, wait, { suffix: wait.kind === "writes" ? " all" : "" })),
    ),
    wait.questions &&
      h(
        "ol",
        "questions",
        wait.questions.map((question) => h("li", "", markdown(question))),
      ),
    output(wait.command),
    wait.product && h("div", "scrolls", markdown(wait.product)),
    can_steer && wait.kind === "questions" && sayForm(id, "Your answer", "Answer"),
    can_steer && wait.kind === "gate" && sayForm(id, "What should be different?", "Revise"),
  );

/** @param {Pick<Api.Detail, "pending" | "no_worker" | "missing_label">} run */
export function pendingCard({ pending = [], no_worker, missing_label }) {
  const [title, advice] = no_worker
    ? ["No worker is running", "Nothing happens to this run until huginn serve is started."]
    : missing_label
      ? [`No worker has the label ${missing_label}`, "Nothing happens to this run until one is started."]
      : ["The run has yet to hear this", ""];
  return h(
    "section",
    { class: "card padded wait", role: "status" },
    h("h2", "", title),
    advice && h("p", "dim", advice),
    pending.map((said) => h("p", "", `Pending: ${said}`)),
  );
}
