import type { Option } from "../../ui/Inputs";
import type { Value } from "../source/tree";

/** One control of a form. */
export interface Setting {
  /** The path to its value, joined by dots. */
  key: string;
  label: string;
  /** Text and code are strings. A word may also be a number or a boolean, and the others may be anything. */
  kind?: "text" | "code" | "word" | "any" | "mapping" | "list";
  hint?: string;
  placeholder?: string;
  half?: boolean;
  choices?: Option[];
  /** The choice that means the same as none. */
  unset?: string;
  suggestions?: string[];
  records?: Records | "fields";
}

export interface Records {
  noun: string;
  /** What each button adds, by its label. */
  starts: Record<string, Value>;
  settings: (record?: Value) => Setting[];
}

export const code = (key: string, label: string, placeholder?: string, hint?: string): Setting => ({
  key,
  label,
  kind: "code",
  placeholder,
  hint,
});

/** A number or a duration. */
export const amount = (key: string, label: string, placeholder?: string): Setting => ({
  key,
  label,
  kind: "word",
  placeholder,
  half: true,
});

/** One of some words, each with its text. The first is the default, and is not written. */
export function choice(key: string, label: string, texts: Record<string, string>, half?: boolean): Setting {
  const choices = Object.entries(texts).map(([word, text], i): Option => [i === 0 ? "" : word, text]);
  return { key, label, kind: "word", choices, unset: Object.keys(texts)[0], half };
}

export const about: Setting[] = [
  { key: "name", label: "Name" },
  { key: "description", label: "Description" },
];

const types = ["string", "integer", "number", "boolean", "array", "object"];

/** The settings of an input of a flow, or of a field in a person's form. */
export const fieldSettings: Setting[] = [
  { key: "type", label: "Type", choices: [["", "any"], ...types], half: true },
  choice("required", "Required", { false: "No", true: "Yes" }, true),
  { key: "default", label: "Default", kind: "any", half: true },
  { key: "enum", label: "Choices", kind: "any", placeholder: "[a, b]", half: true },
  { key: "description", label: "Description" },
];
