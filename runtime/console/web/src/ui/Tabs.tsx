import type { KeyboardEvent } from "react";

interface Props {
  label: string;
  tabs: Record<string, string>;
  value: string;
  onChange: (value: string) => void;
}

export function Tabs({ label, tabs, value, onChange }: Props) {
  const step = (event: KeyboardEvent<HTMLElement>) => {
    const { nextElementSibling: next, previousElementSibling: previous } = event.currentTarget;
    const target = event.key === "ArrowRight" ? next : event.key === "ArrowLeft" ? previous : null;
    if (target instanceof HTMLElement) {
      target.focus();
      target.click();
    }
  };
  return (
    <div className="tabs" role="tablist" aria-label={label}>
      {Object.entries(tabs).map(([id, text]) => (
        <button
          key={id}
          type="button"
          role="tab"
          aria-selected={id === value}
          tabIndex={id === value ? 0 : -1}
          onClick={() => onChange(id)}
          onKeyDown={step}
        >
          {text}
        </button>
      ))}
    </div>
  );
}
