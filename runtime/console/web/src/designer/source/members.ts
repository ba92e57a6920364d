// Adds and removes the members of a list or a mapping, in the manner of those around them.

import { beginsLine, indentAt, lineEnd, startWithComments } from "./lines";
import { spanOf, type List, type Mapping, type Span } from "./tree";

export interface Splice extends Span {
  insert: string;
}

/** Where each member is written, with its key or its dash. */
export function spansOf(parent: List | Mapping): Span[] {
  if (parent.kind === "mapping") {
    return parent.entries.map(({ key, value }) => ({ from: spanOf(key).from, to: spanOf(value).to }));
  }
  return parent.items.map((item, i) => ({ from: parent.dashes?.[i] ?? spanOf(item).from, to: spanOf(item).to }));
}

/** Adds a member after the one at `index`. `write` is given the indent of the members. */
export function insertAfter(text: string, parent: List | Mapping, index: number, write: (indent: string) => string) {
  const spans = spansOf(parent);
  const [first, previous] = [spans[0], spans[index]] as [Span, Span];
  const indent = indentAt(text, parent.bracketed ? first.from : spanOf(parent).from);
  if (parent.bracketed) {
    const gap = beginsLine(text, first.from) ? `\n${indent}` : " ";
    return { from: previous.to, to: previous.to, insert: `,${gap}${write(indent)}` };
  }
  const end = lineEnd(text, previous.to);
  const spaced = index > 0 && text.endsWith("\n\n", startWithComments(text, previous.from));
  return { from: end, to: end, insert: `${spaced ? "\n\n" : "\n"}${indent}${write(indent)}` };
}

/** Removes one of several members. */
export function removeAt(text: string, parent: List | Mapping, index: number): Splice[] {
  const spans = spansOf(parent);
  const [previous, own, next] = [spans[index - 1], spans[index] as Span, spans[index + 1]];
  const cut = (from: number, to: number) => ({ from, to, insert: "" });

  if (parent.bracketed) {
    if (next) return [cut(own.from, own.to + (/^\s*,\s*/.exec(text.slice(own.to, next.from))?.[0].length ?? 0))];
    const from = (previous as Span).to;
    const between = text.slice(from, own.from);
    // A comment between the last two members is about the one that stays.
    return between.includes("#")
      ? [cut(from + between.indexOf(","), from + between.indexOf(",") + 1), cut(own.from, own.to)]
      : [cut(from, own.to)];
  }
  // The first key of a list's item shares its line with the dash.
  if (next && !beginsLine(text, own.from)) return [cut(own.from, startOfContent(text, lineEnd(text, own.to)))];
  let [from, to] = [startWithComments(text, own.from), Math.min(lineEnd(text, own.to) + 1, text.length)];
  if (text.endsWith("\n\n", from) && (!next || text[to] === "\n")) from--;
  else if (!previous && text[to] === "\n") to++;
  return [cut(from, to)];
}

const startOfContent = (text: string, after: number) => after + text.slice(after).search(/\S/);
