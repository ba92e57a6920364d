// The bodies of the HTTP API, as far as the console reads them. Times are RFC 3339.

export const runStatuses = ["queued", "running", "paused", "completed", "failed", "cancelled"] as const;
export const statuses = [...runStatuses, "pending", "waiting", "skipped"] as const;
export type Status = (typeof statuses)[number];

export const hasEnded = (status: Status) => ["completed", "failed", "cancelled", "skipped"].includes(status);

/** A failed run has ended but is not over, since it can be repaired. */
export const isOver = (status: Status) => status === "completed" || status === "cancelled";

export interface Identity {
  auth: boolean;
  name?: string;
  roles?: string[];
  groups?: string[];
}

export interface Run {
  id: string;
  flow: string;
  version: number;
  key?: string;
  status: Status;
  state?: string;
  triggers?: string[];
  compensating?: boolean;
  input?: unknown;
  output?: unknown;
  variables?: unknown;
  error?: string;
  parent?: string;
  initiator?: string;
  created_at: string;
  ended_at?: string;
  nodes?: Record<string, RunNode>;
}

export interface RunNode {
  status: Status;
  attempts: number;
  output?: unknown;
  error?: string;
  cached?: boolean;
  undone?: boolean;
  child?: string;
  items?: Items;
  queued_at?: string;
  started_at?: string;
  ended_at?: string;
}

export interface Items {
  total: number;
  done: number;
  failed: number;
}

export interface HistoryEvent {
  time: string;
  type: string;
  node?: string;
  key?: string;
  item?: number;
  attempt?: number;
  worker?: string;
  actor?: string;
  child?: string;
  detail?: string;
  input?: unknown;
  output?: unknown;
  error?: string;
}

export interface Explanation {
  summary?: string;
  holders?: string[];
  nodes: Record<string, Wait>;
  critical_path: string[];
}

export interface Wait {
  status: Status;
  reason: string;
  message: string;
  on?: string[];
  until?: string;
}

export interface Plan {
  kept?: Record<string, string>;
  dropped?: string[];
  added?: string[];
}

export interface Field {
  name: string;
  type?: string;
  description?: string;
  required?: boolean;
  default?: unknown;
  enum?: unknown[];
}

export interface InboxItem {
  id: string;
  run: string;
  flow: string;
  key?: string;
  node: string;
  name: string;
  description?: string;
  assignee: string;
  users?: string[];
  groups?: string[];
  form?: Field[];
  data?: unknown;
  created_at: string;
  due_at?: string;
}

export interface GraphNode {
  id: string;
  name?: string;
  type: string;
  ref?: string;
  line?: number;
  parent?: string;
  host?: string;
  foreach?: boolean;
  undoes?: string;
}

export interface GraphEdge {
  from: string;
  to: string;
  label?: string;
  kind: string;
}

export interface Topology {
  nodes: GraphNode[];
  edges: GraphEdge[];
}

export interface Graph extends Topology {
  flow: string;
  description?: string;
  form: "dag" | "state_machine" | "bpmn";
  inputs?: Field[];
  signals?: string[];
}

export interface Version {
  version: number;
  deployed_at: string;
  actor?: string;
  trial?: boolean;
}

export interface FlowSummary {
  flow: string;
  name?: string;
  version: number;
  disabled: boolean;
  draft?: boolean;
  versions?: Version[];
}

export interface Flow extends FlowSummary {
  live: number;
  changes?: HistoryEvent[];
  source?: string;
  graph?: Graph;
}

export interface Draft {
  text: string;
  revision: number;
  base: number;
  author?: string;
  updated_at?: string;
}

export interface Fault {
  line: number;
  column: number;
  message: string;
  node?: string;
}

export interface Validation {
  valid: boolean;
  errors?: Fault[];
  graphs?: Graph[];
}

export interface DeadLetter {
  id: string;
  run: string;
  flow: string;
  key?: string;
  node: string;
  item?: number;
  attempts: number;
  error: string;
  failed_at: string;
}

export interface Refusal {
  id: string;
  time: string;
  flow?: string;
  event: string;
  reason: string;
  data?: unknown;
}

export interface Minute {
  time: string;
  completed: number;
  failed: number;
  cancelled: number;
  durations?: number[];
}

export interface Member {
  id: string;
  role: string;
  pools?: { type: string; refs?: string[]; slots: number; busy: number }[];
  trouble?: Record<string, string>;
}

export interface Stats {
  queues?: { type: string; ref: string; depth: number; oldest: string }[];
  minutes?: Minute[];
  open_runs: number;
  dead_letters: number;
  members?: Member[];
}
