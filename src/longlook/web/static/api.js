// Talking to the server. Every failure becomes an Error whose message a person can act on.

const GONE = "The server cannot be reached. Start it again with “longlook serve”.";

export const address = (path, query = {}) => `api/${path}?${new URLSearchParams(query)}`;

async function connected(work, signal) {
  try {
    return await work;
  } catch (error) {
    throw signal?.aborted ? error : new Error(GONE);
  }
}

export async function request(url, options = {}) {
  const response = await connected(fetch(url, options), options.signal);
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(detail ?? `The server failed (${response.status}). Its terminal says why.`);
}

export const get = async (path, query, signal) => (await request(address(path, query), { signal })).json();

/** Has the server make a file, which it keeps, so that fetching it later is instant. */
export const prepare = (url, signal) => request(url, { headers: { Range: "bytes=0-0" }, signal });

export const post = (path, body, signal) =>
  request(`api/${path}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal,
  });

/** Calls `listener` with each event of a long job, and returns its result. Aborting stops the job. */
export async function follow(path, body, listener, signal) {
  const reader = (await post(path, body, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ;) {
    const { value, done } = await connected(reader.read(), signal);
    if (done) throw new Error(GONE);
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    for (const line of lines.filter((line) => line.startsWith("data: "))) {
      const event = JSON.parse(line.slice("data: ".length));
      if (event.kind === "error") throw new Error(event.detail);
      if (event.kind === "result") return event.result;
      listener(event);
    }
  }
}
