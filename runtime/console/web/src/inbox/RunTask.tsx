import { Section } from "../ui/Page";
import { useTask } from "./queries";
import { TaskForm } from "./TaskForm";

/** The task that a node waits for, on the page of its run. */
export function RunTask({ id }: { id: string }) {
  const task = useTask(id).data;
  return (
    task && (
      <Section title="Task">
        <TaskForm task={task} />
      </Section>
    )
  );
}
