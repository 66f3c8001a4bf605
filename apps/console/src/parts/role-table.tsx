import type { ReactNode } from "react";
import type { RoleView } from "../api-types";
import { useFormats } from "../formats";
import { useWords } from "../words";
import { Evidence } from "./evidence";
import type { Tone } from "./icon";

const ROLES: RoleView["role"][] = ["consumer", "retry-job", "scheduler", "api"];
const TONES: Record<RoleView["state"], Tone> = {
  ready: "good",
  starting: "busy",
  stopping: "busy",
  not_ready: "bad",
  stalled: "bad",
  silent: "warn",
};

/** A role of which no process is known gets a row too, so that its absence is seen. */
export function RoleTable({ roles, now }: { roles: RoleView[]; now: number }): ReactNode {
  const words = useWords().overview.roles;
  const formats = useFormats();
  return (
    <table className="ruled role-table">
      <thead>
        <tr>
          <th>{words.role}</th>
          <th>{words.state}</th>
          <th>{words.process}</th>
          <th>{words.holds}</th>
        </tr>
      </thead>
      <tbody>
        {ROLES.flatMap((name) => {
          const processes = roles.filter(({ role }) => role === name);
          if (processes.length === 0) {
            return (
              <tr key={name}>
                <td>{words.names[name]}</td>
                <td>
                  <span className="badge warn">{words.none}</span>
                </td>
                <td colSpan={2} className="quiet">
                  {words.without[name]}
                </td>
              </tr>
            );
          }
          return processes.map(({ host, pid, state, why, held, heldSince, startTime, seenTime }) => (
            <tr key={`${name} ${host} ${pid} ${startTime}`}>
              <td>{words.names[name]}</td>
              <td>
                <span className={`badge ${TONES[state]}`}>{words.states[state]}</span>
              </td>
              <td>
                {host} <span className="quiet">{words.pid(pid)}</span>
              </td>
              <td>
                {state === "silent"
                  ? words.lastSeen(formats.relative(seenTime, now))
                  : heldSince
                    ? words.held(held, formats.relative(heldSince, now))
                    : words.nothing}
                <Evidence text={why} />
              </td>
            </tr>
          ));
        })}
      </tbody>
    </table>
  );
}
