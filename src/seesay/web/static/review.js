import { ask, byId, complain, onAction, show } from "./common.js";

const region = byId("row");
const state = () => byId("state").dataset;
const count = (number) => Number(number).toLocaleString("en");

function showThreshold() {
  const percent = Number(byId("threshold").value);
  const kept = state().kept.split(" ")[percent];
  byId("kept").textContent = `${percent}% keeps ${count(kept)} of ${count(state().rows)} rows`;
  byId("option").textContent = percent ? ` --min-supported ${percent / 100}` : "";
}

async function load(address, fields) {
  const html = await ask(address, region, fields);
  if (!html) return;
  complain("");
  show(region, html);
  history.replaceState(null, "", `?at=${state().at}`);
  showThreshold();
}

function decide(choice, caption = "") {
  return load("/review/decide", { row: state().row, digest: state().digest, choice, caption });
}

onAction(region, ({ dataset: { action } }) => {
  const step = { previous: -1, next: 1 }[action];
  if (step) return load(`/review/row?at=${Number(state().at) + step}`);
  if (action === "undo") return load("/review/undo", { last: true });
  if (action !== "edit") return decide(action);
  const { caption } = byId("editor").elements;
  byId("editor").hidden = false;
  caption.focus();
  caption.setSelectionRange(caption.value.length, caption.value.length);
});
region.addEventListener("submit", (event) => {
  event.preventDefault();
  if (region.ariaBusy !== "true") decide("edit", event.target.elements.caption.value);
});
region.addEventListener("reset", () => {
  byId("editor").hidden = true;
  byId("edit").focus();
});
region.addEventListener("keydown", (event) => {
  if (!event.target.matches("textarea") || event.isComposing) return;
  if (event.key === "Escape") byId("editor").reset();
  if (event.key === "Enter" && !event.shiftKey) {
    event.preventDefault();
    byId("editor").requestSubmit();
  }
});
byId("threshold").addEventListener("input", showThreshold);
// A browser restores the slider's value on reload, without an input event.
window.addEventListener("pageshow", showThreshold);
showThreshold();
