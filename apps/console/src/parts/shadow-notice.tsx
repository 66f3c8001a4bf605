import type { ReactNode } from "react";
import { api } from "../api";
import { useCaller } from "../caller";
import { useWords } from "../words";
import { Notice } from "./notice";

export function ShadowNotice(): ReactNode {
  const { shadow, shadowHint } = useWords().overview;
  const caller = useCaller();
  // Asked again, so that the notice goes when the shadow ends.
  const { data = caller } = api.useQuery("get", "/v1/me", {}, { enabled: caller.shadow === true });
  return (
    data.shadow && (
      <Notice tone="warn" title={shadow}>
        {shadowHint}
      </Notice>
    )
  );
}
