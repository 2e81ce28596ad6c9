import "./actions.js";
import { ask, byId, latest, parse } from "./common.js";
import { swap } from "./view.js";

// A fit takes a while, and answering goes on meanwhile.
const refit = latest(async () => {
  byId("standing").ariaBusy = "true";
  const { ok, content } = await ask("/match/refit", new FormData());
  if (ok) await swap(parse(content));
  byId("standing").ariaBusy = "false";
});

for (const name of ["acted", "refused"]) byId("main").addEventListener(name, refit);
refit();
