// The frame: who is signed in, which page is shown, and keeping it up to date.
import { call, follow, keepToken, Refusal, storedToken } from "./api.js";
import { choice, h, messageOf, part, show, toast, tool } from "./dom.js";
import { claimDrafts, dropDrafts } from "./drafts.js";
import { age, tick } from "./format.js";
import { rendered } from "./markdown.js";
import { memoryPage } from "./memory.js";
import { runPage } from "./run.js";
import { runsPage } from "./runs.js";
import { scorecardPage } from "./scorecard.js";
import { signInByAddress, signInPage } from "./signin.js";

/**
 * @typedef {object} Page
 * @property {HTMLElement} root
 * @property {() => Promise<string>} refresh reads what it shows, and gives its title
 * @property {(row: Api.Row) => boolean} [concerns] whether a change to a run changes the page
 * @property {() => void} [reset] drops what it keeps between refreshes, since events may have been missed
 * @property {() => void} [shown]
 */

/** @type {Record<string, [label: string, make: (path: string[], query: URLSearchParams) => Page]>} */
const sections = {
  runs: ["Runs", ([id, tab], query) => (id ? runPage(id, tab, query) : runsPage(query))],
  memory: ["Memory", (_, query) => memoryPage(query)],
  scorecard: ["Scorecard", (_, query) => scorecardPage(query)],
};

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const nav = h("nav", { "aria-label": "Sections" });
const status = h("span", { class: "live", role: "status" });
const who = h("span", "who");

/** @type {Api.Me | undefined} */
let me;
/** @type {Page | undefined} */
let page;
let section = "runs";
let title = "";
let waiting = 0;
let following = new AbortController();

function drawFrame() {
  document.title = `${waiting ? `(${waiting}) ` : ""}${title} · Huginn`;
  document.body.classList.toggle("signed-out", !me);
  who.textContent = me ? (me.login ?? "Operator") : "";
  const links = Object.entries(sections).map(([name, [label]]) => ({ name, label, current: name === section, count: name === "runs" ? waiting : 0 }));
  show(
    nav,
    links.map((link) => part(link, navLink)),
  );
}

/** @param {{name: string, label: string, current: boolean, count: number}} link */
const navLink = ({ name, label, current, count }) =>
  choice(`#/${name}`, current, label, count > 0 && h("span", { class: "count person", title: "Runs that wait for a person" }, count));

/**
 * Runs work once at a time. Calls that come meanwhile are answered by one more round.
 * @param {() => Promise<void>} work
 */
function coalesce(work) {
  let running = Promise.resolve();
  let queued = false;
  return () => {
    if (!queued) running = running.then(() => ((queued = false), work()));
    queued = true;
    return running;
  };
}

/**
 * Has a page read what it shows. It takes the place of the last one only then, so nothing flickers.
 * @param {Page} own
 */
async function load(own) {
  let content = own.root;
  try {
    const named = await own.refresh();
    await rendered();
    if (own === page) title = named;
  } catch (error) {
    if (own !== page) return;
    const isGone = error instanceof Refusal && error.status === 404; // or no longer this person's to see
    if (own.root.isConnected && !isGone) return error instanceof Refusal ? toast(error.message, "bad") : undefined; // the bar shows an outage
    closeDialogs();
    [title, content] = ["Not available", h("div", "empty", h("h1", "", "This cannot be shown"), h("p", "", messageOf(error)))];
  }
  if (own !== page) return;
  drawFrame();
  if (content.isConnected) return;
  const from = main.contains(document.activeElement) && document.activeElement?.getAttribute("href");
  main.replaceChildren(content);
  const same = [...main.querySelectorAll("a")].find((link) => link.getAttribute("href") === from);
  (same ?? main).focus({ preventScroll: true });
  if (!same) scrollTo(0, 0);
  own.shown?.();
}

let refresh = async () => {};

function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

const countWaiting = coalesce(async () => {
  waiting = await call("GET /runs", { limit: 1 }).then(
    (list) => list.waiting,
    () => waiting,
  );
  drawFrame();
});

