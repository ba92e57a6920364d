import {
  Box,
  Braces,
  Circle,
  CircleDot,
  CircleStop,
  Diamond,
  DiamondPlus,
  Globe,
  Layers,
  Mail,
  Radio,
  Repeat,
  Send,
  SquareFunction,
  Table,
  Timer,
  UserRound,
  Workflow,
  Zap,
} from "lucide-react";
import { createElement } from "react";

const icons = new Map(
  Object.entries({
    func: SquareFunction,
    http: Globe,
    mq: Send,
    set: Braces,
    sleep: Timer,
    wait: Radio,
    flow: Workflow,
    human: UserRound,
    decide: Table,
    state: CircleDot,
    // The rest are BPMN's.
    start: Circle,
    end: CircleStop,
    terminate: CircleStop,
    error: Zap,
    timer: Timer,
    message: Mail,
    signal: Radio,
    subprocess: Layers,
    rule: Table,
    send: Send,
    loop: Repeat,
    exclusive: Diamond,
    inclusive: Diamond,
    "event-based": Diamond,
    parallel: DiamondPlus,
  }),
);

export function TypeIcon({ type }: { type: string }) {
  const icon = icons.get(type) ?? Box;
  return <span className="type-icon">{createElement(icon, { "aria-hidden": true })}</span>;
}
