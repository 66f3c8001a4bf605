import { api } from "../../../api";

const NONE: string[] = [];

/** Only suggestions, so a form does without them until they come. */
export function useStations(): string[] {
  const options = { refetchInterval: false, staleTime: Infinity } as const;
  return api.useQuery("get", "/v1/rules/stations", undefined, options).data?.stations ?? NONE;
}
