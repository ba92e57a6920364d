import { createStore } from "./store";

const key = "braid.theme";
const system = matchMedia("(prefers-color-scheme: dark)");
const theme = createStore("light");

function apply() {
  const name = localStorage.getItem(key) ?? (system.matches ? "dark" : "light");
  document.documentElement.dataset.theme = name;
  theme.set(name);
}

apply();
system.addEventListener("change", apply);

export const useTheme = theme.useValue;

/** Switches to the other theme. Coming back to the system's own follows the system again. */
export function toggleTheme() {
  const dark = theme.get() === "light";
  if (dark === system.matches) localStorage.removeItem(key);
  else localStorage.setItem(key, dark ? "dark" : "light");
  apply();
}
