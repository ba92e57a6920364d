// A flow file as the forms see it. Scalars stay text, so no number is ever rounded or respelt.

export interface Span {
  from: number;
  to: number;
}

interface Written {
  /** Where it is in the file. A value that is yet to be written has no place. */
  at?: Span;
  /** The anchor that it stands for. Its members are then written elsewhere, and shared. */
  alias?: string;
}

export interface Scalar extends Written {
  kind: "scalar";
  text: string;
  /** Whether it is a string however it is spelt. */
  quoted: boolean;
}

export interface List extends Written {
  kind: "list";
  items: Value[];
  bracketed?: boolean;
  /** Where the dash before each item is. */
  dashes?: number[];
}

export interface Mapping extends Written {
  kind: "mapping";
  entries: Entry[];
  bracketed?: boolean;
}

export interface Entry {
  key: Scalar;
  value: Value;
}

export type Value = Scalar | List | Mapping;
export type Path = (string | number)[];

/** A text and what it says. */
export interface Source {
  text: string;
  root: Value;
}

/** A scalar that is a number, a boolean or null if it is spelt like one. */
export const plain = (text: string): Scalar => ({ kind: "scalar", text, quoted: false });
export const string = (text: string): Scalar => ({ kind: "scalar", text, quoted: true });
export const list = (items: Value[]): List => ({ kind: "list", items });

export function mapping(members: Record<string, Value | string>): Mapping {
  const entries = Object.entries(members).map(([key, value]) => ({
    key: string(key),
    value: typeof value === "string" ? string(value) : value,
  }));
  return { kind: "mapping", entries };
}

const nullWord = /^(|~|null|Null|NULL)$/;
const otherWord = /^(true|True|TRUE|false|False|FALSE|-?(0|[1-9]\d*)(\.\d+([eE][+-]?\d+)?)?)$/;

/** Whether the server takes this, unquoted, for something other than a string. */
export const isTyped = (text: string) => nullWord.test(text) || otherWord.test(text);

export const isAbsent = (value?: Value) =>
  !value || (value.kind === "scalar" && !value.quoted && nullWord.test(value.text));

export const isMerge = ({ key }: Entry) => key.text === "<<" && !key.quoted;

/** A list's items, or a lone value as a list of one. */
export function itemsOf(value?: Value): Value[] {
  if (!value || isAbsent(value)) return [];
  return value.kind === "list" ? value.items : [value];
}

/** A mapping's entries, with those that "<<" merges in. Of equal keys, the first counts. */
export function entriesOf(value?: Value): Entry[] {
  if (value?.kind !== "mapping") return [];
  const merged = value.entries.filter(isMerge).flatMap((entry) => itemsOf(entry.value).flatMap(entriesOf));
  const seen = new Set<string>();
  return [...value.entries, ...merged].filter((entry) => {
    if (isMerge(entry) || seen.has(entry.key.text)) return false;
    seen.add(entry.key.text);
    return true;
  });
}

const indexes = new WeakMap<Value, Map<string, Value>>();

function member(value: Value | undefined, step: string | number): Value | undefined {
  if (typeof step === "number") return itemsOf(value)[step];
  if (!value) return undefined;
  const index = indexes.get(value) ?? new Map(entriesOf(value).map((entry) => [entry.key.text, entry.value]));
  indexes.set(value, index);
  return index.get(step);
}

export const get = (value: Value | undefined, ...path: Path) => path.reduce(member, value);

export const textOf = (value?: Value) => (value?.kind === "scalar" && !isAbsent(value) ? value.text : "");
export const keysOf = (value?: Value) => entriesOf(value).map((entry) => entry.key.text);

/** The place of a value that was read from a file. */
export const spanOf = (value: Value) => value.at as Span;
