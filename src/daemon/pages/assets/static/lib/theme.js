// Light or dark: the system's choice, until the reader makes another.

import { h } from "./dom.js";

const KEY = "weft-theme";
const root = document.documentElement;

// A browser that keeps no site data throws on any use of the storage.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function switchTheme() {
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : systemIsDark;
  root.dataset.theme = isDark ? "light" : "dark";
  withStorage((storage) => storage.setItem(KEY, root.dataset.theme));
}

root.dataset.theme = withStorage((storage) => storage.getItem(KEY)) ?? "";

export function themeButton() {
  const label = "Switch between light and dark";
  return h("button.theme", { "aria-label": label, title: label, onclick: switchTheme }, "◐");
}
