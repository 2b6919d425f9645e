// Talking to `ensemble-lab mark`, and what the browser keeps between visits.
// The page's scripts are joined into one module, in the order in which page.html names them.

const TAB = crypto.randomUUID();
const PREFIX = `ensemble-lab-mark-1:${document.documentElement.dataset.key}:`;
let patience = 20000; // in milliseconds; it grows if the server needs longer

/** The browser's storage for this assignment. If it is refused or full, the page does without. */
const kept = {
  get(name) {
    try {
      return JSON.parse(localStorage.getItem(PREFIX + name));
    } catch {
      return null;
    }
  },
  set(name, value) {
    try {
      if (value === null) localStorage.removeItem(PREFIX + name);
      else localStorage.setItem(PREFIX + name, JSON.stringify(value));
    } catch {
      /* The work is still on the page. */
    }
  },
  names() {
    try {
      return Object.keys(localStorage)
        .filter((key) => key.startsWith(PREFIX))
        .map((key) => key.slice(PREFIX.length));
    } catch {
      return [];
    }
  },
};

// A restart makes a new token. The first tab to be opened with it passes it on to the older ones.
const ownToken = new URLSearchParams(location.search).get("token");
kept.set("token", ownToken);

class Failure extends Error {
  constructor(status, words) {
    super(words.replace(/\.$/, ""));
    this.isConflict = status === 409;
    this.mayPass = status === 0 || status === 403 || status >= 500;
  }
}

async function ask(action, request, keepalive = false) {
  let response;
  try {
    response = await fetch(`api/${action}`, {
      method: "POST",
      headers: { Authorization: `token ${kept.get("token") ?? ownToken}` },
      body: JSON.stringify({ tab: TAB, ...request }),
      signal: AbortSignal.timeout(patience),
      keepalive,
    });
  } catch (error) {
    if (error.name === "TimeoutError") patience *= 2;
    throw new Failure(0, "ensemble-lab mark does not answer. If it has stopped, start it again");
  }
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  const unexplained = "ensemble-lab mark met an error, which its terminal shows";
  throw new Failure(reply ? response.status : 500, reply?.error ?? unexplained);
}
