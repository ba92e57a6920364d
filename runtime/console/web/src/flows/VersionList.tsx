import { GitCommitVertical } from "lucide-react";
import type { Flow } from "../api/types";
import { Time } from "../ui/Time";

interface Props {
  flow: Flow;
  chosen: number;
  onChoose: (version: number) => void;
}

/** A flow's versions, the newest first. */
export function VersionList({ flow, chosen, onChoose }: Props) {
  return (
    <ul className="list capped">
      {flow.versions?.toReversed().map(({ version, deployed_at, actor, trial }) => (
        <li key={version}>
          <button type="button" className="entry" aria-current={version === chosen} onClick={() => onChoose(version)}>
            <GitCommitVertical className="faint" aria-hidden />
            <span className="row">
              <strong className="grow">Version {version}</strong>
              {version === flow.live && (
                <span className="badge" data-status="completed">
                  Live
                </span>
              )}
              {trial && <span className="badge">Trial</span>}
            </span>
            <small>
              <Time at={deployed_at} />
              {actor && ` by ${actor}`}
            </small>
          </button>
        </li>
      ))}
    </ul>
  );
}
