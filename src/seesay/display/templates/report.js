const form = document.getElementById("filters");
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const cards = Array.from(document.querySelectorAll("#rows > .card"), (element) => ({
  element,
  kinds: element.dataset.kinds.split(" "),
  support: element.dataset.support === "" ? 1 : Number(element.dataset.support),
  words: folded(
    Array.from(element.querySelectorAll(".caption, .reason, bdi"), (p) => p.textContent).join(" "),
  ),
}));

function applyFilters() {
  const { kind, search, most, limit, heat } = form.elements;
  const sought = folded(search.value).split(/\s+/);
  let shown = 0;
  for (const card of cards) {
    const matches =
      (!kind.value || card.kinds.includes(kind.value)) &&
      card.support <= most.value / 100 &&
      sought.every((word) => card.words.includes(word));
    card.element.hidden = !matches;
    shown += matches;
  }
  limit.value = `${most.value}%`;
  document.body.classList.toggle("no-heat", !heat.checked);
  document.getElementById("nothing").hidden = shown > 0;
  document.getElementById("status").textContent =
    `Showing ${shown.toLocaleString("en")} of ${cards.length.toLocaleString("en")} listed rows.`;
}

function pointAtServer() {
  const server = document.getElementById("server").value.trim();
  if (!/^https?:/.test(server) || !URL.canParse(server)) return;
  for (const link of document.querySelectorAll("a.review")) {
    link.href = new URL(link.pathname + link.search, server);
  }
}

document.getElementById("server").addEventListener("input", pointAtServer);
window.addEventListener("pageshow", pointAtServer);
form.addEventListener("input", applyFilters);
form.addEventListener("submit", (event) => event.preventDefault());
// A browser restores the filters' values on reload, without an input event.
window.addEventListener("pageshow", applyFilters);
