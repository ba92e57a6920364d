import { Plus, SearchX, Workflow } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { withParams } from "../api/http";
import { useFlows, useMay } from "../api/queries";
import type { FlowSummary } from "../api/types";
import { designerPage, flowPage, newFlowPage, useParam } from "../lib/url";
import { Button } from "../ui/Button";
import { TextInput } from "../ui/Inputs";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/States";
import { Table, type Column } from "../ui/Table";
import { FlowBadges } from "./FlowBadges";

const pageSize = 100;

/** A flow that was never published has only its draft to show. */
const hrefOf = ({ flow, version }: FlowSummary) => (version ? flowPage(flow) : designerPage(flow));

const columns: Column<FlowSummary>[] = [
  { title: "Flow", cell: (flow) => <Link href={hrefOf(flow)}>{flow.flow}</Link> },
  { title: "Name", cell: (flow) => flow.name },
  {
    title: "Status",
    width: 210,
    cell: (flow) => <FlowBadges live={flow.version} disabled={flow.disabled} draft={flow.draft} />,
  },
  { title: "Version", width: 90, cell: (flow) => flow.version || "–" },
  {
    title: "Runs",
    width: 100,
    numeric: true,
    cell: ({ flow }) => <Link href={withParams("/runs", { flow })}>See runs</Link>,
  },
];

export function FlowsPage() {
  const create = useMay("deployer") && (
    <Link href={newFlowPage} className="button primary">
      <Plus aria-hidden /> New flow
    </Link>
  );
  return (
    <Page title="Flows" actions={create}>
      <Loaded query={useFlows()}>
        {(flows) =>
          flows.length ? (
            <FlowList flows={flows} />
          ) : (
            <Empty icon={Workflow} title="No flows yet" action={create}>
              Draw one here, or deploy a file with <code>braid deploy flow.yaml</code>.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function FlowList({ flows }: { flows: FlowSummary[] }) {
  const [search, setSearch] = useParam("search");
  const [limit, setLimit] = useState(pageSize);
  const found = flows.filter(({ flow, name = "" }) => `${flow} ${name}`.toLowerCase().includes(search.toLowerCase()));
  return (
    <div className="page-body">
      <search className="filters">
        <TextInput label="Search" type="search" placeholder="An id or a name" value={search} onChange={setSearch} />
      </search>
      <div className="card listing">
        {found.length ? (
          <Table label="Flows" columns={columns} rows={found.slice(0, limit)} rowKey={({ flow }) => flow} />
        ) : (
          <Empty icon={SearchX} title="No flow matches" />
        )}
        {found.length > limit && (
          <div className="load-more">
            <Button onClick={() => setLimit(limit + pageSize)}>Load more</Button>
          </div>
        )}
      </div>
    </div>
  );
}
