import { byId, complain } from "./common.js";

byId("dismiss").addEventListener("click", () => complain(""));

// Whatever stays at the top of the window must not cover what the keyboard moves to.
const cover = document.querySelector(".stays");
const measure = () => document.documentElement.style.setProperty("--covered", `${cover.offsetHeight}px`);
if (cover) new ResizeObserver(measure).observe(cover);
