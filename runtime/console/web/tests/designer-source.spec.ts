// The designer's edits of a flow file, which need neither a browser nor a server.

import { expect, test } from "@playwright/test";
import assert from "node:assert/strict";
import { addNode, connect, disconnect, removeNode } from "../src/designer/source/nodes";
import { readTree } from "../src/designer/source/read";
import { renameNode } from "../src/designer/source/rename";
import { append, drop, put, rekey, type Edit } from "../src/designer/source/splice";
import { entriesOf, isAbsent, isTyped, list, mapping, plain, string } from "../src/designer/source/tree";
import type { Path, Value } from "../src/designer/source/tree";

function apply(text: string, edit: Edit): string {
  const splices = edit({ text, root: readTree(text) }).toSorted((a, b) => b.from - a.from);
  return splices.reduce((out, { from, to, insert }) => out.slice(0, from) + insert + out.slice(to), text);
}

const cases: [what: string, before: string, edit: Edit, after: string][] = [
  ["a scalar keeps its comment", "a:   1  # one\nb: 007\n", put(["a"], plain("2")), "a:   2  # one\nb: 007\n"],
  ["an empty value is filled", "a: # why\nb: 1\n", put(["a"], string("x")), "a: x # why\nb: 1\n"],
  ["missing parents are made", "a: 1", put(["b", "c"], string("007")), 'a: 1\nb:\n  c: "007"'],
  ["brackets stay brackets", "a: {b: 1}\n", put(["a", "c"], string("${x}")), 'a: {b: 1, c: "${x}"}\n'],
  [
    "a literal block stays one",
    "a: | # sql\n  x\nb: 1\n",
    put(["a"], string("y\n z\n")),
    "a: | # sql\n  y\n   z\nb: 1\n",
  ],
  ["JSON stays JSON", '{\n  "a": 1\n}', put(["b", "c"], string("x")), '{\n  "a": 1,\n  "b": {"c": "x"}\n}'],
  ["a lone value becomes a list", "a: x # c\n", append(["a"], string("y")), "a: [x, y] # c\n"],
  ["a list of lines stays one", "a:\n- x # c\nb: 1\n", append(["a"], string("y")), "a:\n- x # c\n- y\nb: 1\n"],
  ["an item loses its first key", "- a: 1\n  # c\n  b: 2\n", drop([0, "a"]), "- # c\n  b: 2\n"],
  ["emptied parents go", "a: 1\nb:\n  c: {d: 1}\n", drop(["b", "c", "d"], 0), "a: 1\n"],
  [
    "an anchor is not changed through its alias",
    "a: &x {b: 1}\nc: *x\n",
    put(["c", "b"], plain("2")),
    "a: &x {b: 1}\nc:\n  <<: *x\n  b: 2\n",
  ],
  [
    "a merged key is hidden by null",
    "a: &x {b: 1}\nc: {<<: *x}\n",
    drop(["c", "b"]),
    "a: &x {b: 1}\nc: {<<: *x, b: null}\n",
  ],
  ["a key is renamed in place", "a: 1 # c\nb: 2\n", rekey(["a"], "x: y"), '"x: y": 1 # c\nb: 2\n'],
  [
    "a new node is spaced like the others",
    "nodes:\n  a: {}\n\n  b: {}\n\n# end\noutput: 1\n",
    addNode("c", mapping({ type: "set" })),
    "nodes:\n  a: {}\n\n  b: {}\n\n  c:\n    type: set\n\n# end\noutput: 1\n",
  ],
  [
    "a node takes its comment and its edges along",
    "nodes:\n  a: {}\n  # about b\n  b: {needs: a}\n  # about c\n  c: {needs: [a, b]}\n  d: {type: set, needs: b}\n",
    removeNode("b"),
    "nodes:\n  a: {}\n  # about c\n  c: {needs: [a]}\n  d: {type: set}\n",
  ],
  [
    "a repeat is removed as an edge",
    "nodes:\n  a: {type: set, repeat: {while: x}}\n",
    disconnect({ from: "a", to: "a", kind: "repeat" }),
    "nodes:\n  a: {type: set}\n",
  ],
];

for (const [what, before, edit, after] of cases) {
  test(what, () => expect(apply(before, edit)).toBe(after));
}