/** A browser has few connections to one host, so a hidden tab holds none. */
function connect() {
  following.abort();
  if (document.hidden || !me) return;
  following = new AbortController();
  follow(following.signal, (event, row) => {
    status.dataset.state = event === "lost" ? "lost" : "live";
    status.textContent = event === "lost" ? "Reconnecting" : "Live";
    if (event === "ready") page?.reset?.();
    if (event !== "run" || (row && page?.concerns?.(row))) refresh();
    if (event !== "lost") countWaiting();
  });
}

/** Takes away all that the last person was shown. */
function clear() {
  following.abort();
  closeDialogs();
  [me, page, title, waiting, refresh] = [undefined, undefined, "Sign in", 0, async () => {}];
  main.replaceChildren();
  document.querySelector(".toasts")?.replaceChildren();
  drawFrame();
}

/** @param {string} reason */
async function askToSignIn(reason = "") {
  clear();
  const content = await signInPage(reason, route);
  if (me) return; // another tab has signed in meanwhile
  main.replaceChildren(content);
  /** @type {HTMLElement | null} */ (content.querySelector(".github button, input"))?.focus();
}

async function signOut() {
  const token = storedToken();
  keepToken("");
  dropDrafts();
  clear();
  const trouble = await call("POST /sign-out", { body: { token } }).then(
    () => "",
    (error) => `This browser is signed out, but Huginn could not be told. ${messageOf(error)}`,
  );
  await askToSignIn(trouble);
}

/** Finds out who is signed in, if anyone is. */
async function identify() {
  if (await signInByAddress()) clear();
  const token = storedToken();
  if (me || !token) return;
  const found = await call("GET /me", {});
  if (token !== storedToken()) return; // another tab has signed out meanwhile
  me = found;
  claimDrafts(found.login ?? "");
}

async function route() {
  const trouble = await identify().then(() => "", messageOf);
  if (trouble || !me) return askToSignIn(trouble);

  const [, path, query] = /^#?\/?([^?]*)\??(.*)/.exec(location.hash) ?? [];
  const [name, ...rest] = path.split("/");
  section = Object.hasOwn(sections, name) ? name : "runs";
  const own = (page = sections[section][1](rest, new URLSearchParams(query)));
  closeDialogs();
  refresh = coalesce(() => load(own));
  await refresh();
  if (following.signal.aborted) connect();
}

async function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = localStorage.getItem("theme") ? "" : { dark: "light", light: "dark" }[system];
  localStorage.setItem("theme", (document.documentElement.dataset.theme = theme));
}

document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
document
  .querySelector(".top")
  ?.append(
    h("button", { class: "skip", onclick: () => main.focus() }, "Skip to the page"),
    h("a", { class: "brand", href: "#/runs", "aria-label": "Huginn" }, h("img", { src: "icon.svg", alt: "" }), h("span", "", "Huginn")),
    nav,
    tool("theme", "Switch between light and dark", switchTheme),
    tool("leave", "Sign out", signOut),
  );
document.querySelector(".bottom")?.append(who, status);
addEventListener("hashchange", route);
addEventListener("refused", (event) => me && event instanceof CustomEvent && askToSignIn(event.detail));
// The browser's other tabs follow one that signs in or out, and so does a page that it has kept for its Back button.
addEventListener("storage", ({ key }) => {
  if (key !== "token" && key !== null) return;
  if (!storedToken()) dropDrafts();
  clear();
  route();
});
addEventListener("pageshow", ({ persisted }) => persisted && (clear(), route()));
addEventListener("stale", () => refresh());
addEventListener("keydown", (event) => {
  const search = main.querySelector("input[type=search]");
  if (event.key !== "/" || !(search instanceof HTMLElement) || document.activeElement?.matches("input, textarea, select")) return;
  event.preventDefault();
  search.focus();
});
document.addEventListener("visibilitychange", connect);
setInterval(age, 30000);
setInterval(tick, 1000);
following.abort();
route();
