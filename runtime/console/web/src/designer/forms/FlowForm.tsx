import { get, list, mapping, string, type Value } from "../source/tree";
import type { Scope } from "./scope";
import { about, amount, choice, code, type Setting } from "./setting";
import { Group } from "./Settings";

function sourceSettings(trigger?: Value): Setting[] {
  if (get(trigger, "cron")) {
    return [
      { ...code("cron", "Cron", "0 6 * * *"), half: true },
      {
        key: "timezone",
        label: "Time zone",
        placeholder: "UTC",
        suggestions: Intl.supportedValuesOf("timeZone"),
        half: true,
      },
    ];
  }
  const stream = code("stream", "From stream", "Braid's own");
  if (get(trigger, "all")) {
    return [
      { key: "all.events", label: "Events", kind: "list" },
      { ...code("all.key", "For each key", "${event.id}"), half: true },
      amount("all.within", "Within", "24h"),
      stream,
    ];
  }
  return [
    code("event", "Event", "customers.changed"),
    amount("debounce.quiet", "Debounce until quiet", "Off"),
    amount("debounce.max", "But at most"),
    { ...code("debounce.key", "Debounce key", "${event.id}"), half: true },
    { ...stream, half: true },
  ];
}

const triggers: Setting = {
  key: "triggers",
  label: "Triggers",
  hint: "Without a trigger, the flow runs when it is started.",
  records: {
    noun: "trigger",
    starts: {
      Event: mapping({ event: "something.happened" }),
      Schedule: mapping({ cron: "0 6 * * *" }),
      "Several events": mapping({ all: mapping({ events: list([string("first"), string("second")]) }) }),
    },
    settings: (trigger) => [
      ...sourceSettings(trigger),
      code("when", "Condition", 'event.tier != "test"'),
      code("key", "Business key", "${event.id}"),
      { key: "input", label: "Input", kind: "mapping", placeholder: "The event's data" },
    ],
  },
};

const inputs: Setting = {
  key: "inputs",
  label: "Inputs",
  records: "fields",
  hint: "Without fields, any input is taken.",
};
const output: Setting = { key: "output", label: "Result", kind: "mapping", placeholder: "${nodes.ID}" };

const limits: Setting[] = [
  amount("timeout", "Timeout", "None"),
  choice("priority", "Priority", { normal: "Normal", high: "High", low: "Low" }, true),
  amount("concurrency.limit", "Open runs", "Any number"),
  choice("concurrency.overflow", "Beyond that", { queue: "Queue", skip: "Skip", replace: "Replace" }, true),
  code("concurrency.key", "For each key", "${input.id}"),
];

export function FlowForm({ scope }: { scope: Scope }) {
  return (
    <>
      <Group title="About" scope={scope} of={about} open />
      <Group title="Inputs" scope={scope} of={[inputs]} open />
      <Group title="Triggers" scope={scope} of={[triggers]} open />
      <Group title="Output" scope={scope} of={[output]} open />
      <Group title="Limits" scope={scope} of={limits} />
    </>
  );
}
