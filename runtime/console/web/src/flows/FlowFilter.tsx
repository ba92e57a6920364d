import { useFlows } from "../api/queries";
import { Select } from "../ui/Inputs";

export function FlowFilter(props: { value: string; onChange: (flow: string) => void }) {
  const flows = useFlows().data?.map(({ flow }) => flow) ?? [];
  return <Select label="Flow" options={[["", "Any flow"], ...flows]} {...props} />;
}
