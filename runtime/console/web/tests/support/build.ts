import { execFileSync } from "node:child_process";
import { resolve } from "node:path";

export const root = resolve(import.meta.dirname, "../../../../..");
export const binary = resolve(import.meta.dirname, "../../node_modules/.cache/braid");

/** Builds the binary, which embeds ../dist as it now stands. */
export default function build() {
  // Debugging information is most of the time that linking takes.
  execFileSync("go", ["build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, "./cmd/braid"], {
    cwd: root,
    stdio: "inherit",
  });
}
