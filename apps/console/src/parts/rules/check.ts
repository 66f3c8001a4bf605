import { keepPreviousData } from "@tanstack/react-query";
import { api, REFRESH_MS, type RequestError } from "../../api";
import type { Draft, Mistake, Warning } from "../../api-types";
import { useSettled } from "./settled";

export interface Check {
  /** False while the rest is still about an earlier text. */
  isCurrent: boolean;
  mistakes: Mistake[];
  warnings: Warning[];
  draft: Draft | undefined;
  error: Pick<RequestError, "code" | "message"> | null;
  /** Warnings depend on the day, the rules in force and the budgets, as well as on the text. */
  again(): void;
}

const NONE: never[] = [];

/** Has the API check the text as it is typed. */
export function useCheck(source: string): Check {
  const settled = useSettled(source);
  const { data, error, isPlaceholderData, refetch } = api.useQuery(
    "post",
    "/v1/rules/check",
    { body: { source: settled } },
    { placeholderData: keepPreviousData, refetchInterval: ({ state }) => (state.data ? false : REFRESH_MS) },
  );
  return {
    isCurrent: settled === source && data !== undefined && !isPlaceholderData,
    mistakes: data?.mistakes ?? NONE,
    warnings: data?.warnings.map(({ warning }) => warning as Warning) ?? NONE,
    draft: data?.draft ?? undefined,
    error,
    again: () => void refetch(),
  };
}
