import { Bug } from "lucide-react";
import { Component, type ReactNode } from "react";
import { visible } from "../../main/presentation/wording.ts";
import { Placeholder } from "./Placeholder.tsx";

/** Keeps a fault in one view from blanking the window. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { fault: string | null }> {
  override state: { fault: string | null } = { fault: null };

  static getDerivedStateFromError(error: unknown) {
    return { fault: String(error) };
  }

  override render() {
    const { fault } = this.state;
    if (fault === null) return this.props.children;
    return <Placeholder icon={Bug} title="This view ran into a bug" detail={visible(fault)} />;
  }
}
