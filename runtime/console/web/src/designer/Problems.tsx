import { CircleAlert, CircleCheck, CloudOff, LoaderCircle } from "lucide-react";
import type { Fault } from "../api/types";
import { plural, sentence } from "../lib/format";
import type { Verdict } from "./useValidation";

function summary({ faults, current, error }: Verdict) {
  if (error) return [CloudOff, "waiting", `Not checked. ${sentence(error.message)}`] as const;
  if (faults.length) return [CircleAlert, "failed", plural(faults.length, "problem")] as const;
  return current
    ? ([CircleCheck, "completed", "No problems"] as const)
    : ([LoaderCircle, "pending", "Checking…"] as const);
}

export function Problems({ verdict, onShow }: { verdict: Verdict; onShow: (fault: Fault) => void }) {
  const [Icon, status, text] = summary(verdict);
  return (
    <section className="problems" aria-label="Problems">
      <header className="row" role="status" data-status={status}>
        <Icon aria-hidden />
        <span className="clip">{text}</span>
      </header>
      {verdict.faults.length > 0 && (
        <ul>
          {verdict.faults.map((fault, i) => (
            <li key={i}>
              <button type="button" onClick={() => onShow(fault)}>
                <code className="muted">Line {fault.line}</code>
                <span>{sentence(fault.message)}</span>
              </button>
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}
