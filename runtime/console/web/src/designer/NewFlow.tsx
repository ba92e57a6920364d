import { useMutation } from "@tanstack/react-query";
import { CircleDot, FileCode, Workflow } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { hasStatus } from "../api/http";
import { sentence } from "../lib/format";
import { designerPage } from "../lib/url";
import { Button } from "../ui/Button";
import { CodeInput, TextInput } from "../ui/Inputs";
import { Notice } from "../ui/Notice";
import { Page } from "../ui/Page";
import { writeDraft } from "./draft";
import { readLive } from "./session";
import { checkID } from "./source/rename";
import { templates } from "./templates";
import { validate } from "./useValidation";

const starts = [
  { form: "nodes", icon: Workflow, title: "Nodes", note: "Draw steps that run in order or side by side." },
  { form: "states", icon: CircleDot, title: "State machine", note: "Write states, and the transitions between them." },
  { form: "pasted", icon: FileCode, title: "Existing text", note: "Paste a flow in YAML, JSON or BPMN." },
] as const;

/** The id of a pasted flow, which must be valid for it to have one. */
async function idOf(text: string): Promise<string> {
  const { faults, graphs } = await validate(text);
  if (graphs[0]) return graphs[0].flow;
  const [first] = faults.map(({ line, message }) => `Line ${line}: ${message}.`);
  throw new Error(`${first ?? ""} To mend this in the designer, give the flow's id.`);
}

async function create(flow: string, text: string) {
  checkID(flow);
  const taken = new Error(`There is already a flow or a draft called “${flow}”.`);
  if (await readLive(flow)) throw taken;
  await writeDraft(flow, { text, revision: 0, base: 0 }).catch((error: unknown) => {
    throw hasStatus(error, 409) ? taken : error;
  });
  return flow;
}

export function NewFlow() {
  const [, navigate] = useLocation();
  const [id, setID] = useState("");
  const [form, setForm] = useState<(typeof starts)[number]["form"]>("nodes");
  const [pasted, setPasted] = useState("");
  const { mutate, error, isPending } = useMutation({
    mutationFn: async (flow: string) =>
      form === "pasted" ? create(flow || (await idOf(pasted)), pasted) : create(flow, templates[form](flow)),
    onSuccess: (flow) => navigate(designerPage(flow)),
  });

  return (
    <Page title="New flow" trail={[["Flows", "/flows"]]}>
      <div className="page-body">
        <form
          className="card stack new-flow"
          onSubmit={(event) => {
            event.preventDefault();
            mutate(id.trim());
          }}
        >
          <TextInput
            autoFocus
            required={form !== "pasted"}
            label="Id"
            placeholder={form === "pasted" ? "The id in the text" : "customer-refresh"}
            hint="Letters, digits, dashes, underscores and dots. Runs and other flows know the flow by it."
            value={id}
            onChange={setID}
          />
          <div className="field" role="radiogroup" aria-label="Begin with">
            <span className="label">Begin with</span>
            <div className="starts">
              {starts.map(({ icon: Icon, ...start }) => (
                <label key={start.form}>
                  <input type="radio" name="form" checked={form === start.form} onChange={() => setForm(start.form)} />
                  <span className="type-icon">
                    <Icon aria-hidden />
                  </span>
                  <strong>{start.title}</strong>
                  <small>{start.note}</small>
                </label>
              ))}
            </div>
          </div>
          {form === "pasted" && <CodeInput required label="Text" value={pasted} onChange={setPasted} />}
          {error && <Notice tone="failed">{sentence(error.message)}</Notice>}
          <Button type="submit" tone="primary" className="push" disabled={isPending}>
            Create
          </Button>
        </form>
      </div>
    </Page>
  );
}
