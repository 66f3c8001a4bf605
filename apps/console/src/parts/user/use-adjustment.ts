// An adjustment applies once because it keeps one reqId, however often it is sent.
import { useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { api } from "../../api";
import type { RequestError } from "../../request";
import { stored } from "../../storage";

interface Adjustment {
  reqId: string;
  point: number;
  note: string;
}

/** After any other error the ledger may have applied it, or may still. */
const SURELY_NOT_APPLIED = [
  "invalid",
  "refused",
  "conflict",
  "forbidden",
  "bad_request",
  "too_large",
  "failed",
];

interface Sending {
  /** From when it is sent until it has been turned down. It can then be sent again, but not changed. */
  sent: Adjustment | undefined;
  state: "editing" | "sending" | "unknown" | "applied";
  error: Pick<RequestError, "code" | "message" | "cause"> | null;
  send(point: number, note: string): void;
  startAnother(): void;
}

export function useAdjustment(userId: string): Sending {
  const client = useQueryClient();
  // Kept for the tab, so that a reload after a timeout offers the same one again, and not an empty form.
  const unsettled = stored("sessionStorage", `points.adjustment.${userId}`);
  const [sent, setSent] = useState<Adjustment | undefined>(
    () => JSON.parse(unsettled.get() ?? "null") ?? undefined,
  );
  const [reqId, setReqId] = useState(() => sent?.reqId ?? newReqId());
  const posting = api.useMutation("post", "/v1/events", {
    onSuccess() {
      unsettled.set(null);
      void client.invalidateQueries();
    },
    onError({ code }) {
      if (!SURELY_NOT_APPLIED.includes(code)) return;
      unsettled.set(null);
      setSent(undefined);
    },
  });
  return {
    sent,
    state: posting.isPending ? "sending" : posting.isSuccess ? "applied" : sent ? "unknown" : "editing",
    error: posting.error,
    send(point, note) {
      const adjustment = sent ?? { reqId, point, note };
      unsettled.set(JSON.stringify(adjustment));
      setSent(adjustment);
      posting.mutate({ body: { type: "ADJUST", userId, ...adjustment } });
    },
    startAnother() {
      unsettled.set(null);
      setSent(undefined);
      setReqId(newReqId());
      posting.reset();
    },
  };
}

/** `crypto.randomUUID` is missing on a page that is served over plain HTTP. */
function newReqId(): string {
  const digits = Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  );
  return `adjust-${digits.join("")}`;
}
