// The daemon's calls, through the dashboard's server.

const TOKEN = "stg-token";

export class Locked extends Error {}

async function post(name, request, signal) {
  const response = await fetch(`/v1/${name}`, {
    method: "POST",
    headers: { authorization: `Bearer ${localStorage.getItem(TOKEN)}` },
    body: JSON.stringify(request),
    signal,
  }).catch((error) => {
    throw signal?.aborted ? error : new Error("The dashboard has stopped. Run “stg ui” again.");
  });
  if (response.status === 401) throw new Locked("Run “stg ui” for a new link.");
  if (response.status === 413) throw new Error("That is too long to store.");
  if (!response.ok) throw new Error((await response.json()).detail);
  return response;
}

/** Trades the link's code for a token. A browser that has entered before keeps its own. */
export async function enter() {
  const code = location.hash.slice(1);
  if (!code) return;
  history.replaceState(null, "", "/");
  const response = await fetch("/enter", { method: "POST", body: code });
  if (response.ok) localStorage.setItem(TOKEN, (await response.json()).token);
}

export async function call(name, request = {}) {
  return (await post(name, request)).json();
}

export async function* stream(name, request, signal) {
  const response = await post(name, request, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; !(part = await reader.read()).done;) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    for (const line of lines) {
      const message = JSON.parse(line);
      if (message.detail) throw new Error(message.detail);
      yield message;
    }
  }
}

export async function memoriesWithIds(ids) {
  if (!ids.length) return []; // An empty filter would match everything.
  return (await call("ListMemories", { filter: { ids }, pageSize: ids.length })).memories;
}
