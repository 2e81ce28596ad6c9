export const byId = (id) => document.getElementById(id);

export function complain(message) {
  byId("alert").textContent = message;
  byId("alert").hidden = !message;
}

/** GET, or with `fields` POST. Marks `region` as busy; shows any refusal and then returns null. */
export async function ask(address, region, fields) {
  const body = fields && new FormData();
  for (const [name, values] of Object.entries(fields ?? {})) {
    for (const value of [values].flat()) body.append(name, value);
  }
  region.ariaBusy = "true";
  try {
    const response = await fetch(address, { method: fields ? "POST" : "GET", body });
    const isPicture = response.headers.get("content-type") === "image/jpeg";
    if (response.ok) return await (isPicture ? response.blob() : response.text());
    const refusal = await response.json().catch(() => ({ detail: response.statusText }));
    complain(`That did not work: ${refusal.detail}`);
  } catch {
    complain("The server does not answer. Is seesay serve still running?");
  } finally {
    region.ariaBusy = "false";
  }
  return null;
}

/** Put the server's HTML, in which users' text is escaped, in place. Keep the keyboard's focus. */
export function show(region, html) {
  const focused = region.contains(document.activeElement) && document.activeElement;
  region.innerHTML = html;
  if (focused) {
    const again = byId(focused.id);
    (again && !again.disabled ? again : region).focus({ preventScroll: true });
  }
  const spoken = Array.from(region.querySelectorAll("[data-say]"), (part) => part.textContent);
  if (spoken.length) byId("said").textContent = spoken.join(". ");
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

/** Call `act` with each button pressed in `region`, by pointer or by its `aria-keyshortcuts`. */
export function onAction(region, act) {
  region.addEventListener("click", (event) => {
    const button = event.target.closest("[data-action]");
    // While a row is being replaced, a second press would decide about one not yet seen.
    if (button && region.ariaBusy !== "true") act(button);
  });
  document.addEventListener("keydown", (event) => {
    const isArrow = event.key.startsWith("Arrow");
    const isTyping = event.target.matches("textarea, input:not([type=range])");
    if (isTyping || (isArrow ? event.target.matches("input") : event.repeat)) return;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const target = document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}" i]`);
    if (!target) return;
    event.preventDefault();
    if (target.matches("input")) target.focus();
    else target.click();
  });
}
