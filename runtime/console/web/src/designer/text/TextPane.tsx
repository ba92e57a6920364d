import { useEffect, useEffectEvent, useRef } from "react";
import type { Editor } from "../editor";

export function TextPane({ editor, onCursor }: { editor: Editor; onCursor: (line: number, position: number) => void }) {
  const frame = useRef<HTMLDivElement>(null);
  const report = useEffectEvent(onCursor);
  useEffect(() => editor.show(frame.current as HTMLElement, (line, position) => report(line, position)), [editor]);
  return (
    <>
      <div ref={frame} className="flow-file" />
      <small className="side-foot">
        <kbd>Tab</kbd> indents · <kbd>Esc</kbd> <kbd>Tab</kbd> leaves the text · <kbd>F8</kbd> next problem
      </small>
    </>
  );
}
