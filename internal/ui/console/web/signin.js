// Signing in: with GitHub, with the operator's token, or by an address that `huginn console` gave.
import { call, keepToken, redeem, tryToken } from "./api.js";
import { form, h, icon } from "./dom.js";

/** @typedef {Api.Attempt & {place: string}} Attempt */

/** Only this tab knows the state and the verifier, so no one else's sign-in can end here. */
async function leaveForGitHub() {
  const attempt = await call("POST /sign-in/github", {});
  sessionStorage.setItem("attempt", JSON.stringify({ ...attempt, place: location.hash }));
  location.assign(attempt.address);
}

/**
 * @param {URLSearchParams} answer GitHub's
 * @returns {Promise<string>} a session's token
 */
async function returnFromGitHub(answer) {
  /** @type {Attempt | null} */
  const attempt = JSON.parse(sessionStorage.getItem("attempt") ?? "null");
  sessionStorage.removeItem("attempt");
  if (!attempt || attempt.state !== answer.get("state")) throw new Error("That sign-in was not begun in this tab. Sign in again.");
  history.replaceState(null, "", attempt.place || "#/runs");
  if (answer.get("error") === "access_denied") throw new Error("You did not authorise the App on GitHub.");
  if (answer.get("error")) throw new Error(`GitHub refused the sign-in (${answer.get("error")?.slice(0, 60)}).`);
  const { token } = await call("POST /sign-in/github/code", { body: { code: answer.get("code") ?? "", verifier: attempt.verifier } });
  return token;
}

/** Signs in with the token, the ticket or GitHub's answer that the address holds, and takes that out of it. */
export async function signInByAddress() {
  if (location.hash.startsWith("#/")) return false;
  const keys = new URLSearchParams(location.hash.slice(1));
  const [token, ticket] = [keys.get("token"), keys.get("ticket")];
  if (!token && !ticket && !keys.has("state")) return false;
  history.replaceState(null, "", "#/runs");
  if (token) await tryToken(token);
  else keepToken(await (ticket ? redeem(ticket) : returnFromGitHub(keys)));
  return true;
}

/** @param {string} home the console's public address, which GitHub sends people back to */
function gitHubForm(home) {
  if (new URL(home).origin !== location.origin)
    return h("a", { class: "button primary", href: home + location.hash }, "Sign in with GitHub at ", new URL(home).host);
  return form("stack github", leaveForGitHub, h("button", "primary", icon("person"), "Sign in with GitHub"));
}

/**
 * @param {string} reason why it is shown, if something went wrong
 * @param {() => void} signedIn
 */
export async function signInPage(reason, signedIn) {
  const { github_at } = await call("GET /sign-in", {}).catch(() => ({ github_at: "" }));
  const tokenForm = form(
    "stack token",
    (field) => tryToken(field("token").trim()).then(signedIn),
    h("p", "dim", "Run ", h("code", "", "huginn console"), " on Huginn's machine. That opens this page, and says where the token is."),
    h("label", "", "Token", h("input", { name: "token", type: "password", required: true, autocomplete: "current-password" })),
    h("button", github_at ? "" : "primary", "Sign in"),
  );
  return h(
    "section",
    "card padded sign-in",
    h("img", { src: "icon.svg", alt: "" }),
    h("h1", "", "Sign in to Huginn"),
    h("p", { class: "problem", role: "alert" }, reason),
    github_at
      ? [
          h("p", "dim", "Your access to each repository here is the same as on GitHub."),
          gitHubForm(github_at),
          h("details", "", h("summary", "", "Use the operator's token"), tokenForm),
        ]
      : tokenForm,
  );
}
