import { useEffect, useRef, type KeyboardEvent } from "react";

/** Where the keyboard enters the panel beside a graph: the first box of a form, the text, or the first button. */
const entrance = ".inspector .box, .side .cm-content, .panel button";

/** Takes the keyboard from the selected node to its panel, and back to the graph when what had the focus is gone. */
export function useFocusTrail(selected: string) {
  const ref = useRef<HTMLDivElement>(null);
  const last = useRef(selected);

  useEffect(() => {
    const [frame, before] = [ref.current, last.current];
    last.current = selected;
    if (selected === before) return;
    // Cards come and go a moment after the selection changes.
    requestAnimationFrame(() => {
      if (document.activeElement !== document.body) return;
      const card = frame?.querySelector<HTMLElement>(`[data-id="${CSS.escape(selected || before)}"]`);
      (card ?? frame)?.focus({ preventScroll: true });
    });
  }, [selected]);

  function onKeyDown(event: KeyboardEvent) {
    const target = event.target as HTMLElement;
    const isOnSelected = selected && (target === ref.current || target.dataset.id === selected);
    if (event.key !== "Enter" || !isOnSelected) return;
    event.preventDefault();
    document.querySelector<HTMLElement>(entrance)?.focus();
  }

  return { ref, tabIndex: -1, onKeyDown };
}
