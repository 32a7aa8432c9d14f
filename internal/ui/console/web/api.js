// The JSON API and its event stream. types.d.ts has their types.

/** An answer other than 200. */
export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number} status
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {string} token or nothing, to sign out */
export const keepToken = (token) => localStorage.setItem("token", token);

export const storedToken = () => localStorage.getItem("token") ?? "";

/**
 * @param {string} url
 * @param {RequestInit} init
 */
async function request(url, init) {
  const response = await fetch(url, { signal: AbortSignal.timeout(90000), ...init }).catch(() => {
    throw new Error("Huginn does not answer. Is it running?");
  });
  if (response.ok) return response;
  /** @type {Api.Problem} */
  const problem = await response.json().catch(() => ({ error: `The answer was ${response.status} ${response.statusText}.` }));
  throw new Refusal(problem.error, response.status);
}

/**
 * @param {string} ticket from `huginn console`
 * @returns {Promise<string>} the operator's token
 */
export const redeem = async (ticket) => (await request("ticket", { method: "POST", headers: { "X-Ticket": ticket } })).json();

/**
 * A header holds bytes, and an operator's token may be any text.
 * @param {string} token
 */
const bearer = (token) => `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}`;

/**
 * Keeps a token if it is the operator's. A person's is refused, or a link could sign someone in under another's name.
 * @param {string} token
 */
export async function tryToken(token) {
  /** @type {Api.Me} */
  const me = await (await request("api/v1/me", { headers: { Authorization: bearer(token) } })).json();
  if (me.login) throw new Error("That token is not the operator's.");
  keepToken(token);
}

/**
 * Sends the stored token. If the console does not take that, the window gets the event "refused".
 * @param {keyof Api.Routes} route
 * @param {Record<string, unknown>} input
 * @param {RequestInit} init
 */
async function send(route, { body, ...values }, init = {}) {
  let [method, path] = route.split(" ");
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(values)) {
    if (path.includes(`{${name}}`)) path = path.replace(`{${name}}`, encodeURIComponent(String(value)));
    else if (value) query.set(name, String(value));
  }
  const token = storedToken();
  const headers = { Authorization: bearer(token), "Content-Type": "application/json" };
  try {
    return await request(`api/v1${path}?${query}`, { method, headers, body: JSON.stringify(body), ...init });
  } catch (error) {
    const refused = error instanceof Refusal && error.status === 401;
    if (refused && token && token === storedToken()) dispatchEvent(new CustomEvent("refused", { detail: error.message }));
    throw error;
  }
}

/**
 * @template {keyof Api.Routes} R
 * @param {R} route
 * @param {Api.Routes[R]["in"]} input
 * @returns {Promise<Api.Routes[R]["out"]>}
 */
export const call = async (route, input) => (await send(route, input)).json();

/**
 * Has the browser save an answer.
 * @template {keyof Api.Routes} R
 * @param {R} route
 * @param {Api.Routes[R]["in"]} input
 * @param {string} name
 */
export async function download(route, input, name) {
  const href = URL.createObjectURL(await (await send(route, input)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** The server says something every 15 seconds. */
const longestSilence = 40000;

/**
 * Reads one stream until it ends.
 * @param {AbortSignal} signal
 * @param {(event: string, row: Api.Row) => void} hear
 */
async function listen(signal, hear) {
  const silence = new AbortController();
  let timer = setTimeout(() => silence.abort(), longestSilence);
  const { body } = await send("GET /events", {}, { signal: AbortSignal.any([signal, silence.signal]) });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", chunk; (chunk = await reader?.read()) && !chunk.done; ) {
    clearTimeout(timer);
    timer = setTimeout(() => silence.abort(), longestSilence);
    const events = (rest + chunk.value).split("\n\n");
    rest = events.pop() ?? "";
    for (const event of events) {
      const [, name, data] = /^event: (\w+)\ndata: (.*)/s.exec(event) ?? [];
      if (name) hear(name, JSON.parse(data));
    }
  }
}

/**
 * Follows runs until the signal, through any outage. It hears "ready", then "run" for each change, and "lost" for an outage.
 * @param {AbortSignal} signal
 * @param {(event: string, row?: Api.Row) => void} hear
 */
export async function follow(signal, hear) {
  while (!signal.aborted) {
    await listen(signal, hear).catch(() => {}); // whatever it was, the answer is to connect again
    if (!signal.aborted) hear("lost");
    await new Promise((resolve) => setTimeout(resolve, 2000));
  }
}
