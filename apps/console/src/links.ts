type Query = Record<string, string | number | undefined>;

function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, `${value}`]],
  );
  return given.length === 0 ? path : `${path}?${new URLSearchParams(given)}`;
}

/** The pages' addresses, after the `#`. Alert mails, docs and bookmarks hold them, so they must not change. */
export const links = {
  overview: (range?: string) => withQuery("/", { range }),
  failures: (query: Query = {}) => withQuery("/failures", query),
  failure: (id: number) => `/failures/${id}`,
  editFailure: (id: number) => `/failures/${id}/edit`,
  actions: "/failures/actions",
  /** By its id or its time. */
  action: (name: number | string, outcome?: string) => withQuery(`/failures/actions/${name}`, { outcome }),
  reports: (query: Query = {}) => withQuery("/reports", query),
  staff: (query: Query = {}) => withQuery("/staff", query),
  /** Even if nothing is known of that user. */
  user: (id: string) => withQuery("/search", { q: id, as: "user" }),
  /** An order number or a reqId, even if it is a user's id too. */
  order: (key: string) => withQuery("/search", { q: key, as: "order" }),
  search: (key: string) => withQuery("/search", { q: key }),
  rules: "/rules",
  editRules: (query: { view?: "yaml" | "new"; rule?: string } = {}) => withQuery("/rules/edit", query),
  rulesVersions: (before?: number) => withQuery("/rules/versions", { before }),
  rulesVersion: (version: number) => `/rules/versions/${version}`,
};
