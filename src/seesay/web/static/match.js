import { ask, byId, complain, latest, onAction, show } from "./common.js";

const question = byId("question");
let answers = 0;

const refit = latest(async () => {
  const html = await ask("/match/refit", byId("progress"), { now: true });
  if (html) show(byId("progress"), html);
});

async function offer(start = 0) {
  const before = answers;
  const query = new URLSearchParams({ search: byId("search").value, start });
  const html = await ask(`/match/question?${query}`, question);
  if (html && before === answers) show(question, html);
}

onAction(question, async ({ dataset: { action, right = "", start } }) => {
  if (action === "more") return offer(start);
  answers += 1;
  const left = byId("asked")?.dataset.left ?? "";
  const html = await ask(`/match/${action}`, question, { left, right });
  if (!html) return;
  complain("");
  byId("search").value = "";
  show(question, html);
  refit();
});
byId("search").addEventListener("input", latest(offer, 150));
byId("search").addEventListener("keydown", (event) => {
  if (event.key === "Enter") question.focus(); // out of the box, so that digits choose a partner
});
refit();
