import {
  Box,
  Braces,
  Circle,
  CircleDot,
  CircleStop,
  Diamond,
  Globe,
  Layers,
  Radio,
  Send,
  SquareFunction,
  Table,
  Timer,
  UserRound,
  Workflow,
  type LucideIcon,
} from "lucide-react";

// BPMN has many types for each idea, so these match by a part of the name.
const icons: [RegExp, LucideIcon][] = [
  [/^func$/, SquareFunction],
  [/^http$/, Globe],
  [/^mq$/, Send],
  [/^set$/, Braces],
  [/^sleep$|timer/i, Timer],
  [/^wait$|catch|receive|boundary/i, Radio],
  [/^flow$|^call/, Workflow],
  [/^human$|^user/, UserRound],
  [/^decide$/, Table],
  [/^state$/, CircleDot],
  [/gateway/i, Diamond],
  [/^start/, Circle],
  [/^end/, CircleStop],
  [/sub.?process|^scope$/i, Layers],
];

export function TypeIcon({ type }: { type: string }) {
  const [, Icon] = icons.find(([pattern]) => pattern.test(type)) ?? [null, Box];
  return (
    <span className="type-icon">
      <Icon aria-hidden />
    </span>
  );
}
