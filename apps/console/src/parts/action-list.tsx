import type { ReactNode } from "react";
import { Link } from "react-router";
import type { ActionRecord } from "../api-types";
import { links } from "../links";
import { useWords } from "../words";
import { When } from "./facts";
import type { Tone } from "./icon";

const TONES: Record<ActionRecord["action"], Tone> = {
  replay: "busy",
  discard: "bad",
  undo: "warn",
  edit: "good",
};

export function ActionList({ actions }: { actions: ActionRecord[] }): ReactNode {
  const words = useWords().history;
  return (
    <ol className="action-list">
      {actions.map(({ id, action, by, note, time, rows, leftAlone, undoneBy, undoable, edit }) => (
        <li key={id}>
          <span className={`badge ${TONES[action]}`}>{words.kinds[action]}</span>
          <div>
            <Link to={links.action(id)}>
              {action === "edit" ? words.edited(by, edit?.originalId ?? 0) : words.did[action](by, rows)}
            </Link>
            {leftAlone > 0 && <span className="chip">{words.leftAlone(leftAlone)}</span>}
            {action === "discard" && undoable < rows && (
              <span className="chip">
                {undoneBy !== null && undoable === 0 ? words.undone : words.notDiscarded(rows - undoable)}
              </span>
            )}
            {note && <p className="quiet">{note}</p>}
          </div>
          <span>
            <When time={time} />
          </span>
        </li>
      ))}
    </ol>
  );
}
