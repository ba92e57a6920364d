import { useState } from "react";
import { parseTyped, writeJSON } from "../api/json";
import type { Field } from "../api/types";
import { CodeInput, Select, TextInput, type Option } from "./Inputs";

const isText = (field: Field) => field.type === "string" && !field.enum;
const display = (value: unknown) => (typeof value === "string" ? value : writeJSON(value));

const patterns: Record<string, string | undefined> = {
  integer: String.raw`-?(0|[1-9]\d*)`,
  number: String.raw`-?(0|[1-9]\d*)(\.\d+)?([eE][+\-]?\d+)?`,
};

function initial(field: Field): string {
  if (field.default === undefined) return "";
  return isText(field) ? display(field.default) : writeJSON(field.default);
}

function FieldInput({ field, ...control }: { field: Field; value: string; onChange: (value: string) => void }) {
  const props = { label: field.name, hint: field.description, required: field.required, ...control };
  const choices: Option[] | undefined =
    field.enum?.map((choice) => [writeJSON(choice), display(choice)]) ??
    (field.type === "boolean"
      ? [
          ["true", "Yes"],
          ["false", "No"],
        ]
      : undefined);
  const pattern = patterns[field.type ?? ""];
  if (choices) return <Select {...props} options={[["", "Choose…"], ...choices]} />;
  if (isText(field)) return <TextInput {...props} />;
  // An input of type "number" would round a 64-bit integer.
  if (pattern) return <TextInput {...props} pattern={pattern} placeholder={field.type} title={field.type} />;
  return <CodeInput {...props} placeholder={`JSON ${field.type ?? "value"}`} />;
}

/** A form for an object with these fields, or if there are none, one box of JSON with this label. */
export function useFields(fields: Field[] | undefined, label: string) {
  const [texts, setTexts] = useState(new Map<string, string>());
  const textOf = (field: Field) => texts.get(field.name) ?? initial(field);
  const shown = fields?.length ? fields : [{ name: label, type: "object" }];

  const inputs = shown.map((field) => (
    <FieldInput
      key={field.name}
      field={field}
      value={textOf(field)}
      onChange={(text) => setTexts(new Map(texts).set(field.name, text))}
    />
  ));

  function read(): unknown {
    const entries = shown
      .filter((field) => textOf(field) !== "")
      .map((field) => [field.name, isText(field) ? textOf(field) : parseTyped(field.name, textOf(field))] as const);
    return fields?.length ? Object.fromEntries(entries) : (entries[0]?.[1] ?? {});
  }

  return { inputs, read };
}
