import { isAlias, isMap, isScalar, parseDocument, type ParsedNode } from "yaml";
import { plain, spanOf, type Value } from "./tree";

/** Reads YAML or JSON, and throws the first error of syntax. */
export function readTree(text: string): Value {
  // The server reports repeated keys; looking for them here takes quadratic time.
  const document = parseDocument(text, {
    schema: "failsafe",
    uniqueKeys: false,
    keepSourceTokens: true,
    prettyErrors: false,
  });
  // A file may end with "---". The server reports a second document that is not empty.
  const error = document.errors.find(({ code }) => code !== "MULTIPLE_DOCS");
  if (error) throw new Error(`Line ${text.slice(0, error.pos[0]).split("\n").length}: ${error.message}`);
  const anchors = new Map<string, Value>();

  function read(node: ParsedNode | null, after: number): Value {
    if (!node) return { ...plain(""), at: { from: after, to: after } };
    const value = convert(node);
    if (node.anchor) anchors.set(node.anchor, value);
    return value;
  }

  function convert(node: ParsedNode): Value {
    const [from, to] = node.range;
    if (isAlias(node)) {
      const target = anchors.get(node.source);
      if (!target) throw new Error(`*${node.source} needs the anchor &${node.source} above it`);
      return { ...target, at: { from, to }, alias: node.source };
    }
    if (isScalar(node)) {
      const quoted = node.type !== "PLAIN" || node.tag === "tag:yaml.org,2002:str";
      const at = { from, to: from + text.slice(from, to).trimEnd().length };
      return { kind: "scalar", text: node.source, quoted, at };
    }
    // The range of a block takes in the comments and empty lines after it, which are not its own.
    const ending = (last?: Value) => ({
      at: { from, to: node.flow || !last ? to : spanOf(last).to },
      bracketed: node.flow,
    });
    if (isMap(node)) {
      const entries = node.items.map((pair) => {
        const key = read(pair.key, from);
        if (key.kind !== "scalar") throw new Error("A key must be text");
        return { key, value: read(pair.value, spanOf(key).to) };
      });
      return { kind: "mapping", entries, ...ending(entries.at(-1)?.value) };
    }
    const items = node.items.map((item) => read(item, from));
    const written = node.srcToken?.type === "block-seq" ? node.srcToken.items : [];
    const dashes = written.flatMap(({ start }) => start.find((token) => token.type === "seq-item-ind")?.offset ?? []);
    return { kind: "list", items, dashes, ...ending(items.at(-1)) };
  }

  return read(document.contents, text.length);
}
