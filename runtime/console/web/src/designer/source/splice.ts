// A form's change is a splice of the text, so that comments, order and spelling elsewhere stay as they are.

import { syntaxOf } from "../../api/http";
import { indentAt, lineEnd } from "./lines";
import { insertAfter, removeAt, type Splice } from "./members";
import { get, isAbsent, isMerge, itemsOf, list, mapping, plain, spanOf, string } from "./tree";
import type { Entry, List, Mapping, Path, Scalar, Source, Value } from "./tree";
import { afterColon, inline, isBlock, write, writeKey, type Style } from "./write";

export type Edit = (source: Source) => Splice[];

/** A written value, and what is needed to write another in its place. */
interface Slot {
  value: Value;
  key?: Scalar;
  style: Style;
}

/** The keys of a flow and of a node, in the order that a new one takes among those that are there. */
const usualOrder = [
  ..."flow type ref name description inputs triggers concurrency priority nodes initial states".split(" "),
  ..."transitions output needs join when foreach parallel with".split(" "),
];

const indexOf = (parent: List | Mapping, step: string | number) =>
  parent.kind === "list" ? Number(step) : parent.entries.findIndex((entry) => entry.key.text === step);

/** Follows a path as far as it is written in place, and returns the rest of it. */
function locate({ text, root }: Source, path: Path): [Slot, Path] {
  let slot: Slot = { value: root, style: syntaxOf(text) === "json" ? "json" : "block" };
  for (const [i, step] of path.entries()) {
    const { value: parent } = slot;
    if (!holds(parent, step)) return [slot, path.slice(i)];
    const index = indexOf(parent, step);
    const found: Partial<Entry> | undefined =
      parent.kind === "list" ? { value: parent.items[index] } : parent.entries[index];
    if (!found?.value) return [slot, path.slice(i)];
    slot = { key: found.key, value: found.value, style: styleWithin(slot) };
  }
  return [slot, []];
}

const holds = (value: Value, step: string | number): value is List | Mapping =>
  !value.alias && value.kind === (typeof step === "number" ? "list" : "mapping");

const styleWithin = ({ value, style }: Slot) =>
  style === "block" && value.kind !== "scalar" && value.bracketed ? "bracketed" : style;

const sizeOf = (value: List | Mapping) => (value.kind === "list" ? value.items : value.entries).length;

/** A copy of `old` with `value` at a path, or with nothing there. What an alias shares is left as it is. */
export function changed(old: Value | undefined, [step, ...rest]: Path, value?: Value): Value | undefined {
  if (step === undefined) return value;
  const inner = changed(get(old, step), rest, value);
  if (typeof step === "number") return list(itemsOf(old).toSpliced(step, 1, ...(inner ? [inner] : [])));
  const entries = old?.kind !== "mapping" ? [] : old.alias ? [{ key: plain("<<"), value: old }] : old.entries;
  const others = entries.filter(({ key }) => key.text !== step);
  // Null hides a key that is merged in.
  const own = inner ?? (entries.some(isMerge) ? plain("null") : undefined);
  return { kind: "mapping", entries: own ? [...others, { key: string(step), value: own }] : others };
}

function replace(text: string, { value: old, key, style }: Slot, value: Value): Splice {
  const at = spanOf(old);
  const oldIsBlock = !old.alias && old.kind !== "scalar" && !old.bracketed;
  if (!key) {
    const gap = at.from === at.to && text[at.from - 1] === "-" ? " " : "";
    return { ...at, insert: gap + write(value, style, indentAt(text, at.from) + gap) };
  }
  const indent = indentAt(text, spanOf(key).from);
  if (/^[|>]/.test(text.charAt(at.from)) && value.kind === "scalar" && fitsLiteral(value.text)) {
    const comment = text.slice(at.from, lineEnd(text, at.from)).replace(/^\S+/, "");
    const lines = value.text.trimEnd().replace(/^(?=.)/gm, `${indent}  `);
    return { ...at, insert: `${value.text.endsWith("\n") ? "|" : "|-"}${comment}\n${lines}` };
  }
  if (at.from < at.to && !oldIsBlock && !isBlock(value, style)) return { ...at, insert: inline(value, style) };
  const gap = text[at.to] === "#" ? " " : "";
  return { from: spanOf(key).to, to: at.to, insert: `:${afterColon(value, style, indent)}${gap}` };
}

