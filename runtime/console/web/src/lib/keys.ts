import { useEffect, useEffectEvent } from "react";

/** Calls `handle` for key presses, named like "g", "mod+k" or "mod+shift+z". An open dialog keeps its keys. */
export function useKeys(handle: (key: string, event: KeyboardEvent) => void) {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (event.altKey || event.defaultPrevented || document.querySelector("dialog[open]")) return;
    if (event.metaKey || event.ctrlKey) {
      handle(`mod+${event.shiftKey ? "shift+" : ""}${event.key.toLowerCase()}`, event);
    } else if (!(event.target as Element).closest("input, textarea, select, [contenteditable]")) {
      handle(event.key, event);
    }
  });
  useEffect(() => {
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}
