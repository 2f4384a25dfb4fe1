// Talks to the server. Every request says who is asking, and carries the token.

const token = new URLSearchParams(location.search).get("token");
const SECONDS_TO_WAIT = 15;

sessionStorage.tab ??= crypto.randomUUID();
// Each tab keeps its own name once it has one, so two markers can share a browser.
sessionStorage.marker ??= localStorage.marker ?? "";

export class Failure extends Error {
  constructor(message, status = 0) {
    super(message);
    this.isConflict = status === 409;
    // Any other refusal would only be repeated.
    this.mayRetry = status === 0 || status >= 500;
  }
}

export function urlOf(path, values = {}) {
  const url = new URL(path, location.origin);
  const { tab, marker, only = "" } = sessionStorage;
  const anonymous = document.getElementById("anonymous").checked ? "yes" : "";
  for (const [name, value] of Object.entries({ ...values, token, tab, marker, only, anonymous })) {
    url.searchParams.set(name, value);
  }
  return url;
}

export function get(path, values) {
  return ask(urlOf(path, values), {});
}

export function post(path, body, values) {
  const headers = { "Content-Type": "application/json" };
  return ask(urlOf(path, values), { method: "POST", headers, body: JSON.stringify(body) });
}

async function ask(url, options) {
  let response, text;
  try {
    response = await fetch(url, { ...options, signal: AbortSignal.timeout(SECONDS_TO_WAIT * 1000) });
    text = await response.text();
  } catch {
    throw new Failure("The app does not answer. Is grader review still running?");
  }
  const isJson = response.headers.get("Content-Type") === "application/json";
  const reply = isJson ? JSON.parse(text) : { error: text || response.statusText };
  if (!response.ok) throw new Failure(reply.error, response.status);
  return reply;
}
