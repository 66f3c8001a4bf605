import { describeTerms, type Explanation, nameOfLine } from "@points-ledger/words";
import type { ReactNode } from "react";
import { Link } from "react-router";
import type { TimelineItem } from "../api-types";
import { useFormats } from "../formats";
import { links } from "../links";
import { useWords } from "../words";
import { type Fact, Facts, keyLink } from "./facts";
import { Icon, type Tone } from "./icon";
import { Why } from "./why";

const TONES: Record<TimelineItem["state"], Tone> = {
  applied: "good",
  duplicate: "plain",
  refused: "warn",
  scheduled: "busy",
  released: "plain",
  cancelled: "plain",
  queued: "busy",
  waiting: "warn",
  sent: "plain",
  failed: "bad",
  discarded: "plain",
};

const MOVE_NO_POINTS: TimelineItem["type"][] = ["FREEZE", "UNFREEZE"];
const LINKED_TERMS: Record<string, "search" | "order"> = { inviteeId: "search", refReqId: "order" };

interface Props {
  /** Newest first, because the question is nearly always about the latest order. */
  items: TimelineItem[];
  /** Ids that the page shows already, and no line repeats. */
  known: (string | null)[];
}

export function Timeline({ items, known }: Props): ReactNode {
  return (
    <ol className="timeline" reversed>
      {items.map((item) => (
        <Line
          key={[
            item.basis.kind,
            item.state,
            item.type,
            item.reqId,
            item.failureId,
            item.time,
            item.balanceAfter,
          ].join()}
          item={item}
          known={known}
        />
      ))}
    </ol>
  );
}

function Line({ item, known }: { item: TimelineItem; known: Props["known"] }): ReactNode {
  const words = useWords();
  const formats = useFormats();
  const { time, state, basis, failureId } = item;
  const explanation = item.explanation as Explanation;
  const isLate = explanation.some(({ kind }) => kind === "overdue");
  // An event that a service inserted has a row too, and is no failure for that.
  const hasFailed =
    basis.kind === "row" && (basis.reason !== null || basis.handled !== null || state === "failed");
  const tone = isLate ? "warn" : TONES[state];
  const { terms = {}, note } = basis.kind === "entry" ? basis : (item.asked ?? {});
  // An entry's figure and its sentences have said these.
  const said = basis.kind === "entry" ? ["point", "refReqId", "all"] : [];
  const facts: Fact[] = [
    ...describeTerms(terms, formats)
      .filter(({ field }) => !said.includes(field))
      .map(
        ({ field, label, text }): Fact => [
          label,
          field in LINKED_TERMS ? keyLink(text, LINKED_TERMS[field]) : text,
        ],
      ),
    [words.fields.rulesVersion, basis.kind === "entry" && basis.rulesVersion],
    [words.fields.note, note],
    [words.search.actor, item.actor],
    ...(["userId", "orderNo", "reqId"] as const).map(
      (name): Fact => [
        words.fields[name],
        !known.includes(item[name]) && keyLink(item[name], name === "userId" ? "search" : "order"),
      ],
    ),
  ];
  return (
    <li className={tone}>
      <Icon name={tone} />
      <div className="headline">
        <h3>{nameOfLine(item, formats)}</h3>
        {state !== "applied" && (
          <span className={`badge ${tone}`}>{isLate ? words.search.late : words.states[state]}</span>
        )}
        <time className="quiet" dateTime={time}>
          {formats.time(time)}
        </time>
      </div>
      {!MOVE_NO_POINTS.includes(item.type) && <Change item={item} />}
      <div className="details">
        <Why explanation={explanation}>
          {hasFailed && failureId !== undefined && (
            <Link to={links.failure(failureId)}>{words.failure.title(failureId)}</Link>
          )}
        </Why>
        <Facts layout="inline" facts={facts} />
      </div>
    </li>
  );
}

/** The large figure is what the user gained or lost: a capture that frees 20 of 100 held points is -80, not +20. */
function Change({ item: { point, held = 0, pending = 0, balanceAfter } }: { item: TimelineItem }): ReactNode {
  const { search: words, user } = useWords();
  const formats = useFormats();
  if (point === undefined) return null;
  const gained = point + held + pending;
  const onlyMoved = gained === 0;
  return (
    <div className="change">
      <strong className={onlyMoved ? "quiet" : gained > 0 ? "gain" : undefined}>
        {formats.signed(onlyMoved ? point : gained)}
      </strong>
      {held !== 0 && <span className="quiet">{`${user.held} ${formats.signed(held)}`}</span>}
      {pending !== 0 && <span className="quiet">{`${user.pending} ${formats.signed(pending)}`}</span>}
      {balanceAfter !== undefined && <span className="quiet">{words.after(balanceAfter)}</span>}
    </div>
  );
}
