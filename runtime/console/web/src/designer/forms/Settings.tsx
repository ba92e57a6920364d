import { ChevronRight, Plus, Trash2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { sentence } from "../../lib/format";
import { Button, IconButton } from "../../ui/Button";
import { Select } from "../../ui/Inputs";
import { toast } from "../../ui/Toasts";
import { freeID } from "../source/nodes";
import { get, isAbsent, itemsOf, keysOf, mapping, plain, string, textOf, type Path } from "../source/tree";
import { Entry } from "./Entry";
import { spelledOut, useFault, type Scope } from "./scope";
import { fieldSettings, type Records, type Setting } from "./setting";
import { More, useNewRow, ValueField } from "./ValueField";

const mostRecords = 30;

const pathOf = (setting: Setting) => setting.key.split(".");

export function Settings({ scope, of }: { scope: Scope; of: Setting[] }) {
  return (
    <div className="settings">
      {of.map((setting) => (
        <div key={setting.key} data-half={setting.half}>
          <Control scope={scope} setting={setting} />
        </div>
      ))}
    </div>
  );
}

function Control({ scope, setting }: { scope: Scope; setting: Setting }) {
  const { label, hint, placeholder, kind = "text", choices, records, suggestions } = setting;
  const path = pathOf(setting);
  const value = get(scope.value, ...path);
  const fault = useFault(value);
  const set = (text: string) => scope.set(path, text === "" ? undefined : (kind === "word" ? plain : string)(text));

  if (records) return <RecordList {...{ scope, path, label, hint, records }} />;
  // A file may hold a structure where a word is usual, and the form must not flatten it.
  if (kind === "any" || kind === "mapping" || kind === "list" || (value && value.kind !== "scalar")) {
    const shape = kind === "mapping" || kind === "list" ? kind : undefined;
    return <ValueField {...{ scope, path, label, hint, placeholder, shape }} />;
  }
  if (choices) {
    return (
      <Select
        label={label}
        hint={fault ? <span className="fault">{sentence(fault)}</span> : hint}
        aria-invalid={Boolean(fault)}
        options={choices}
        value={textOf(value) === setting.unset ? "" : textOf(value)}
        onChange={(text) => void set(text).catch(toast)}
      />
    );
  }
  return (
    <Entry
      {...{ label, hint, placeholder, fault, suggestions }}
      code={kind === "code"}
      value={textOf(value)}
      commit={set}
    />
  );
}

interface ListProps {
  scope: Scope;
  path: Path;
  label: string;
  hint?: string;
  records: Records | "fields";
}

/** Edits a list of triggers or rules, or a mapping of typed fields. */
function RecordList({ scope, path, label, hint, records }: ListProps) {
  const { frame, focusLast } = useNewRow();
  const value = get(scope.value, ...path);
  const named = records === "fields";
  const steps: Path = named ? keysOf(value) : itemsOf(value).map((_, i) => i);
  const noun = named ? "field" : records.noun;
  const starts = named ? { Field: { ...mapping({ type: "string" }), bracketed: true } } : records.starts;
  const next = named ? freeID("field", new Set(keysOf(value))) : steps.length;

  return (
    <div ref={frame} className="field records" role="group" aria-label={label}>
      <span className="label">{label}</span>
      {steps.slice(0, mostRecords).map((step, i) => {
        const record = scope.within(...path, step);
        const title = `${sentence(noun)} ${i + 1}`;
        return (
          <div key={i} className="record" role="group" aria-label={title}>
            <header className="row">
              {named ? (
                <Entry
                  bare
                  code
                  label="Name"
                  value={String(step)}
                  commit={(key) => scope.rename([...path, step], key)}
                />
              ) : (
                <strong className="grow">{title}</strong>
              )}
              <IconButton
                icon={Trash2}
                label={`Remove ${noun} ${i + 1}`}
                onClick={() => void scope.set([...path, step]).catch(toast)}
              />
            </header>
            <Settings
              scope={named ? spelledOut(record, "type") : record}
              of={named ? fieldSettings : records.settings(record.value)}
            />
          </div>
        );
      })}
      {steps.length > mostRecords && <More count={steps.length - mostRecords} />}
      {hint && steps.length === 0 && <small>{hint}</small>}
      <div className="row wrap">
        {Object.entries(starts).map(([name, start]) => (
          <Button key={name} icon={Plus} onClick={() => void scope.set([...path, next], start).then(focusLast, toast)}>
            {name}
          </Button>
        ))}
      </div>
    </div>
  );
}

interface GroupProps {
  title: string;
  scope: Scope;
  of: Setting[];
  open?: boolean;
  children?: ReactNode;
}

/** Settings that fold away. They begin unfolded if any is in use. */
export function Group({ title, scope, of, open, children }: GroupProps) {
  const used = of.some((setting) => !isAbsent(get(scope.value, ...pathOf(setting))));
  const [chosen, choose] = useState<boolean>();
  // Once in use it stays unfolded, so that clearing the last box does not take the box away.
  if (used && chosen === undefined) choose(true);
  const shown = chosen ?? open ?? false;
  return (
    <section className="group" aria-label={title}>
      <button type="button" aria-expanded={shown} onClick={() => choose(!shown)}>
        <ChevronRight aria-hidden />
        <h3 className="grow">{title}</h3>
        {used && !shown && <span className="badge">Set</span>}
      </button>
      {shown && (
        <div className="group-body">
          {children}
          <Settings scope={scope} of={of} />
        </div>
      )}
    </section>
  );
}
