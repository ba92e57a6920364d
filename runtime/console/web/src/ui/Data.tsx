import { Copy } from "lucide-react";
import { useMemo, useState } from "react";
import { writeJSON } from "../api/json";
import { count } from "../lib/format";
import { Button, IconButton } from "./Button";
import { Section } from "./Page";
import { toast } from "./Toasts";

const shownAtFirst = 8000;
const tokens = /("(?:[^"\\]|\\.)*":?|-?\d[\d.eE+-]*|true|false|null)/;

const kindOf = (token: string) => (token.endsWith('":') ? "key" : token.startsWith('"') ? "string" : "literal");

function highlight(text: string) {
  return text.split(tokens).map((part, i) =>
    i % 2 ? (
      <span key={i} className={`token-${kindOf(part)}`}>
        {part}
      </span>
    ) : (
      part
    ),
  );
}

export function JSONView({ value }: { value: unknown }) {
  const text = useMemo(() => writeJSON(value, 2), [value]);
  const [whole, setWhole] = useState(false);
  return (
    <div className="json">
      <pre tabIndex={0}>{whole ? text : highlight(text.slice(0, shownAtFirst))}</pre>
      <CopyButton text={text} label="Copy as JSON" />
      {!whole && text.length > shownAtFirst && (
        <Button onClick={() => setWhole(true)}>Show all {count(text.length)} characters</Button>
      )}
    </div>
  );
}

export function DataSection({ title, value }: { title: string; value: unknown }) {
  if (value === undefined) return null;
  return (
    <Section title={title}>
      <JSONView value={value} />
    </Section>
  );
}

export function CopyButton({ text, label }: { text: string; label: string }) {
  // Browsers offer the clipboard only over HTTPS and on loopback.
  if (!isSecureContext) return null;
  const copy = () => navigator.clipboard.writeText(text).then(() => toast("Copied"), toast);
  return <IconButton icon={Copy} label={label} onClick={() => void copy()} />;
}
