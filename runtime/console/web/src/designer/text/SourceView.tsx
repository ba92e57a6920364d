import { unifiedMergeView } from "@codemirror/merge";
import { EditorState } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { useEffect, useRef } from "react";
import { languageOf, look } from "./look";

const changesSince = (original: string) =>
  unifiedMergeView({
    original,
    mergeControls: false,
    collapseUnchanged: { margin: 3, minSize: 6 },
    diffConfig: { scanLimit: 20_000, timeout: 500 },
  });

interface Props {
  label: string;
  text: string;
  /** An earlier text. With it, the view shows what has changed since. */
  since?: string;
}

/** Shows a flow file that cannot be edited. */
export function SourceView({ label, text, since }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const view = new EditorView({
      parent: frame.current as HTMLElement,
      doc: text,
      extensions: [
        look(label),
        languageOf(text),
        EditorState.readOnly.of(true),
        EditorView.editable.of(false),
        EditorView.lineWrapping,
        since === undefined ? [] : changesSince(since),
      ],
    });
    return () => view.destroy();
  }, [label, text, since]);
  return <div ref={frame} className="flow-file framed" />;
}
