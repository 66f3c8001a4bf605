import type { ReactNode } from "react";
import { Link, Navigate, useSearchParams } from "react-router";
import { api, inPath, REFRESH_MS } from "../api";
import type { TimelineItem, Trace } from "../api-types";
import { useMay } from "../caller";
import { links } from "../links";
import { Evidence } from "../parts/evidence";
import { Loaded } from "../parts/loaded";
import { Notice } from "../parts/notice";
import { Empty, Page } from "../parts/page";
import { TraceCards } from "../parts/trace-cards";
import { UserView } from "../parts/user/user-view";
import { useWords } from "../words";

/** A key that is a user's id gives that user's page, unless it was asked for as an order. The other is a click away. */
export function SearchPage({ searched }: { searched: string }): ReactNode {
  const words = useWords();
  const may = useMay();
  const as = useSearchParams()[0].get("as");
  const isTheirs = ({ userId }: TimelineItem): boolean => userId === searched;
  const isOrders = ({ orderNo, reqId }: TimelineItem): boolean => orderNo === searched || reqId === searched;
  const isOthersOrder = (item: TimelineItem): boolean => isOrders(item) && !isTheirs(item);
  const isInOutbox = (item: TimelineItem): boolean =>
    isTheirs(item) && item.explanation.some(({ kind }) => kind === "in_outbox");
  const isUser = (trace?: Trace): boolean =>
    as === "user" || (as !== "order" && !!trace?.timeline.some(isTheirs));
  const query = api.useQuery(
    "get",
    "/v1/trace/{key}",
    { params: { path: { key: inPath(searched) } } },
    // A user's page refreshes its own parts, but only a trace has other users' orders and the services' databases.
    {
      refetchInterval: ({ state: { data } }) =>
        (!isUser(data) || !!data?.timeline.some((item) => isInOutbox(item) || isOthersOrder(item))) &&
        REFRESH_MS,
    },
  );
  const timeline = query.data?.timeline ?? [];
  const unread = query.data?.unreadOutboxes.map(({ outbox, error }) => (
    <Notice key={outbox} tone="warn">
      {words.search.unread(outbox)} <Evidence text={error} />
    </Notice>
  ));
  // The key as it was typed is tried first, since an id may really hold such characters.
  const plain = plainly(searched);
  if (!as && query.data && timeline.length === 0 && plain && plain !== searched)
    return <Navigate to={links.search(plain)} replace />;

  if (isUser(query.data)) {
    const others = query.data && {
      ...query.data,
      timeline: timeline.filter((item) => !isTheirs(item)),
      truncated: false,
    };
    return (
      <Page key={`user ${searched}`} title={searched} lead={words.fields.userId}>
        {unread}
        {timeline.some(isOthersOrder) && (
          <Notice tone="warn">
            {words.search.alsoOrder} <Link to={links.order(searched)}>{words.search.openOrder}</Link>
          </Notice>
        )}
        <UserView userId={searched} inOutboxes={timeline.filter(isInOutbox)}>
          {others && <TraceCards trace={others} heading={words.search.also} />}
        </UserView>
      </Page>
    );
  }
  const shown = timeline.filter((item) => isOrders(item) || !isTheirs(item));
  return (
    <Page key={searched} title={searched}>
      {unread}
      {timeline.some(isTheirs) && (
        <Notice tone="plain">
          {words.search.alsoUser} <Link to={links.user(searched)}>{words.search.openUser}</Link>
        </Notice>
      )}
      <Loaded query={query}>
        {(trace) =>
          shown.length > 0 ? (
            <TraceCards trace={{ ...trace, timeline: shown }} heading={words.search.timeline} />
          ) : (
            <Empty icon="search" title={words.search.nothing}>
              {words.search.nothingHint}{" "}
              {may.adjust && <Link to={links.user(searched)}>{words.search.asUser}</Link>}
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

/** Without a Chinese keyboard's full-width forms, and the invisible marks that come with text copied from a chat. */
function plainly(key: string): string {
  return key
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .trim();
}
