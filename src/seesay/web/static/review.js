import "./actions.js";
import { byId, complain } from "./common.js";
import { isChanging } from "./view.js";

const main = byId("main");
const count = (number) => Number(number).toLocaleString("en");

function showThreshold() {
  const { kept, rows } = byId("state").dataset;
  const percent = Number(byId("threshold").value);
  byId("kept").textContent = `${percent}% keeps ${count(kept.split(" ")[percent])} of ${count(rows)} rows`;
  byId("option").textContent = percent ? ` --min-supported ${percent / 100}` : "";
}

/** While it is open its text goes with the form, so Keep keeps what has been typed. */
function setEditor(isOpen) {
  const caption = byId("caption");
  byId("editor").hidden = caption.disabled = !isOpen;
  byId("filter-fields").disabled = isOpen;
  (isOpen ? caption : byId("view")).focus();
  if (isOpen) caption.setSelectionRange(caption.value.length, caption.value.length);
}

main.addEventListener("click", (event) => {
  if (!event.target.closest("#edit") || isChanging()) return;
  complain("");
  setEditor(true);
});
main.addEventListener("reset", () => setEditor(false));
main.addEventListener("keydown", (event) => {
  if (!event.target.matches("textarea") || event.isComposing || event.repeat) return;
  if (event.key === "Escape") event.target.form.reset();
  if (event.key === "Enter" && !event.shiftKey) {
    event.preventDefault();
    byId("save").click();
  }
});
main.addEventListener("refused", ({ detail: sent }) => {
  if (!sent.has("caption")) return;
  if (sent.get("row") === byId("caption")?.form.elements.row.value) {
    byId("caption").value = sent.get("caption");
    setEditor(true);
  } else {
    complain(`${byId("alert").textContent} You had typed: ${sent.get("caption")}`);
  }
});
main.addEventListener("shown", () => {
  byId("filter-fields").disabled = false;
  showThreshold();
});
byId("threshold").addEventListener("input", showThreshold);
showThreshold();
