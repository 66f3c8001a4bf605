import { api, REFRESH_MS } from "../../api";

/** A version never changes, so it is asked for only until it has come. */
export const useVersion = (version: number, enabled = true) =>
  api.useQuery(
    "get",
    "/v1/rules/versions/{version}",
    { params: { path: { version } } },
    {
      enabled,
      refetchInterval: ({ state }) => (state.data || state.error?.code === "not_found" ? false : REFRESH_MS),
    },
  );
