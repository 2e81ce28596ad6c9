import { announce, ask, byId, complain, latest, parse } from "./common.js";

const verdicts = byId("verdicts");
// Each has its `file`, the `picture` to show, and a card for each sentence that it was asked about.
let photo = null;
let otherPhoto = null;

const sentences = () => [...new Set(byId("sentences").value.split("\n"))].filter((s) => s.trim());

function formOf(file, texts = []) {
  const form = new FormData();
  form.append("photo", file);
  for (const text of texts) form.append("sentence", text);
  return form;
}

function waitingCard(sentence) {
  const card = byId("waiting").content.firstElementChild.cloneNode(true);
  card.querySelector(".sentence").textContent = sentence;
  return card;
}

/** A verdict shows only beside the very photo and sentence that it is about. */
function showCards() {
  const wanted = photo ? sentences() : [];
  if (photo) photo.cards = new Map(wanted.map((s) => [s, photo.cards.get(s) ?? waitingCard(s)]));
  const cards = wanted.map((sentence) => photo.cards.get(sentence));
  const focused = [...verdicts.children].findIndex((card) => card.contains(document.activeElement));
  for (const card of [...verdicts.children]) if (!cards.includes(card)) card.remove();
  cards.forEach((card, n) => {
    if (verdicts.children[n] !== card) verdicts.insertBefore(card, verdicts.children[n] ?? null);
  });
  if (cards[focused] && !verdicts.contains(document.activeElement)) {
    (cards[focused].querySelector(".word") ?? cards[focused]).focus();
  }
  byId("empty").hidden = cards.length > 0;
  byId("hint").hidden = !verdicts.querySelector(".word");
  light();
}

const check = latest(async () => {
  const asked = photo;
  const waiting = [...(asked?.cards ?? [])].filter(([, card]) => card.matches(".waiting"));
  const texts = waiting.map(([sentence]) => sentence);
  if (!texts.length) return;
  for (const [, card] of waiting) card.ariaBusy = "true";
  const { ok, content } = await ask("/check/verdicts", formOf(asked.file, texts));
  for (const [, card] of waiting) card.ariaBusy = "false";
  if (!ok) return;
  const cards = [...parse(content).querySelectorAll(".verdict")];
  texts.forEach((sentence, n) => asked.cards.set(sentence, cards[n]));
  showCards();
  announce(cards.filter((card) => card.isConnected));
}, 300);

function usePhoto(chosen) {
  [photo, otherPhoto] = [chosen, photo];
  URL.revokeObjectURL(byId("photo").src);
  byId("photo").src = URL.createObjectURL(photo.picture);
  byId("photo-name").textContent = photo.file.name;
  byId("back").title = otherPhoto?.file.name ?? "";
  byId("back").hidden = !otherPhoto;
  byId("invitation").hidden = true;
  byId("picture").hidden = byId("photo-bar").hidden = false;
  showCards();
  check();
}

async function take(chosen) {
  const most = Number(byId("file").dataset.mostBytes);
  if (chosen.size > most) return complain(`${chosen.name} is over the limit of ${most >> 20} MiB.`);
  // A browser refuses to read a file again once it has been moved or saved.
  const bytes = await chosen.arrayBuffer().catch(() => complain(`${chosen.name} cannot be read.`));
  if (!bytes) return;
  const file = new File([bytes], chosen.name);
  const { ok, content } = await ask("/check/photo", formOf(file), "blob");
  if (!ok) return;
  usePhoto({ file, picture: content, cards: new Map() });
  byId("sentences").focus();
}

let choosing = Promise.resolve();
function choose(file) {
  if (!file) return;
  choosing = choosing.then(async () => {
    complain("");
    byId("drop").ariaBusy = "true";
    await take(file).catch(reportError);
    byId("drop").ariaBusy = "false";
  });
}

function light(word) {
  word = word?.closest(".word") ?? verdicts.querySelector(".word:focus");
  byId("heat").hidden = !word;
  if (word) byId("heat").src = word.dataset.heat;
}

byId("sentences").addEventListener("input", () => {
  complain("");
  showCards();
  check();
});
byId("file").addEventListener("change", (event) => {
  choose(event.target.files[0]);
  event.target.value = ""; // so that the same file can be chosen again
});
byId("change").addEventListener("click", () => byId("file").click());
byId("back").addEventListener("click", () => usePhoto(otherPhoto));
document.addEventListener("paste", (event) => {
  // Copied text often comes with a picture of itself, and a copied file with its name.
  const [file] = event.clipboardData.files;
  const text = event.clipboardData.getData("text/plain").trim();
  const isName = file && (text.includes(file.name) || /^(https?|file):\S+$/.test(text));
  if (!file || (text && !isName)) return byId("sentences").focus();
  event.preventDefault();
  choose(file);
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
