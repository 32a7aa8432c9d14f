// What Huginn has learnt of each repository.
import { call } from "./api.js";
import { ask, button, empty, h, icon, part, prose, show, stale, toast } from "./dom.js";
import { address, ago, number, plural } from "./format.js";
import { markdown } from "./markdown.js";

/**
 * @param {URLSearchParams} query
 * @returns {import("./app.js").Page}
 */
export function memoryPage(query) {
  const filter = { repo: query.get("repo") ?? "", q: query.get("q") ?? "" };
  const oninput = () => {
    filter.q = search.value.trim();
    history.replaceState(null, "", address("memory", filter));
    stale();
  };
  const search = h("input", {
    type: "search",
    value: filter.q,
    maxlength: 200,
    placeholder: "Search words, ids and files",
    "aria-label": "Search facts and skills",
    oninput,
  });
  const [picker, elsewhere, factList, skillList, note] = [h("div"), h("div"), h("div", "card rows"), h("div", "card rows"), h("p", "note")];
  const lists = h("div", "halves", h("section", "stack", h("h2", "", "Facts"), factList, note), h("section", "stack", h("h2", "", "Skills"), skillList));
  return {
    root: h("div", "", h("h1", "", "Memory"), h("div", "toolbar", picker, search), elsewhere, lists),
    async refresh() {
      const { q } = filter;
      const { repos, repo, facts, skills, matches, can_forget } = await call("GET /memory", filter);
      const all = matches.find(({ key }) => key === repo)?.facts ?? 0;
      note.textContent = all > facts.length ? `These are the newest ${number(facts.length)} of ${number(all)}. A search reaches them all.` : "";
      const others = q ? matches.filter(({ key }) => key !== repo) : [];
      /** @type {(title: string, hint: string) => import("./dom.js").Part[]} */
      const none = (title, hint) => [part(q ? ["No match", ""] : [title, hint], ([heading, words]) => empty(heading, words))];
      const factRows = facts.map((fact) => part({ repo, fact, can_forget }, factRow));
      const skillRows = skills.map((skill) => part({ repo, skill, can_forget }, skillRow));
      show(picker, [repos.length > 0 && part({ repos, repo }, repoPicker)]);
      show(elsewhere, [others.length > 0 && part({ others, q }, otherMatches)]);
      show(factList, facts.length ? factRows : none("No facts", "They come from merged work, and from a writer's “@huginn remember …”."));
      show(skillList, skills.length ? skillRows : none("No skills", "They are distilled from merged runs."));
      return "Memory";
    },
  };
}

/** @param {{others: Api.Memory[], q: string}} found */
function otherMatches({ others, q }) {
  const links = others.map(({ key, name, facts, skills }) => h("a", { href: address("memory", { repo: key, q }) }, `${name} (${number(facts + skills)})`));
  return h("p", "line elsewhere", h("span", "dim", "Also found in"), links);
}

/** @param {{repos: Api.Memory[], repo: string}} known */
function repoPicker({ repos, repo }) {
  const options = repos.map(({ key, name, facts, skills }) =>
    h("option", { value: key, selected: key === repo }, `${name} (${plural(facts, "fact")}, ${plural(skills, "skill")})`),
  );
  const onchange = () => (location.hash = address("memory", { repo: select.value }));
  /** @type {HTMLSelectElement} */
  const select = h(
    "select",
    { "aria-label": "Repository", onchange },
    !repos.some(({ key }) => key === repo) && h("option", { value: repo }, "Choose a repository"),
    options,
  );
  return select;
}

/**
 * @param {string} repo
 * @param {string} name
 * @param {string} kind
 * @param {string} text
 */
function deleteButton(repo, name, kind, text) {
  const forget = async () => {
    await call("DELETE /memory/{repo}/{name}", { repo, name });
    toast(`The ${kind} is deleted.`);
    stale();
  };
  const confirm = () =>
    ask({ title: `Delete this ${kind}?`, verb: "Delete", danger: true }, forget, prose(text), h("p", "dim", "Later runs will not be told of it."));
  return Object.assign(button("quiet delete", icon("bin"), confirm), { title: "Delete", ariaLabel: `Delete the ${kind}: ${text}` });
}

/** @param {{repo: string, fact: Api.Fact, can_forget: boolean}} known */
function factRow({ repo, fact, can_forget }) {
  const tags = [
    h("span", `tag ${fact.kind === "code" ? "busy" : "person"}`, fact.kind),
    fact.stale && h("span", { class: "tag warn", title: "Its files have changed since" }, "stale"),
  ];
  const origin = [fact.author, fact.source].map((words) => words && h("span", "", words));
  return h(
    "article",
    "known fact",
    h(
      "div",
      "",
      prose(fact.text),
      h(
        "div",
        "line",
        tags,
        h(
          "span",
          "facts",
          h("span", "", h("code", "", fact.id)),
          origin,
          fact.files?.map((file) => h("span", "", h("code", "", file))),
          ago(fact.updated_at),
        ),
      ),
    ),
    can_forget && deleteButton(repo, fact.id, "fact", fact.text),
  );
}

/** @param {{repo: string, skill: Api.Skill, can_forget: boolean}} known */
function skillRow({ repo, skill, can_forget }) {
  const record = [plural(skill.uses, "use"), `${skill.merged} merged`, `${skill.failed} failed`, skill.source];
  return h(
    "article",
    "known skill",
    h(
      "div",
      "",
      h("div", "line", h("strong", "", skill.name), skill.retired && h("span", "tag warn", "retired")),
      prose(skill.description),
      h(
        "span",
        "facts",
        record.map((words) => h("span", "", words)),
        ago(skill.updated_at),
      ),
      h("details", "", h("summary", "", "Steps"), markdown(skill.body)),
    ),
    can_forget && deleteButton(repo, skill.name, "skill", skill.name),
  );
}
