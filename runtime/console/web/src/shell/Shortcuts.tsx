import { Dialog } from "../ui/Dialog";
import { places } from "./places";

const mod = navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl";

const shortcuts = [
  ["Go to a page, flow or run", "/"],
  ...places.map(({ title, key }) => [title, "g", key]),
  ["Select the node in focus", "Enter"],
  ["Go from the selected node to its panel", "Enter"],
  ["Clear the selection", "Esc"],
  ["Designer: remove the selected node or edge", "Delete"],
  ["Designer: add a node", "a"],
  ["Designer: save the draft now", mod, "S"],
  ["Designer: undo", mod, "Z"],
  ["Designer: redo", mod, "Shift", "Z"],
];

export function Shortcuts({ onClose }: { onClose: () => void }) {
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <div className="dialog-body stack">
        {shortcuts.map(([what, ...keys]) => (
          <div key={what} className="row">
            <span className="grow">{what}</span>
            {keys.map((key) => (
              <kbd key={key}>{key}</kbd>
            ))}
          </div>
        ))}
      </div>
    </Dialog>
  );
}
