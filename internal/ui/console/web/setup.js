// The pages of `huginn setup`. They work without this, which keeps what is typed and shows how long a wait has lasted.
import { drafted, dropDrafts } from "./drafts.js";

const step = document.body.dataset.step;

for (const field of document.querySelectorAll("input")) {
  if (field.type === "text") drafted(`${step} ${field.name}`, field);
}
addEventListener("submit", dropDrafts); // the next page has the answers
/** @type {HTMLElement | null} */ (document.querySelector("[aria-invalid]") ?? document.querySelector(".field input, .primary"))?.focus();

const seconds = document.getElementById("seconds");
if (seconds) {
  const began = Date.now() - Number(seconds.textContent) * 1000;
  setInterval(() => (seconds.textContent = String(Math.round((Date.now() - began) / 1000))), 1000);
}

/** The answer comes when the wait is over. The last page gets none: by asking, it keeps the command running. */
async function awaitNews() {
  const left = new AbortController();
  addEventListener("pagehide", () => left.abort());
  const answer = await fetch(`news?step=${step}`, { signal: left.signal }).catch(() => undefined);
  if (answer?.ok) return location.reload();
  document.querySelector("progress")?.remove();
  document.querySelector("[role=status]")?.replaceChildren("huginn setup has ended. Run it again to go on.");
}

if (step === "wait" || step === "done") awaitNews();
