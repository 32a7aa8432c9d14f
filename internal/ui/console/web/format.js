// Numbers, times and states as people read them.
import { h, icon } from "./dom.js";

/** @param {number} n */
export const number = (n) => n.toLocaleString("en");

export const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;

/**
 * @param {number} n
 * @param {string} noun
 */
export const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {Api.Rate} rate */
export const outOf = ({ count, of }) => `${number(count)} of ${number(of)}`;

/** @param {number} amount */
export const dollars = (amount) => (amount > 0 && amount < 0.01 ? "<$0.01" : amount.toLocaleString("en", { style: "currency", currency: "USD" }));

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 59.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  return whole < 3600 ? `${Math.floor(whole / 60)} min ${whole % 60} s` : `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
}

/** @param {string} name such as not_reproduced */
export const words = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

/** @param {string} time */
function since(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return minutes < 30 * 24 * 60 ? `${plural(Math.floor(minutes / 24 / 60), "day")} ago` : time.slice(0, 10);
}

/** @param {string} time */
export const ago = (time) => h("time", { class: "ago", datetime: time, title: new Date(time).toString() }, since(time));

/** Brings all that ago has made up to date. */
export function age() {
  for (const element of document.querySelectorAll("time.ago")) element.textContent = since(element.getAttribute("datetime") ?? "");
}

/** @param {number} seconds that have passed so far */
export const stopwatch = (seconds) => h("span", { class: "stopwatch", "data-began": Date.now() - seconds * 1000 }, duration(seconds));

/** Moves each stopwatch on. */
export function tick() {
  for (const element of document.querySelectorAll(".stopwatch"))
    element.textContent = duration((Date.now() - Number(element.getAttribute("data-began"))) / 1000);
}

const clockFace = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

/** @param {string} time */
export const clock = (time) => h("time", { datetime: time, title: new Date(time).toString() }, clockFace.format(new Date(time)));

/** @type {Record<string, [tone: string, icon: import("./dom.js").Icon]>} */
const states = {
  queued: ["plain", "clock"],
  running: ["busy", "spin"],
  waiting: ["person", "person"],
  done: ["good", "check"],
  partial: ["warn", "half"],
  failed: ["bad", "cross"],
  cancelled: ["plain", "stop"],
};

/** @param {string} state */
export const toneOf = (state) => states[state]?.[0] ?? "plain";

/** @param {string} state */
export const statePill = (state) => h("span", `pill state ${toneOf(state)}`, icon(states[state]?.[1] ?? "dot"), words(state));

/** @param {string} verdict */
export const verdictTone = (verdict) => ({ proven: "good", behaviour_changed: "warn", no_harm: "plain", no_test_applies: "plain" })[verdict] ?? "bad";

/** @param {{repo: string, number: number}} row */
export const place = (row) => (row.number ? `${row.repo}#${row.number}` : row.repo);

/** @param {Api.Row} row */
export const titleOf = (row) => row.title || `${words(row.loop)} in ${place(row)}`;

/** @param {Api.Row} row */
export const tokens = (row) => row.prompt_tokens + row.completion_tokens;

/**
 * An address within the console.
 * @param {string} path
 * @param {Record<string, string | number | undefined>} query
 */
export function address(path, query = {}) {
  const given = new URLSearchParams(Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : [])));
  return `#/${path}${given.size ? `?${given}` : ""}`;
}
