import { useId, useState, type ChangeEvent, type KeyboardEvent } from "react";
import { classes, sentence } from "../../lib/format";

export interface EntryProps {
  label: string;
  /** Leaves the label to screen readers, where the place of the box says what it is. */
  bare?: boolean;
  value: string;
  commit: (text: string) => Promise<unknown>;
  hint?: string;
  fault?: string;
  placeholder?: string;
  /** Sets the text in the font of code. */
  code?: boolean;
  suggestions?: string[];
}

/** A box whose text takes effect on Enter or on leaving it. A refused text stays, under the reason. */
export function Entry({ label, bare, value, commit, hint, fault, placeholder, code, suggestions }: EntryProps) {
  const id = useId();
  const [typed, setTyped] = useState<{ text: string; sent?: boolean; refusal?: string }>();
  // A flow may have thousands of ids to suggest.
  const [visited, setVisited] = useState(false);
  const text = typed?.text ?? value;
  const error = typed?.refusal ?? fault;

  function submit(wanted: string) {
    const sent = { text: wanted, sent: true };
    const settle = (next?: typeof typed) => setTyped((now) => (now === sent ? next : now));
    setTyped(sent);
    commit(wanted).then(
      () => settle(),
      (refusal: unknown) => settle({ text: wanted, refusal: (refusal as Error).message }),
    );
  }

  function send() {
    if (!typed || typed.sent) return;
    if (text === value) setTyped(undefined);
    else submit(text);
  }

  function onChange({ target, nativeEvent }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) {
    // Browsers tell a picked suggestion from typing by the type of input, or by giving none.
    const { inputType = "insertReplacementText" } = nativeEvent as Partial<InputEvent>;
    if (suggestions && inputType === "insertReplacementText") submit(target.value);
    else setTyped({ text: target.value });
  }

  function onKeyDown(event: KeyboardEvent<HTMLElement>) {
    const isUndo = (event.ctrlKey || event.metaKey) && /^[zy]$/i.test(event.key);
    if (event.key === "Enter" && !event.shiftKey && !event.nativeEvent.isComposing && !text.includes("\n")) {
      event.preventDefault();
      send();
    } else if (event.key === "Escape" && typed && !typed.sent) setTyped(undefined);
    else if (event.key === "Escape") event.currentTarget.blur();
    else if ((event.ctrlKey || event.metaKey) && event.key === "s") send();
    // While there is typing to undo, the keys are the box's and not the designer's.
    else if (isUndo && typed) event.stopPropagation();
  }

  const box = {
    id,
    value: text,
    placeholder,
    className: classes("box", code && "mono"),
    spellCheck: false,
    "aria-label": bare ? label : undefined,
    "aria-invalid": Boolean(error),
    "aria-describedby": `${id}-note`,
    onChange,
    onBlur: send,
    onKeyDown,
  };
  const note = error ? sentence(error) : hint;
  return (
    <div className="field">
      {!bare && <label htmlFor={id}>{label}</label>}
      {suggestions && !value.includes("\n") ? (
        <>
          <input {...box} list={`${id}-list`} autoComplete="off" onFocus={() => setVisited(true)} />
          <datalist id={`${id}-list`}>
            {visited && suggestions.map((suggestion) => <option key={suggestion} value={suggestion} />)}
          </datalist>
        </>
      ) : (
        <textarea {...box} rows={text.split("\n").length} />
      )}
      {note && (
        <small id={`${id}-note`} className={error && "fault"}>
          {note}
        </small>
      )}
    </div>
  );
}
