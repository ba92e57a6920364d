import type { Fault } from "../../api/types";
import { plural } from "../../lib/format";
import { Notice } from "../../ui/Notice";

export function Faults({ faults }: { faults: Fault[] }) {
  return (
    <Notice tone="failed">
      <strong>Mend {plural(faults.length, "problem")} first.</strong>
      {faults.map(({ line, message }) => `\nLine ${line}: ${message}`)}
    </Notice>
  );
}
