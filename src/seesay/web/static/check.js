import { ask, byId, complain, latest, show } from "./common.js";

const verdicts = byId("verdicts");
let photo = null;

const check = latest(async () => {
  const sentence = byId("sentences").value.split("\n").filter((line) => line.trim());
  const asked = photo;
  byId("empty").hidden = Boolean(asked && sentence.length);
  const html = byId("empty").hidden && (await ask("/check/verdicts", verdicts, { photo, sentence }));
  if (html && asked === photo) {
    complain("");
    show(verdicts, html);
  } else {
    verdicts.replaceChildren();
  }
  byId("hint").hidden = !verdicts.querySelector(".word");
  light();
}, 250);

let choosing = Promise.resolve();
function choose(file) {
  if (!file) return;
  choosing = choosing.then(async () => {
    const upright = await ask("/check/photo", byId("drop"), { photo: file });
    if (!upright) return;
    complain("");
    photo = file;
    URL.revokeObjectURL(byId("photo").src);
    byId("photo").src = URL.createObjectURL(upright);
    byId("invitation").hidden = true;
    byId("picture").hidden = false;
    verdicts.replaceChildren();
    light();
    check();
    byId("sentences").focus({ preventScroll: true });
  });
}

function light(word) {
  word = word?.closest(".word") ?? verdicts.querySelector(".word:focus");
  byId("heat").hidden = !word;
  if (word) byId("heat").src = word.dataset.heat;
}

byId("sentences").addEventListener("input", check);
byId("file").addEventListener("change", (event) => {
  choose(event.target.files[0]);
  event.target.value = ""; // so that the same file can be chosen again
});
document.addEventListener("paste", (event) => {
  // Text copied from a word processor comes with a picture of itself.
  const isText = event.target.matches("textarea") && event.clipboardData.types.includes("text/rtf");
  if (isText || !event.clipboardData.files.length) return;
  event.preventDefault();
  choose(event.clipboardData.files[0]);
});
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("drop").classList.toggle("over", name === "dragover");
    if (name === "drop") choose(event.dataTransfer.files[0]);
  });
}
for (const name of ["pointerover", "focusin"]) {
  verdicts.addEventListener(name, (event) => light(event.target));
}
for (const name of ["pointerleave", "focusout"]) verdicts.addEventListener(name, () => light());
