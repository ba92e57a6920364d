// Parsing a flow of thousands of nodes takes long enough to stall typing, so it has a thread of its own.

import type { Parsed } from "./parse";
import { readTree } from "./read";

addEventListener("message", ({ data: text }: MessageEvent<string>) => {
  try {
    postMessage({ root: readTree(text) } satisfies Parsed);
  } catch (error) {
    postMessage({ error: (error as Error).message } satisfies Parsed);
  }
});