test("a new id reaches needs and expressions, and no other text", () => {
  const flow = (id: string, use: string, quoted: string) => `nodes:
  ${id}: {type: set}
  ab:
    needs: [${id}]
    description: nodes.a
    when: nodes${use}.ok && errors${use} == null && nodes.ab != "nodes.a"
    repeat: {from: ${id}, while: "true"}
    with: {x: "a nodes.a $\${nodes.a} \${ {k: 1}.k + nodes${quoted} + input.nodes.a}", a: a}
output: \${nodes${use}}
`;
  expect(apply(flow("a", ".a", ".a"), renameNode("a", "x-1"))).toBe(flow("x-1", '["x-1"]', '[\\"x-1\\"]'));
});

test("edits that would spoil the flow are refused", () => {
  const text = "nodes:\n  a: {}\n  b: {needs: a}\n  c: {needs: b}\n";
  expect(() => apply(text, connect("c", "a"))).toThrow("would make a cycle");
  expect(() => apply(text, connect("x", "a"))).toThrow("no node “x”");
  expect(() => apply(text, renameNode("a", "b"))).toThrow("already taken");
  expect(() => apply(text, renameNode("a", "a b"))).toThrow("An id has");
});

type Data = string | Data[] | { [key: string]: Data };

/** What the server would make of a value. Strings are marked, to tell "1" from 1. */
function dataOf(value: Value): Data {
  if (value.kind === "list") return value.items.map(dataOf);
  if (value.kind === "mapping") return Object.fromEntries(entriesOf(value).map((e) => [e.key.text, dataOf(e.value)]));
  return isAbsent(value) ? "null" : !value.quoted && isTyped(value.text) ? value.text : `'${value.text}`;
}

const files = [
  `# top\na:\n    b: [1, {c: d}] # side\n\n    e:\n    - f: 1\n      g:\n    -\n      - 007\n    - |\n      text\n\n# low\nh: >-\n  folded\n  text\ni: 'q'`,
  `a: [\n  1, # one\n  2,\n]\nb: {c, d: , e: [ ]}\n`,
  `{\n\t"a": [1, 9007199254740993],\n\t"b": {\n\t\t"c": null\n\t}\n}\n`,
];
const words = [
  "x",
  "007",
  "1e3",
  "no",
  "12",
  "",
  " a",
  "a: b",
  "a #b",
  "- a",
  "${a ? [b] : c}",
  "a\nb\n",
  "\ta\u0085",
  "<<",
  "😀",
];
const values = [
  ...words.map(string),
  plain("9007199254740993"),
  list([]),
  list([string("a,b"), mapping({ k: list([mapping({ l: "m" })]) })]),
  mapping({ "a b": mapping({}), n: "o" }),
];

test("random edits change what they name and nothing else", () => {
  let seed = 1;
  const pick = <T>(all: T[]) => all[(seed = (seed * 48271) % 2147483647) % all.length] as T;

  for (let round = 0; round < 300; round++) {
    let text = pick(files);
    const model = dataOf(readTree(text));
    for (let i = 0; i < 6; i++) {
      const path: Path = [];
      let parent = model as Exclude<Data, string>;
      let step: string | number;
      for (;;) {
        step = Array.isArray(parent)
          ? pick([...parent.keys(), parent.length])
          : pick([...Object.keys(parent), pick(words)]);
        path.push(step);
        const inner = (parent as Record<string, Data>)[step];
        if (typeof inner !== "object" || pick([true, false, false])) break;
        parent = inner;
      }
      const value = path.length > 1 && pick([true, false, false]) ? undefined : pick(values);
      if (value) Object.assign(parent, { [step]: dataOf(value) });
      else if (Array.isArray(parent)) parent.splice(Number(step), 1);
      else Reflect.deleteProperty(parent, step);

      const before = text;
      text = apply(text, value ? put(path, value) : drop(path));
      const story = `${before}\n--- at ${JSON.stringify(path)} became\n${text}`;
      // Playwright would record thousands of expects as steps, which is slow.
      assert.deepEqual(dataOf(readTree(text)), model, story);
      for (const comment of ["# top", "# low"]) assert.equal(text.includes(comment), before.includes(comment), story);
      if (before.startsWith("{")) assert.doesNotThrow(() => JSON.parse(text), story);
    }
  }
});
