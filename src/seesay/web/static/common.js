export const byId = (id) => document.getElementById(id);
export const KEY = "seesay-key"; // see sign_in.py

/** A message stays until the user's next move, whatever answers arrive meanwhile. */
export function complain(message) {
  byId("alert").textContent = message;
  byId("alerts").hidden = !message;
}

export function request(address, body) {
  const key = navigator.cookieEnabled && localStorage.getItem(KEY); // blocking cookies blocks this
  return fetch(address, { method: body ? "POST" : "GET", body, headers: key ? { [KEY]: key } : {} });
}

/** GET, or with a `body` POST. Gives the answer's `content`, or shows why there is none. */
export async function ask(address, body, form = "text") {
  try {
    const response = await request(address, body);
    if (response.ok) return { ok: true, content: await response[form]() };
    const refusal = await response.json().catch(() => ({ detail: response.statusText }));
    complain(`That did not work: ${refusal.detail}.`);
    return { isOutdated: response.status === 409 };
  } catch {
    complain("The server does not answer. Is seesay serve still running?");
    return {};
  }
}

/** The server's HTML, in which users' text is escaped. */
export const parse = (html) => new DOMParser().parseFromString(html, "text/html");

/** For screen readers: the parts of these elements that are marked to be said. */
export function announce(elements) {
  const parts = elements.flatMap((element) => [...element.querySelectorAll("[data-say]")]);
  if (parts.length) byId("said").textContent = parts.map((part) => part.textContent).join(". ");
}

/** A function that runs `work` for the latest call, never twice at once, after typing pauses. */
export function latest(work, pause = 0) {
  let timer;
  let running = Promise.resolve();
  let calls = 0;
  return () => {
    const call = ++calls;
    clearTimeout(timer);
    timer = setTimeout(() => {
      running = running.then(() => call === calls && work()).catch(reportError);
    }, pause);
  };
}
