// A page whose state lies in its address. Showing another state swaps the `data-swap` regions.
import { announce, ask, byId, complain, parse, request } from "./common.js";

const main = byId("main");
const photos = new Map();
let queue = Promise.resolve();
let unsettled = 0;

/** Whether what is on show is about to be replaced. */
export const isChanging = () => unsettled > 0;

/** Run `work` after all that came before it. */
export function change(work) {
  main.ariaBusy = String(++unsettled > 0);
  queue = queue.then(work).catch(reportError);
  queue = queue.then(() => (main.ariaBusy = String(--unsettled > 0)));
}

function fetchPhoto(address) {
  if (!photos.has(address)) {
    const blob = request(address).then((response) => response.ok && response.blob());
    photos.set(address, blob.catch(() => void photos.delete(address)));
    if (photos.size > 200) photos.delete(photos.keys().next().value);
  }
  return photos.get(address);
}

/** A plain `src` could not carry the key. Resolves once those that an action is about are there. */
function loadPhotos(root) {
  const needed = [...root.querySelectorAll("img[data-src]")].map((image) => {
    const loading = fetchPhoto(image.dataset.src).then((blob) => {
      if (!blob) return image.replaceWith("(the photo cannot be shown)");
      image.onload = () => URL.revokeObjectURL(image.src);
      image.src = URL.createObjectURL(blob);
    });
    return image.closest(".list") ? null : loading;
  });
  return Promise.all(needed);
}

/** Put a page's regions in place, each whole and with its photos. Keep the keyboard's focus. */
export async function swap(page, mayKeepFocus = true) {
  await loadPhotos(page);
  const focused = document.activeElement;
  const home = focused.closest("[data-swap]");
  const regions = [...page.querySelectorAll("[data-swap]")];
  announce(regions.filter((region) => region.textContent !== byId(region.id).textContent));
  for (const region of regions) byId(region.id).replaceChildren(...region.childNodes);
  if (!focused.isConnected) {
    const again = mayKeepFocus && focused.id && byId(focused.id);
    (again && !again.disabled ? again : home).focus({ preventScroll: true });
  }
}

/** Call this within `change`. After an action, the button that was pressed means something else. */
export async function show(query, { isAfterAction = false, isWanted = () => true } = {}) {
  const { ok, content } = await ask(location.pathname + query);
  if (!ok || !isWanted()) return false;
  const page = parse(content);
  await swap(page, !isAfterAction);
  if (page.getElementById("alert").textContent) complain(page.getElementById("alert").textContent);
  history.replaceState(null, "", location.pathname + byId("state").dataset.address);
  main.dispatchEvent(new Event("shown"));
  return true;
}

/** Call this within `change`: show what the filters now ask for. */
export function showFiltered(options) {
  return show(`?${new URLSearchParams(new FormData(byId("filters")))}`, options);
}

change(() => loadPhotos(document));
