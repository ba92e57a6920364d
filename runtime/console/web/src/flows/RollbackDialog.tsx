import { path, post } from "../api/http";
import { FormDialog } from "../ui/Dialog";

export function RollbackDialog({ flow, version, onClose }: { flow: string; version: number; onClose: () => void }) {
  async function rollBack() {
    await post(path`/flows/${flow}/rollback`, { version });
    return `Version ${version} is live`;
  }
  return (
    <FormDialog
      danger
      title={`Make version ${version} live?`}
      submit="Make it live"
      change={rollBack}
      onClose={onClose}
    >
      <p>
        New runs of {flow} use version {version} and its triggers. Runs that are open stay on their own versions.
      </p>
    </FormDialog>
  );
}
