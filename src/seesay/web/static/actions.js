// The browser's half of actions.py: an action needs a fresh press, on a view that has been shown.
import { ask, byId, complain } from "./common.js";
import { change, isChanging, show, showFiltered } from "./view.js";

const main = byId("main");
const DOUBLE_CLICK = 400; // milliseconds
const TYPING_PAUSE = 150;
const editor = () => document.querySelector("textarea:enabled");
const isUnsaved = () => Boolean(editor()) && editor().value !== editor().defaultValue;

/** Whether the view may be left or acted on now. If not, say why. */
function isReady(control) {
  const isInTheWay = isUnsaved() && control.form !== editor().form;
  if (isChanging()) complain("Nothing was done, since the page was still changing. Try again.");
  else complain(isInTheWay ? "Save or cancel your edit first." : "");
  return !isChanging() && !isInTheWay;
}

function act(form, button) {
  const [body, typed, isListed] = [new FormData(form, button), editor(), form.closest(".list")];
  const emptied = form.dataset.empties && byId(form.dataset.empties);
  const sought = emptied?.value;
  if (typed) typed.readOnly = true;
  change(async () => {
    const { ok, isOutdated } = await ask(form.getAttribute("action"), body);
    if (typed) typed.readOnly = false;
    if (ok && emptied && emptied.value === sought) emptied.value = "";
    if (ok || isOutdated) await show(ok ? button.dataset.then : location.search, { isAfterAction: true });
    const isScrolledPast = byId("view").getBoundingClientRect().top < 0;
    if (ok && isScrolledPast && !isListed) byId("view").scrollIntoView();
    main.dispatchEvent(new CustomEvent(ok ? "acted" : "refused", { detail: body }));
  });
}

main.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.method === "post" && isReady(event.submitter)) act(event.target, event.submitter);
});

main.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="?"]');
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    if (!isChanging() && isReady(link)) change(() => show(link.getAttribute("href")));
  } else if (event.detail && event.target.closest("button[data-then]")) {
    // The second half of a double click, or of a double tap, would land on the next view.
    if (event.detail > 1) event.preventDefault();
    main.classList.add("just-clicked");
    setTimeout(() => main.classList.remove("just-clicked"), DOUBLE_CLICK);
  }
});

// The view is outdated from the first letter of a search, not only once the request has gone.
let searches = 0;
main.addEventListener("input", ({ target }) => {
  if (target.form !== byId("filters")) return;
  // After a click on a choice, the arrow keys are for the rows.
  if (!target.matches(":focus-visible")) main.focus({ preventScroll: true });
  const search = ++searches;
  const isWanted = () => search === searches;
  const pause = new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE));
  complain("");
  change(async () => {
    await pause;
    if (isWanted()) await showFiltered({ isWanted });
  });
});

// Text that was meant for a box must never run as shortcuts. It ends with Enter, Esc or a click.
let isTypingAstray = false;
let heldKey = null;

function pauseShortcuts() {
  isTypingAstray = true;
  complain("The keys are paused, since that looked like typing with no box open. Press Esc to go on.");
}

function resumeShortcuts() {
  if (isTypingAstray) complain("");
  isTypingAstray = false;
}

function pressInBox(event) {
  const box = event.target;
  if (box.readOnly && event.key.length === 1) return pauseShortcuts();
  resumeShortcuts();
  // Out of a search box, so that the shortcuts work again.
  if (box.form === byId("filters") && event.key === "Enter") main.focus({ preventScroll: true });
}

function pressShortcut(event) {
  const target = document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}" i]`);
  const isLetter = /^\p{L}$/u.test(event.key);
  if (isLetter && editor()) return editor().focus();
  if (!target) return isLetter && pauseShortcuts();
  event.preventDefault();
  heldKey = event.key;
  if (target.matches("input")) {
    target.focus();
    target.select();
  } else if (target.matches("[data-opens]") && isChanging()) {
    pauseShortcuts();
  } else {
    target.click();
  }
}

document.addEventListener("pointerdown", resumeShortcuts);
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const isArrow = event.key.startsWith("Arrow");
  if (!event.repeat) heldKey = null;
  if (event.repeat && !isArrow && [heldKey, "Enter"].includes(event.key)) return event.preventDefault();
  if (event.target.matches("textarea, [type=search]")) return pressInBox(event);
  if (isArrow ? event.target.matches("input") : event.repeat) return;
  if (!isTypingAstray) return pressShortcut(event);
  if (event.key !== "Tab" && !/^F\d/.test(event.key)) event.preventDefault();
  if (event.key === "Escape") resumeShortcuts();
  if (event.key === "Enter") {
    resumeShortcuts();
    complain("What you typed was not saved, since no box was open.");
  }
});
window.addEventListener("beforeunload", (event) => isUnsaved() && event.preventDefault());
