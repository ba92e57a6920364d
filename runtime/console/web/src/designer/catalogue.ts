import { useMemo } from "react";
import { useFlows, useStats } from "../api/queries";
import type { Member } from "../api/types";
import { newRule } from "./forms/nodeSettings";
import { list, mapping, type Value } from "./source/tree";

/** Something that the palette offers. */
export interface Offer {
  key: string;
  title: string;
  note: string;
  type: string;
  /** What a node of it is called at first. */
  id: string;
  node: Value;
}

const offer = (type: string, title: string, note: string, rest: Record<string, Value> = {}): Offer => ({
  key: type,
  title,
  note,
  type,
  id: type,
  node: mapping({ type, ...rest }),
});

const work = [
  offer("func", "Function", "Run by a worker"),
  offer("http", "HTTP request", "Call a service"),
  offer("mq", "Message", "Publish or request"),
  offer("flow", "Child flow", "Run another flow"),
  offer("human", "Human task", "Ask a person"),
];

const logic = [
  offer("set", "Set values", "Compute data"),
  offer("decide", "Decision table", "Pick by rules", {
    with: mapping({ rules: list([newRule]) }),
  }),
  offer("sleep", "Sleep", "Let time pass", { with: mapping({ for: "1m" }) }),
  offer("wait", "Wait", "Signal or event", { with: mapping({ signal: "go" }) }),
];

const builtIn = [...work, ...logic].map(({ type }) => type);

/** One offer for each ref that a worker names, and for each type of a user's that takes any ref. */
function subscribed(members: Member[]): (Offer & { ref?: string })[] {
  const offers = members
    .flatMap((member) => member.pools ?? [])
    .flatMap(({ type, refs }) => {
      if (!refs?.length) return builtIn.includes(type) ? [] : [offer(type, type, "Any ref")];
      return refs.map((ref) => ({
        key: `${type} ${ref}`,
        title: ref,
        note: type,
        type,
        ref,
        id: ref,
        node: mapping({ type, ref }),
      }));
    });
  return [...new Map(offers.map((each) => [each.key, each])).values()].sort((a, b) => a.key.localeCompare(b.key));
}

/** What a node can be: the built-in types, and what the workers now subscribe to. */
export function useCatalogue() {
  const members = useStats(1).data?.members;
  const flows = useFlows().data;
  return useMemo(() => {
    const live = subscribed(members ?? []);
    return {
      shelves: { Work: work, Logic: logic, "Subscribed now": live },
      types: [...new Set([...builtIn, ...live.map(({ type }) => type)])],
      refsOf: (type: string) =>
        type === "flow"
          ? (flows ?? []).map(({ flow }) => flow)
          : live.flatMap((each) => (each.type === type ? (each.ref ?? []) : [])),
    };
  }, [members, flows]);
}
