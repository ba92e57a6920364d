import { isAbsent, isTyped, type Scalar, type Value } from "./tree";

/** Where a value is to stand: on lines of its own, inside brackets, or in a JSON file. */
export type Style = "block" | "bracketed" | "json";

const misread = /^[\s?:,[\]{}#&*!|>'"%@`<=]|^-(\s|$|--)|^\.\.\.|\s$|:(\s|$)|\s#|[\p{C}\u2028\u2029]/u;
// The server takes these for strings, but other readers of YAML do not.
const ambiguous = /^([-+.]?\d[\d_.:eE+-]*|0[xob][\da-f_]+|yes|no|on|off|[-+]?\.(inf|nan))$/i;

/** YAML takes more characters than JSON does for line breaks, and refuses some. */
const quote = (text: string) =>
  JSON.stringify(text).replace(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

function writeScalar(scalar: Scalar, style: Style): string {
  const { text } = scalar;
  if (isAbsent(scalar)) return "null";
  if (isTyped(text)) return scalar.quoted ? quote(text) : style === "json" ? text.toLowerCase() : text;
  const unsafe = misread.test(text) || ambiguous.test(text) || (style === "bracketed" && /[,[\]{}?]/.test(text));
  return style === "json" || unsafe ? quote(text) : text;
}

/** Writes a value on one line. */
export function inline(value: Value, style: Style): string {
  if (value.alias) return `*${value.alias}`;
  if (value.kind === "scalar") return writeScalar(value, style);
  const within = style === "json" ? style : "bracketed";
  if (value.kind === "list") return `[${value.items.map((item) => inline(item, within)).join(", ")}]`;
  return `{${value.entries.map((entry) => `${writeKey(entry.key, within)}: ${inline(entry.value, within)}`).join(", ")}}`;
}

export const writeKey = (key: Scalar, style: Style) =>
  key.text === "<<" && !key.quoted ? key.text : inline(key, style);

/** Whether a value reads better as a block than on one line. */
export function isBlock(value: Value, style: Style): boolean {
  if (style !== "block" || value.alias || value.kind === "scalar" || value.bracketed) return false;
  return value.kind === "list" ? value.items.some((item) => item.kind !== "scalar") : value.entries.length > 0;
}

/** Writes a value whose first character will stand in the column of `indent`. */
export function write(value: Value, style: Style, indent: string): string {
  if (value.kind === "scalar" || !isBlock(value, style)) return inline(value, style);
  const lines =
    value.kind === "list"
      ? value.items.map((item) => `- ${write(item, style, `${indent}  `)}`)
      : value.entries.map((entry) => `${writeKey(entry.key, style)}:${afterColon(entry.value, style, indent)}`);
  return lines.join(`\n${indent}`);
}

/** Writes what follows the colon of a key that stands in the column of `indent`. */
export const afterColon = (value: Value, style: Style, indent: string) =>
  `${isBlock(value, style) ? `\n${indent}  ` : " "}${write(value, style, `${indent}  `)}`;
