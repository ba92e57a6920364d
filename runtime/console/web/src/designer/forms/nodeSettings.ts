import { get, isAbsent, mapping, plain, type Value } from "../source/tree";
import { amount, choice, code, type Setting } from "./setting";

const members = (key: string, label: string, placeholder?: string): Setting => ({
  key,
  label,
  kind: "mapping",
  placeholder,
});
const names = (key: string, label: string): Setting => ({ key, label, kind: "list" });

const parameters = (key: string, label = "Parameters"): Setting => ({
  ...members(key, label, "${input}"),
  hint: "A value may hold expressions, such as ${input.id} or ${nodes.ID.field}.",
});

const connection = { ...code("with.connection", "Connection"), half: true };

export const newRule = mapping({ when: plain("true"), then: "result" });

const rules: Setting = {
  key: "with.rules",
  label: "Rules",
  records: {
    noun: "rule",
    starts: { Rule: newRule },
    settings: () => [code("when", "When", "Always"), members("then", "Then")],
  },
};

const refs = new Map([
  ["func", code("ref", "Function", "A name that a worker registered")],
  ["http", code("ref", "URL", "https://example.com/${input.id}")],
  ["mq", code("ref", "Subject", "orders.refresh")],
  ["flow", code("ref", "Flow", "The id of the child flow")],
]);

const withs = new Map<string, Setting[]>([
  [
    "http",
    [
      { ...code("with.method", "Method"), suggestions: ["GET", "POST", "PUT", "PATCH", "DELETE"], half: true },
      connection,
      choice("with.mode", "Done on", { request: "The response", callback: "A callback with the task's token" }),
      members("with.headers", "Headers"),
      members("with.query", "Query"),
      members("with.body", "Body"),
    ],
  ],
  [
    "mq",
    [
      choice("with.mode", "Done on", { publish: "Being stored", request: "The reply", callback: "A callback" }, true),
      connection,
      code("with.key", "Message key"),
      members("with.headers", "Headers"),
      members("with.body", "Body"),
    ],
  ],
  ["set", [parameters("with", "Values")]],
  ["flow", [parameters("with", "Input")]],
  ["sleep", [amount("with.for", "For", "5m"), amount("with.until", "Or until", "A time")]],
  [
    "wait",
    [
      code("with.signal", "Signal"),
      code("with.event", "Or event", "orders.paid"),
      members("with.match", "Fields that the event must match"),
      amount("with.lookback", "Look back", "1h"),
    ],
  ],
  [
    "human",
    [
      code("with.assignee", "Assignee"),
      names("with.groups", "Candidate groups"),
      names("with.users", "Candidate users"),
      members("with.data", "Data to show"),
      amount("with.due", "Due", "Never"),
      amount("with.remind", "Remind every", "Never"),
      members("with.escalate", "When overdue, escalate to", "{assignee: ID}"),
      { key: "with.form", label: "Form", records: "fields", hint: "Add the fields that the person fills in." },
    ],
  ],
  [
    "decide",
    [choice("with.hit", "Take", { first: "The first match", unique: "The only match", collect: "All matches" }), rules],
  ],
]);

const runByEngine = new Set(["set", "sleep", "wait", "flow", "human", "decide"]);

/** The settings that say what a node does. `known` are the refs that it could name. */
export function workSettings(type: string, node: Value | undefined, known: string[]): Setting[] {
  const given = get(node, "with");
  const isWhole = given?.kind !== "mapping" && !isAbsent(given);
  const needsRef = !runByEngine.has(type) || !isAbsent(get(node, "ref"));
  const ref = refs.get(type) ?? (needsRef ? code("ref", "Ref") : undefined);
  return [
    ...(ref ? [{ ...ref, suggestions: type === "http" || type === "mq" ? undefined : known }] : []),
    ...((isWhole ? undefined : withs.get(type)) ?? [parameters("with")]),
  ];
}

export const conditionSettings: Setting[] = [
  code("when", "Condition", "input.amount > 100", "The node is skipped if this is false."),
  choice("join", "Run", {
    all: "After all that it needs",
    any: "After the first to complete",
    always: "After all, even if they failed",
  }),
];

export const failureSettings = (type: string): Setting[] => [
  amount("retry.attempts", "Attempts", runByEngine.has(type) ? "1" : "3"),
  amount("retry.delay", "First delay", "1s"),
  amount("retry.backoff", "Backoff", "2"),
  amount("retry.max_delay", "Longest delay", "5m"),
  amount("timeout", "Timeout", "None"),
  amount("queue_timeout", "Queue timeout", "None"),
  choice("on_error", "When out of attempts", { fail: "Fail the run", continue: "Go on without it" }),
];

export const foreachSettings: Setting[] = [
  { key: "foreach", label: "Items", kind: "code", placeholder: "input.ids", hint: "Each run sees item and index." },
  amount("parallel", "At a time"),
];

export const repeatSettings = (ids: string[]): Setting[] => [
  code("repeat.while", "While", "nodes.page.next != null"),
  { ...code("repeat.from", "Go back to", "This node"), suggestions: ids, half: true },
  amount("repeat.max", "Most passes", "1000"),
];

export const limitSettings: Setting[] = [
  amount("rate.limit", "Starts"),
  amount("rate.per", "Per", "1s"),
  code("rate.key", "Rate key", "${input.tenant}"),
  amount("cache.for", "Cache for", "1h"),
  { ...code("cache.key", "Cache key"), half: true },
];

export const undoSettings = (types: string[]): Setting[] => [
  { ...code("compensate.type", "Undo with type", "func"), suggestions: types, half: true },
  { ...code("compensate.ref", "Undo ref"), half: true },
  { ...members("compensate.with", "Undo parameters"), hint: "This runs if the run fails or is cancelled later." },
];
