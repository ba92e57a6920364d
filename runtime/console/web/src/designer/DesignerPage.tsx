import { useQuery } from "@tanstack/react-query";
import { useMay } from "../api/queries";
import { Loaded } from "../ui/States";
import { Designer } from "./Designer";
import "./designer.css";
import "./dialogs/dialogs.css";
import "./forms/forms.css";
import "./new-flow.css";
import { NewFlow } from "./NewFlow";
import { ReadOnly } from "./ReadOnly";
import { openSession } from "./session";

/** Edits the flow with an id, whether or not it exists yet. Without an id, it asks for one. */
export function DesignerPage({ id }: { id?: string }) {
  if (!useMay("deployer")) return <ReadOnly flow={id} />;
  return id === undefined ? <NewFlow /> : <Opened flow={id} />;
}

function Opened({ flow }: { flow: string }) {
  const session = useQuery({
    queryKey: ["session", flow],
    queryFn: () => openSession(flow),
    structuralSharing: false,
    staleTime: Infinity,
    gcTime: 0,
    meta: { fixed: true },
  });
  return <Loaded query={session}>{(opened) => <Designer session={opened} />}</Loaded>;
}
