const TIMEOUT_MS = 15000;
const GONE =
  "This context is no longer open to you. Its project may have been deleted, or you may have been removed from it.";

/** A failed request. `status` is 0 if no answer came. */
export class Refusal extends Error {
  constructor(status, body = {}) {
    const gone = status === 404 && GONE;
    super(
      (gone || body.detail) ?? (status ? `The server answered with error ${status}.` : "The server can't be reached."),
    );
    Object.assign(this, { status, body });
  }

  get isSignedOut() {
    return this.status === 401 || this.status === 403;
  }

  /** True if no answer came, or only a proxy's, so that the server may have carried out the request. */
  get isUncertain() {
    return this.status === 0 || this.status >= 500;
  }
}

export async function call(method, url, body, options = {}) {
  // Read the token each time, since signing in again in another tab changes it.
  const token = document.cookie.match(/(?:^|; )rubricator_csrf=([^;]*)/)?.[1] ?? "";
  let response;
  let answer;
  try {
    response = await fetch(url, {
      method,
      headers: { "Content-Type": "application/json", "X-CSRFToken": token },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
      ...options,
    });
    answer = response.headers.get("Content-Type")?.includes("json") ? await response.json() : undefined;
  } catch {
    throw new Refusal(0);
  }
  // A reply that isn't JSON comes from a proxy or a captive portal, so it counts as a failure.
  if (!response.ok || (answer === undefined && response.status !== 204))
    throw new Refusal(response.ok ? 0 : response.status, answer);
  return answer;
}
