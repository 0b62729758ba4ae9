// The HTTP API. EventSource cannot send a token, so streams are read with fetch.

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  /** Whether the server or Redis is away, so that trying again may help. */
  get passing() {
    return this.status === 0 || this.status >= 502;
  }
}

export class Api {
  token = "";

  async call(method, path, { body, headers = {} } = {}) {
    if (/[^ -~]/.test(this.token)) throw new ApiError(401, "That is not a token.");
    if (this.token) headers.Authorization = `Bearer ${this.token}`;
    if (body) headers["Content-Type"] = "application/json";
    const response = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch(() => {
      throw new ApiError(0, "The server cannot be reached.");
    });
    if (response.ok) return response;
    const failure = await response.json().catch(() => null);
    throw new ApiError(response.status, failure?.error?.message ?? `HTTP ${response.status}`);
  }

  async json(method, path, body) {
    return (await this.call(method, path, { body })).json();
  }

  /** Report each event of a check once, through lost connections, and return the ended check. */
  async follow(id, onEvent, onTrouble) {
    for (let last = 0; ; await new Promise((resolve) => setTimeout(resolve, 1000))) {
      try {
        const headers = { "Last-Event-ID": String(last) };
        for await (const event of events(await this.call("GET", `v1/checks/${id}/events`, { headers }))) {
          last = event.id;
          onEvent(event);
        }
        const check = await this.json("GET", `v1/checks/${id}`);
        if (!["queued", "running"].includes(check.status)) return check;
      } catch (error) {
        if (!error.passing) throw error;
        onTrouble(error);
      }
    }
  }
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
