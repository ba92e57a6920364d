import type { ReactNode } from "react";
import type { Params } from "../api/http";
import { useList } from "../api/queries";
import type { Run } from "../api/types";
import { Listing } from "../ui/States";
import { RunsTable } from "./RunsTable";

export function RunList({ filter, empty }: { filter: Params; empty: ReactNode }) {
  return (
    <Listing query={useList<Run>("/runs", "runs", filter)} empty={empty}>
      {(runs) => <RunsTable runs={runs} />}
    </Listing>
  );
}
