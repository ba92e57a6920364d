import { useId, type ComponentProps, type ReactNode } from "react";

interface Labelled {
  label: string;
  hint?: ReactNode;
  value: string;
  onChange: (value: string) => void;
}

type Props<Tag extends "input" | "textarea" | "select"> = Labelled & Omit<ComponentProps<Tag>, keyof Labelled>;

interface FrameProps extends Pick<Labelled, "label" | "hint"> {
  required?: boolean;
  children: (ids: { id: string; "aria-describedby": string }) => ReactNode;
}

function Frame({ label, hint, required, children }: FrameProps) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id} data-required={required || undefined}>
        {label}
      </label>
      {children({ id, "aria-describedby": `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function TextInput({ label, hint, onChange, ...rest }: Props<"input">) {
  return (
    <Frame label={label} hint={hint} required={rest.required}>
      {(ids) => <input autoComplete="off" {...ids} {...rest} onChange={(event) => onChange(event.target.value)} />}
    </Frame>
  );
}

export function CodeInput({ label, hint, onChange, ...rest }: Props<"textarea">) {
  return (
    <Frame label={label} hint={hint} required={rest.required}>
      {(ids) => <textarea spellCheck={false} {...ids} {...rest} onChange={(event) => onChange(event.target.value)} />}
    </Frame>
  );
}

export type Option = string | [value: string, text: string];

export function Select({ label, hint, options, onChange, ...rest }: Props<"select"> & { options: Option[] }) {
  const pairs = options.map((option) => (typeof option === "string" ? [option, option] : option));
  // A link or a file may hold a value that is not on offer, and it should still show.
  if (!pairs.some(([value]) => value === rest.value)) pairs.push([rest.value, rest.value]);
  return (
    <Frame label={label} hint={hint} required={rest.required}>
      {(ids) => (
        <select {...ids} {...rest} onChange={(event) => onChange(event.target.value)}>
          {pairs.map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Frame>
  );
}
