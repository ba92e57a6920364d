import { useState, type KeyboardEvent } from "react";

/** The props of an input whose text takes effect on Enter or on leaving it, and not at every key. */
export function useCommitted(value: string, commit: (text: string) => unknown) {
  const [typed, setTyped] = useState<string>();
  const onBlur = () => {
    // A refused text stays in the input, to be corrected.
    if (typed === undefined || typed === value || commit(typed) !== false) setTyped(undefined);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Enter" && event.target instanceof HTMLInputElement) onBlur();
    if (event.key === "Escape") setTyped(undefined);
  };
  return { value: typed ?? value, onChange: setTyped, onBlur, onKeyDown };
}
