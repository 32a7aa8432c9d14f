// What has been typed and not yet sent. It lasts as long as the browser's tab, whatever becomes of its field.

const prefix = "draft ";

/**
 * Gives a field its draft, and keeps what is typed in it.
 * @template {HTMLInputElement | HTMLTextAreaElement} F
 * @param {string} key
 * @param {F} field
 */
export function drafted(key, field) {
  field.dataset.draft = prefix + key;
  field.value = sessionStorage.getItem(prefix + key) ?? field.value;
  field.addEventListener("input", () => sessionStorage.setItem(prefix + key, field.value));
  return field;
}

/**
 * Drops the drafts of a form that has been sent, also from fields that have taken the place of its own.
 * @param {HTMLFormElement} form
 */
export function dropDraftsOf(form) {
  for (const field of form.querySelectorAll("[data-draft]")) {
    const key = field.getAttribute("data-draft") ?? "";
    sessionStorage.removeItem(key);
    document
      .querySelector(`[data-draft="${CSS.escape(key)}"]`)
      ?.closest("form")
      ?.reset();
  }
}

export function dropDrafts() {
  for (const key of Object.keys(sessionStorage)) if (key.startsWith(prefix)) sessionStorage.removeItem(key);
}

/**
 * Keeps the drafts for someone who signs in again, and from anyone else.
 * @param {string} owner
 */
export function claimDrafts(owner) {
  if (sessionStorage.getItem("owner") !== owner) dropDrafts();
  sessionStorage.setItem("owner", owner);
}
