// A change, as one card for each file.
import { call, download } from "./api.js";
import { diffTable } from "./diff.js";
import { button, choice, empty, h, icon, part, show } from "./dom.js";
import { address, number, plural } from "./format.js";
import { decisionButtons } from "./wait.js";

/** Cards start folded once those above them hold so many bytes of diff. */
const unfolded = 150000;

/** This file only repeats the timeline, so its card comes last. */
const plan = ".huginn/PLAN.md";

/**
 * @param {string} id
 * @param {URLSearchParams} query
 * @returns {import("./run.js").Tab}
 */
export function changesTab(id, query) {
  const root = h("div", "changes");
  /** @type {{key: string, changes: Api.Changes} | undefined} */
  let known;
  return {
    root,
    async refresh({ wait, commits = [], timeline = [], seq, can_steer, run, url }) {
      const holds = wait?.kind === "push" || wait?.kind === "writes";
      const asked = query.get("of");
      const of = asked && (asked !== "held" || holds) ? asked : holds ? "held" : "all";
      const key = `${of} ${of === "held" ? seq : timeline.length}`; // each commit, write and undo is on the timeline
      if (known?.key !== key) known = { key, changes: await call("GET /runs/{id}/changes", { id, of }) };
      const { files, note } = known.changes;
      // The two answers may be about different waits, until the next event.
      const deciding = can_steer && wait && wait.seq === known.changes.wait ? wait : undefined;
      let bytes = 0;
      const cards = files
        .toSorted((a, b) => Number(a.path === plan) - Number(b.path === plan))
        .map((file) => part({ id, of, file, wait: deciding, alone: files.length === 1, open: (bytes += file.diff.length) < unfolded }, fileCard));
      const totals = { count: files.length, added: sum(files, "added"), removed: sum(files, "removed") };
      show(root, [
        (commits.length > 0 || files.length > 0) && part({ id, of, holds, commits, totals }, toolbar),
        Boolean(note) && part({ note, link: files.length ? "" : onGitHub(url, run, of) }, noteLine),
        ...cards,
        !files.length && !note && part(null, () => empty("No changes", "Commits, and changes that wait for approval, are shown here.")),
      ]);
    },
  };
}

/**
 * Where GitHub shows a change that has been pushed.
 * @param {string | undefined} url the repository's
 * @param {Api.Row} run
 * @param {string} of
 */
function onGitHub(url = "", { pull, branch = "" }, of) {
  if (!/^https?:\/\//.test(url) || of === "held") return "";
  if (of !== "all") return `${url}/commit/${of}`;
  return pull ? `${url}/pull/${pull}/files` : branch && `${url}/compare/${encodeURIComponent(branch)}`;
}

/** @param {{note?: string, link: string}} missing */
const noteLine = ({ note, link }) => h("p", "note", note, " ", link && h("a", { href: link, target: "_blank", rel: "noreferrer" }, "See them on GitHub."));

/**
 * @param {Api.File[]} files
 * @param {"added" | "removed"} count
 */
const sum = (files, count) => files.reduce((total, file) => total + file[count], 0);

/** @param {{added: number, removed: number}} lines */
const counts = ({ added, removed }) => h("span", "counts", h("span", "good", `+${number(added)}`), h("span", "bad", `−${number(removed)}`));

/** @param {{id: string, of: string, holds: boolean, commits: Api.Commit[], totals: {count: number, added: number, removed: number}}} change */
function toolbar({ id, of, holds, commits, totals }) {
  /** @type {(to: string, label: string, title?: string) => HTMLElement} */
  const link = (to, label, title = "") => Object.assign(choice(address(`runs/${id}/changes`, { of: to }), to === of, label), { title });
  const links = [
    holds && link("held", "Held back"),
    commits.length > 0 && link("all", "Whole branch"),
    commits.map((commit) => link(commit.id, commit.id.slice(0, 7), commit.subject)),
  ];
  const patch = button("", [icon("down"), "Patch"], () => download("GET /runs/{id}/patch", { id, of }, `${id}.patch`));
  return h(
    "div",
    "toolbar",
    h("nav", { class: "chips", "aria-label": "Which change" }, ...links),
    totals.count > 0 && h("div", "buttons", h("span", "dim", plural(totals.count, "file")), counts(totals), patch),
  );
}

/** @param {{id: string, of: string, file: Api.File, wait?: Api.Wait, alone: boolean, open: boolean}} card */
function fileCard({ id, of, file, wait, alone, open }) {
  const { path } = file;
  const name = path.split("/").pop() ?? path;
  const save = () =>
    file.whole ? download("GET /runs/{id}/file", { id, of, path }, name) : download("GET /runs/{id}/patch", { id, of, path }, `${name}.patch`);
  const decision =
    file.approved !== undefined
      ? h("span", `pill ${file.approved ? "good" : "bad"}`, icon(file.approved ? "check" : "cross"), file.approved ? "Accepted" : "Rejected")
      : wait && decisionButtons(id, wait, wait.kind === "writes" ? { path } : { suffix: alone ? "" : " all" });
  const unfold = button("quiet unfold", "Show the diff", async () => unfold.replaceWith(diffTable(file)));
  return h(
    "article",
    { class: "card file", "data-path": path, "aria-label": path },
    h(
      "header",
      "",
      h("h2", "", file.old_path && h("span", "dim", `${file.old_path} → `), path),
      file.kind !== "modified" && h("span", `tag ${{ added: "good", deleted: "bad" }[file.kind] ?? "plain"}`, file.kind),
      file.becomes && h("span", "tag warn", `becomes a ${file.becomes}`),
      file.risk && file.kind !== "deleted" && h("span", "tag warn", file.risk),
      counts(file),
      h("div", "buttons", decision, button("download", [icon("down"), "Download"], save)),
    ),
    file.diff ? (open ? diffTable(file) : unfold) : !file.cut && h("p", "note", file.binary ? "This is a binary file." : "No line of it changes."),
    file.cut && h("p", "note", "The diff is too long to show whole. The patch has all of it."),
  );
}
