// One box holds a value of any type. Text stays text unless it is spelt as a number, a boolean, or with YAML's
// quotes or brackets, so an expression needs no quoting.

import { parse } from "../source/parse";
import { isAbsent, isTyped, plain, string, type Scalar, type Value } from "../source/tree";

const isYAML = /^["'[{]/;

export function display(scalar?: Scalar): string {
  if (!scalar || isAbsent(scalar)) return "";
  const { text, quoted } = scalar;
  const needsQuotes = (quoted && isTyped(text)) || (isYAML.test(text) && !text.includes("\n"));
  return needsQuotes ? JSON.stringify(text) : text;
}

export async function interpret(text: string): Promise<Value> {
  if (text.includes("\n")) return string(text);
  if (!isYAML.test(text)) return plain(text);
  return parse(text).catch(() => {
    throw new Error(
      'This begins like YAML but is not valid. Inside brackets, put ${…} in quotes: {id: "${input.id}"}.',
    );
  });
}
