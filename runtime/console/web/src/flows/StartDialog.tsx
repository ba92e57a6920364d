import { useState } from "react";
import { useLocation } from "wouter";
import { path, post } from "../api/http";
import type { Field, Run } from "../api/types";
import { usePerson } from "../inbox/person";
import { runPage } from "../lib/url";
import { FormDialog } from "../ui/Dialog";
import { TextInput } from "../ui/Inputs";
import { useFields } from "../ui/useFields";

interface Props {
  flow: string;
  version: number;
  inputs?: Field[];
  onClose: () => void;
}

/** Starts a run, and opens it. */
export function StartDialog({ flow, version, inputs, onClose }: Props) {
  const [, navigate] = useLocation();
  const [key, setKey] = useState("");
  const me = usePerson();
  const input = useFields(inputs, "Input");

  async function start() {
    const run = await post<Run>(path`/flows/${flow}/runs`, { input: input.read(), key, version, user: me.name });
    navigate(runPage(run.id));
    return undefined;
  }

  return (
    <FormDialog title={`Run version ${version} of ${flow}`} submit="Start" change={start} onClose={onClose}>
      {input.inputs}
      <TextInput
        label="Business key"
        hint="Optional. A key that was used before opens that run, and starts none."
        value={key}
        onChange={setKey}
      />
    </FormDialog>
  );
}