/** Whether text has several lines, and a literal block gives it back exactly. */
const fitsLiteral = (text: string) => /^\S.*\n[^]*\S\n?$/.test(text) && !/[^\P{C}\n\t]|[\u2028\u2029]/u.test(text);

/** Sets the value at a path, and makes what is missing on the way. */
export const put =
  (path: Path, value: Value | undefined): Edit =>
  (source) => {
    const [slot, [step, ...rest]] = locate(source, path);
    const parent = slot.value;
    if (step === undefined) return [replace(source.text, slot, value ?? plain("null"))];
    if (!holds(parent, step) || sizeOf(parent) === 0) {
      return [replace(source.text, slot, changed(parent, [step, ...rest], value) as Value)];
    }
    const style = styleWithin(slot);
    const inner = changed(get(parent, step), rest, value) ?? plain("null");
    const member = (indent: string) => {
      if (typeof step === "string") return `${writeKey(string(step), style)}:${afterColon(inner, style, indent)}`;
      return style === "block" ? `- ${write(inner, style, `${indent}  `)}` : inline(inner, style);
    };
    const depth = path.length - rest.length;
    const ordered = parent.kind === "mapping" && (depth === 1 || (depth === 3 && path[0] === "nodes"));
    const earlier = ordered ? usualOrder.slice(0, Math.max(usualOrder.indexOf(String(step)), 0)) : [];
    const after = ordered ? parent.entries.findLastIndex(({ key }) => earlier.includes(key.text)) : -1;
    return [insertAfter(source.text, parent, after < 0 ? sizeOf(parent) - 1 : after, member)];
  };

/** Removes the value at a path, and the parents that it leaves empty, but for the first `kept` of them. */
export const drop =
  (path: Path, kept = path.length - 1): Edit =>
  (source) => {
    const [above, step] = [path.slice(0, -1), path.at(-1)];
    if (step === undefined || !get(source.root, ...path)) return [];
    const [slot, rest] = locate(source, above);
    const parent = slot.value;
    if (rest.length === 0 && typeof step === "number" && parent.kind !== "list") return drop(above, kept)(source);
    if (rest.length > 0 || !holds(parent, step) || isInherited(parent, step)) return put(path, undefined)(source);
    if (sizeOf(parent) > 1) return removeAt(source.text, parent, indexOf(parent, step));
    if (above.length > kept) return drop(above, kept)(source);
    return [replace(source.text, slot, parent.kind === "list" ? list([]) : mapping({}))];
  };

const isInherited = (parent: List | Mapping, step: string | number) =>
  parent.kind === "mapping" &&
  parent.entries.filter(isMerge).some((merge) => itemsOf(merge.value).some((each) => !isAbsent(get(each, step))));

/** Adds to the end of the list at a path. */
export const append =
  (path: Path, value: Value): Edit =>
  (source) =>
    put([...path, itemsOf(get(source.root, ...path)).length], value)(source);

/** Gives the entry at a path another key. */
export const rekey =
  (path: Path, name: string): Edit =>
  (source) => {
    if (get(source.root, ...path.slice(0, -1), name)) throw new Error(`“${name}” is already taken.`);
    const [{ key, style }, rest] = locate(source, path);
    if (!key || rest.length > 0) throw new Error("This comes from an anchor. Rename it in the text.");
    return [{ ...spanOf(key), insert: writeKey(string(name), style) }];
  };
