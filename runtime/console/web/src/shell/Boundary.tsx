import { TriangleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { Button } from "../ui/Button";
import { Empty } from "../ui/States";

/** Catches a page that fails to draw, most often because the server was upgraded under an open tab. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override render() {
    if (!this.state.error) return this.props.children;
    const reload = <Button onClick={() => location.reload()}>Reload</Button>;
    return (
      <Empty icon={TriangleAlert} title="This page could not be shown" action={reload}>
        {this.state.error.message}
      </Empty>
    );
  }
}
