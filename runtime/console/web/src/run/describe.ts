import type { HistoryEvent } from "../api/types";
import { sentence } from "../lib/format";

const phrases = new Map([
  ["run.pause", "Run paused"],
  ["run.resume", "Run resumed"],
  ["run.cancel", "Cancel requested"],
  ["run.withdraw", "Run withdrawn"],
  ["run.retry", "Run retried"],
  ["run.migrate", "Run migrated"],
  ["run.signal", "Signal received"],
  ["run.transition", "Transition"],
  ["run.refused", "Transition refused"],
  ["node.skip", "Skip requested"],
  ["node.rerun", "Rerun requested"],
  ["node.retry", "Retried"],
  ["node.fire", "Timer fired"],
  ["node.claim", "Claimed"],
  ["node.release", "Released"],
  ["node.reassign", "Reassigned"],
  ["node.escalate", "Escalated"],
  ["node.send", "Sent"],
]);

/** What happened, in a few words. */
export function describe({ type, attempt, actor }: HistoryEvent): string {
  const tried = attempt ? `Attempt ${attempt} ` : "";
  const phrase = type.replace("attempt.running", "attempt.started").replace("attempt.", tried).replace("node.", "");
  return (phrases.get(type) ?? sentence(phrase.replace(".", " "))) + (actor ? ` by ${actor}` : "");
}

export const subjectOf = ({ node = "", item }: Pick<HistoryEvent, "node" | "item">) =>
  item === undefined ? node : `${node}[${item}]`;
