import { KEY, byId, request } from "./common.js";

const { key } = byId("sign-in").dataset;
const address = new URL(location);
const isWrong = address.searchParams.has("token") && !key;
address.searchParams.delete("token");
history.replaceState(null, "", address);
if (key) localStorage.setItem(KEY, key);

// A browser opens an address without the key, so the page is asked for again, with it.
const response = localStorage.getItem(KEY) && !isWrong && (await request(address));
if (!response || response.status === 401) {
  byId("sign-in").hidden = false;
  byId("token").focus();
} else if (response.headers.get("content-type")?.startsWith("text/html")) {
  const page = await response.text();
  document.open();
  document.write(page);
  document.close();
} else {
  document.body.textContent = await response.text();
}

document.querySelector("#sign-in")?.addEventListener("submit", (event) => {
  event.preventDefault();
  address.searchParams.set("token", byId("token").value.trim());
  location.replace(address);
});
