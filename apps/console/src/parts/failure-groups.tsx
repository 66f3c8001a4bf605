import { describeReason } from "@points-ledger/words";
import type { ReactNode } from "react";
import { Link } from "react-router";
import type { ErrorGroup } from "../api-types";
import { useFormats } from "../formats";
import { links } from "../links";
import { useWords } from "../words";
import { ActionButtons } from "./actions";
import { Evidence } from "./evidence";
import type { ListedStatus } from "./failure-tabs";
import { readableError, StakeFigures } from "./reason";

/** One line for each error, since one fix cures one error. */
export function FailureGroups({ groups, status }: { groups: ErrorGroup[]; status: ListedStatus }): ReactNode {
  const words = useWords().failures;
  const formats = useFormats();
  return (
    <ul className="card groups">
      {groups.map((group) => {
        const { errorKey, reason, identical } = group;
        const { title, meaning } = describeReason(reason, formats, group.cause);
        const error = readableError(group, formats);
        return (
          <li key={errorKey}>
            <div className="reason">
              <h2>
                {title} <code className="chip">{reason}</code>
              </h2>
              {error && (
                <p className="two-lines" title={error}>
                  {!identical && <span className="quiet">{words.suchAs}</span>}
                  <bdi>{error}</bdi>
                </p>
              )}
              {(groups.length === 1 || !error) && <p className="quiet">{meaning}</p>}
              {!error && <Evidence text={group.lastError} />}
            </div>
            <StakeFigures stake={group} />
            <div className="buttons">
              {groups.length > 1 && (
                <Link className="button bare" to={links.failures({ status, error: errorKey })}>
                  {words.show}
                </Link>
              )}
              <ActionButtons selection={{ errorKey, status }} discarded={status === "discarded"} />
            </div>
          </li>
        );
      })}
    </ul>
  );
}
