import { Plus, X } from "lucide-react";
import { useRef } from "react";
import { count } from "../../lib/format";
import { Button, IconButton } from "../../ui/Button";
import { toast } from "../../ui/Toasts";
import { freeID } from "../source/nodes";
import { entriesOf, get, isAbsent, itemsOf, keysOf, plain, type Path, type Value } from "../source/tree";
import { Entry } from "./Entry";
import { useFault, type Scope } from "./scope";
import { display, interpret } from "./typed";

const mostRows = 40;

interface Props {
  scope: Scope;
  path: Path;
  label: string;
  hint?: string;
  placeholder?: string;
  /** What an empty value can be made into. */
  shape?: "mapping" | "list";
}

/** Edits a value of any type: a scalar in one box, and a mapping or a list member by member. */
export function ValueField(props: Props) {
  return (
    <div className="field" role="group" aria-label={props.label}>
      <span className="label">{props.label}</span>
      <Tree {...props} outermost />
      {props.hint && <small>{props.hint}</small>}
    </div>
  );
}

function Tree({ scope, path, label, placeholder, shape, outermost }: Props & { outermost?: boolean }) {
  const value = get(scope.value, ...path);
  const fault = useFault(value?.kind === "scalar" ? value : undefined);
  const { frame, focusLast } = useNewRow();
  const kind = value && value.kind !== "scalar" ? value.kind : isAbsent(value) ? shape : undefined;
  const steps: Path = kind === "mapping" ? keysOf(value) : itemsOf(value).map((_, i) => i);

  async function commit(text: string) {
    await scope.set(path, text === "" && outermost ? undefined : await interpret(text));
  }
  const add = () => {
    const step = kind === "mapping" ? freeID("key", new Set(keysOf(value))) : steps.length;
    scope.set([...path, step], plain("null")).then(focusLast, toast);
  };
  const remove = (step: string | number) =>
    // An emptied value inside another is data, and stays.
    (outermost ? scope.set([...path, step]) : scope.within(...path).set([step])).catch(toast);

  const adder = kind && (
    <Button tone="quiet" icon={Plus} className="adder" aria-label={`Add to ${label}`} onClick={add}>
      {kind === "mapping" ? "Key" : "Item"}
    </Button>
  );
  if (!value || value.kind === "scalar") {
    return (
      <div ref={frame} className="lone">
        <Entry bare code {...{ label, fault, commit }} placeholder={placeholder} value={display(value)} />
        {adder}
      </div>
    );
  }
  return (
    <div ref={frame} className="members">
      {steps.slice(0, mostRows).map((step, i) => {
        const name = typeof step === "string" ? step : `${label} ${step + 1}`;
        const member = typeof step === "string" ? entriesOf(value)[i] : undefined;
        return (
          <div key={i} className="member">
            {member ? (
              <Key
                label={`Key ${i + 1} of ${label}`}
                name={member.key}
                commit={(key) => scope.rename([...path, step], key)}
              />
            ) : (
              <span className="ordinal">{i + 1}</span>
            )}
            <Tree scope={scope} path={[...path, step]} label={name} placeholder="null" />
            <IconButton icon={X} label={`Remove ${name}`} onClick={() => void remove(step)} />
          </div>
        );
      })}
      {steps.length > mostRows ? <More count={steps.length - mostRows} /> : adder}
    </div>
  );
}

export const More = (props: { count: number }) => <small>{count(props.count)} more are in the text.</small>;

function Key({
  label,
  name,
  commit,
}: {
  label: string;
  name: Value & { text: string };
  commit: (key: string) => Promise<void>;
}) {
  return <Entry bare code label={label} value={name.text} fault={useFault(name)} commit={commit} />;
}

/** Moves the focus to a row that was just added, once it is drawn. */
export function useNewRow() {
  const frame = useRef<HTMLDivElement>(null);
  const focusLast = () => {
    const rows = frame.current?.querySelectorAll(":scope > :is(.member, .record)") ?? [];
    const box = [...rows].at(-1)?.querySelector<HTMLInputElement>(".box");
    box?.focus();
    box?.select();
  };
  return { frame, focusLast };
}
