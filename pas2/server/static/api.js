// The HTTP API. EventSource cannot send a token, so streams are read with fetch.

import { token } from "./access.js";

const RETRY_MS = 1000;

/** `status` is 0 when no answer came. `code` is the API's own. */
export class ApiError extends Error {
  constructor(status, message, code = null) {
    super(message);
    Object.assign(this, { status, code });
  }

  /** Whether the server, Redis or the database is away, so that trying again may help. */
  get isTemporary() {
    return this.status === 0 || this.status >= 502;
  }
}

const unreachable = () => new ApiError(0, "The server cannot be reached.");

/** Rejects with an ApiError, or with the reason of `signal` once that is aborted. */
export async function call(method, path, { body, headers = {}, signal } = {}) {
  const sent = token();
  if (/[^ -~]/.test(sent)) throw new ApiError(401, "That is not a token.");
  if (sent) headers.Authorization = `Bearer ${sent}`;
  if (body) headers["Content-Type"] = "application/json";
  const response = await fetch(path, { method, headers, signal, body: JSON.stringify(body) })
    .catch(() => null);
  const failure = response?.ok === false && await response.json().catch(() => null);
  signal?.throwIfAborted();
  if (!response) throw unreachable();
  if (!response.ok) {
    const { message = `The server answered with status ${response.status}.`, code } = failure?.error ?? {};
    throw new ApiError(response.status, message, code);
  }
  return response;
}

export async function json(method, path, options = {}) {
  const reply = await (await call(method, path, options)).json().catch(() => null);
  options.signal?.throwIfAborted();
  if (reply === null) throw unreachable();
  return reply;
}

export const get = (path, signal) => json("GET", path, { signal });

export async function pause(milliseconds, signal) {
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  signal.throwIfAborted();
}

/** Repeats `action` for as long as it fails for a temporary reason, and tells `onTrouble` why. */
export async function retrying(action, onTrouble, signal) {
  for (; ; await pause(RETRY_MS, signal)) {
    try {
      return await action();
    } catch (error) {
      if (!error.isTemporary) throw error;
      onTrouble(error);
    }
  }
}

export const hasEnded = (check) => !["queued", "running"].includes(check.status);

/** Reports each event of a check once, through lost connections, and returns the ended check. */
export function follow(id, onEvent, onTrouble, signal) {
  let last = 0;
  return retrying(async () => {
    const headers = { "Last-Event-ID": String(last) };
    for await (const event of events(await call("GET", `v1/checks/${id}/events`, { headers, signal }))) {
      signal.throwIfAborted();
      last = event.id;
      onEvent(event);
    }
    const check = await get(`v1/checks/${id}`, signal);
    if (!hasEnded(check)) throw new ApiError(0, "The connection was lost.");
    return check;
  }, onTrouble, signal);
}

async function* events(response) {
  if (response.status === 204) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const { done, value } = await reader.read().catch(() => ({ done: true }));
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    for (const line of lines) {
      if (line.startsWith("data: ")) yield JSON.parse(line.slice("data: ".length));
    }
  }
}
