import { string } from "./source/tree";
import { inline } from "./source/write";

const heading = (flow: string) => `flow: ${inline(string(flow), "block")}\n`;

/** The text that a new flow of each form begins with. */
export const templates = {
  nodes: (flow: string) => `${heading(flow)}nodes: {}\n`,
  states: (flow: string) => `${heading(flow)}initial: open
states:
  open: {}
  approved: {final: true}
  rejected: {}
transitions:
  - {from: open, to: approved, trigger: approve}
  - {from: open, to: rejected, trigger: reject}
  - {from: rejected, to: open, trigger: resubmit}
`,
};
