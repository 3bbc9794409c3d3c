import { Component, type ReactNode } from "react";
import { messageOf } from "../api/request.ts";
import { Problem } from "../ui/layout.tsx";

/** Keeps the navigation alive when a page fails, as one does if the gateway was upgraded under an open tab. */
export class Guard extends Component<{ children: ReactNode }, { error?: string }> {
  override state: { error?: string } = {};

  static getDerivedStateFromError = (error: unknown) => ({ error: messageOf(error) });

  override render() {
    const { error } = this.state;
    if (error === undefined) return this.props.children;
    return <Problem retry={() => location.reload()}>{`This page could not be shown: ${error}`}</Problem>;
  }
}
