const TIMEOUT_MS = 15000;

/** `status` is 0 where no answer came. */
export class Refusal extends Error {
  constructor(status, body = {}) {
    const gone = status === 404 && "This context is no longer open to you. You may have been removed from the project.";
    super(
      (gone || body.detail) ?? (status ? `The server answered with error ${status}.` : "The server can't be reached."),
    );
    Object.assign(this, { status, body });
  }

  get isSignedOut() {
    return this.status === 401 || this.status === 403;
  }

  /** With no answer, or only a proxy's, the server may have done what was asked. */
  get isUncertain() {
    return this.status === 0 || this.status >= 500;
  }
}

export async function call(method, url, body, options = {}) {
  // Read each time, since signing in again in another tab changes it.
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
  // A page in place of an answer comes from a proxy or a hotel's network, and confirms nothing.
  if (!response.ok || (answer === undefined && response.status !== 204))
    throw new Refusal(response.ok ? 0 : response.status, answer);
  return answer;
}
