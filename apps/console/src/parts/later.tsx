import { type ComponentType, lazy, type ReactNode } from "react";
import { ErrorNotice } from "./loaded";

function Missing(): ReactNode {
  return <ErrorNotice error={{ code: "no_answer", message: "" }} again={() => location.reload()} />;
}

/** A part whose code is fetched when it is first shown. Put it inside a `Suspense`. */
export function later<Props extends object>(
  load: () => Promise<{ default: ComponentType<Props> }>,
): ComponentType<Props> {
  return lazy<ComponentType<Props>>(() => load().catch(() => ({ default: Missing })));
}
