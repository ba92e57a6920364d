import { put, rekey, type Edit } from "./splice";
import { string, type Path, type Scalar, type Value } from "./tree";

const legalID = /^(?!\.+$)[\p{L}\p{M}\p{Nd}_.-]{1,200}$/u;
const identifier = /^[\p{L}_][\p{L}\p{Nd}_]*$/u;

export function checkID(id: string) {
  if (!legalID.test(id)) throw new Error("An id has 1 to 200 letters, digits, _, - and .");
}

/** Yields each scalar where it is written, and not again where an alias repeats it. */
function* scalarsOf(value: Value, path: Path): Generator<[Scalar, Path]> {
  if (value.alias) return;
  if (value.kind === "scalar") yield [value, path];
  else if (value.kind === "list") for (const [i, item] of value.items.entries()) yield* scalarsOf(item, [...path, i]);
  else for (const entry of value.entries) yield* scalarsOf(entry.value, [...path, entry.key.text]);
}

// Strings are matched too, so that a name inside one is passed over.
const token =
  /(?<![\p{L}\p{N}_.])(nodes|errors)(?:(\??\.)([\p{L}\p{N}_]+)|\[(["'])(.*?)\4\])|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`|[{}]/gu;

/** Renames a node in the expression that `text` begins with, and returns the length that the expression had. */
function inExpression(text: string, old: string, id: string): [renamed: string, length: number] {
  let [renamed, copied, depth] = ["", 0, 0];
  for (const match of text.matchAll(token)) {
    const [whole, scope, dot = ".", member, , key] = match;
    depth += whole === "{" ? 1 : whole === "}" ? -1 : 0;
    if (depth < 0) return [renamed + text.slice(copied, match.index), match.index];
    if (!scope || (member ?? key) !== old) continue;
    renamed += text.slice(copied, match.index) + scope + (identifier.test(id) ? dot + id : `["${id}"]`);
    copied = match.index + whole.length;
  }
  return [renamed + text.slice(copied), text.length];
}

function inTemplate(text: string, old: string, id: string): string {
  const opening = /(?<!\$)\$\{/.exec(text);
  if (!opening) return text;
  const start = opening.index + 2;
  const [renamed, length] = inExpression(text.slice(start), old, id);
  return text.slice(0, start) + renamed + inTemplate(text.slice(start + length), old, id);
}

// Places in a node, as the keys that lead to them.
const namesNode = /^(needs(\/\d+)?|repeat\/from)$/;
const isCondition = /^(when|foreach|repeat\/while|with\/rules\/\d+\/when)$/;
const isKey = /^(compensate\/)?(rate|cache)\/key$/;
const isProse = /^(compensate\/)?(name|description)$/;

/** Whether text is an expression without its ${}. */
const isBare = (place: string, text: string) =>
  !text.includes("${") &&
  (isCondition.test(place) || (isKey.test(place) && /^(input|run|nodes|errors|item)[.[]/.test(text)));

/** Gives a node another id, also in needs, repeats and expressions. */
export const renameNode =
  (old: string, id: string): Edit =>
  (source) => {
    checkID(id);
    const edits = [rekey(["nodes", old], id)];
    for (const [{ text }, path] of scalarsOf(source.root, [])) {
      const place =
        path[0] === "nodes"
          ? path
              .slice(2)
              .filter((step) => step !== "<<")
              .join("/")
          : path.join("/");
      if (!text.includes(old) || isProse.test(place)) continue;
      let renamed = inTemplate(text, old, id);
      if (namesNode.test(place) && text === old) renamed = id;
      else if (isBare(place, text)) [renamed] = inExpression(text, old, id);
      if (renamed !== text) edits.push(put(path, string(renamed)));
    }
    return edits.flatMap((edit) => edit(source));
  };
