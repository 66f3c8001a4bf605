import type { ReactNode } from "react";
import type { OutboxView } from "../api-types";
import { useFormats } from "../formats";
import { useWords } from "../words";
import { Evidence } from "./evidence";

export function OutboxTable({ outboxes, now }: { outboxes: OutboxView[]; now: number }): ReactNode {
  const words = useWords().overview.outboxes;
  const formats = useFormats();
  return (
    <table className="ruled role-table outbox-table">
      <thead>
        <tr>
          <th>{words.database}</th>
          <th>{words.state}</th>
          <th>{words.waiting}</th>
        </tr>
      </thead>
      <tbody>
        {outboxes.map(({ name, problem, waiting, oldest }) => (
          <tr key={name}>
            <td>{name}</td>
            <td>
              <span className={`badge ${problem ? "bad" : "good"}`}>
                {problem ? words.inTrouble : words.alive}
              </span>
            </td>
            <td>
              {waiting === null ? words.unknown : formats.number(waiting)}
              {oldest && words.oldest(formats.relative(oldest, now))}
              <Evidence text={problem} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
