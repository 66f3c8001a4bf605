// An adjustment applies once because it keeps one reqId, however often it is sent.
import { useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { api } from "../../api";
import type { RequestError } from "../../request";
import { stored } from "../../storage";
import { newReqId, SURELY_NOT_APPLIED } from "./posting";

interface Adjustment {
  reqId: string;
  point: number;
  note: string;
}

/** `isDraft`: it never reached the ledger, because the session had ended. */
type Kept = Adjustment & { isDraft?: true };

const SESSION_ENDED = ["signed_off", "unauthorized"];

interface Sending {
  /** What the form held before the page was loaded again. */
  kept: Adjustment | undefined;
  /** From when it is sent until it has been turned down. It can then be sent again, but not changed. */
  sent: Adjustment | undefined;
  state: "editing" | "sending" | "unknown" | "applied";
  error: Pick<RequestError, "code" | "message" | "cause"> | null;
  send(point: number, note: string): void;
  startAnother(): void;
}

export function useAdjustment(userId: string): Sending {
  const client = useQueryClient();
  // Kept for the tab, so that a reload after a timeout, or signing in again, offers the same one and not an empty form.
  const unsettled = stored("sessionStorage", `points.adjustment.${userId}`);
  const [kept] = useState<Kept | undefined>(() => JSON.parse(unsettled.get() ?? "null") ?? undefined);
  const [sent, setSent] = useState<Adjustment | undefined>(kept?.isDraft ? undefined : kept);
  const [reqId, setReqId] = useState(() => kept?.reqId ?? newReqId("adjust"));
  const posting = api.useMutation("post", "/v1/events");

  async function send(point: number, note: string): Promise<void> {
    const adjustment = sent ?? { reqId, point, note };
    unsettled.set(JSON.stringify(adjustment));
    setSent(adjustment);
    try {
      await posting.mutateAsync({ body: { type: "ADJUST", userId, ...adjustment } });
      unsettled.set(null);
      void client.invalidateQueries();
    } catch (error) {
      const { code } = error as RequestError;
      // The end of a session says nothing of an earlier try.
      const isDraft = !sent && SESSION_ENDED.includes(code);
      if (!isDraft && !SURELY_NOT_APPLIED.includes(code)) return;
      unsettled.set(isDraft ? JSON.stringify({ ...adjustment, isDraft }) : null);
      setSent(undefined);
    }
  }

  return {
    kept,
    sent,
    state: posting.isPending ? "sending" : posting.isSuccess ? "applied" : sent ? "unknown" : "editing",
    error: posting.error,
    send,
    startAnother() {
      unsettled.set(null);
      setSent(undefined);
      setReqId(newReqId("adjust"));
      posting.reset();
    },
  };
}
