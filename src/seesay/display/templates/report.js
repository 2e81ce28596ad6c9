const form = document.getElementById("filters");
const cards = Array.from(document.querySelectorAll("#rows > .card"), (element) => ({
  element,
  kinds: element.dataset.kinds.split(" "),
  support: element.dataset.support === "" ? 1 : Number(element.dataset.support),
  words: Array.from(element.querySelectorAll(".caption, .reason, .where"), (p) => p.textContent)
    .join(" ")
    .toLowerCase(),
}));

function applyFilters() {
  const { kind, search, most, limit, heat } = form.elements;
  const sought = search.value.trim().toLowerCase();
  let shown = 0;
  for (const card of cards) {
    const matches =
      (!kind.value || card.kinds.includes(kind.value)) &&
      card.support <= most.value / 100 &&
      card.words.includes(sought);
    card.element.hidden = !matches;
    shown += matches;
  }
  limit.value = `${most.value}%`;
  document.body.classList.toggle("no-heat", !heat.checked);
  document.getElementById("nothing").hidden = shown > 0;
  document.getElementById("status").textContent =
    `Showing ${shown.toLocaleString("en")} of ${cards.length.toLocaleString("en")} listed rows.`;
}

form.addEventListener("input", applyFilters);
form.addEventListener("submit", (event) => event.preventDefault());
// A browser restores the filters' values on reload, without an input event.
window.addEventListener("pageshow", applyFilters);
