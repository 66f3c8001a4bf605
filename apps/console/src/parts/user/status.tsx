import { useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useId, useState } from "react";
import { api } from "../../api";
import type { Account } from "../../api-types";
import { useCaller } from "../../caller";
import { useWords } from "../../words";
import { Confirm } from "../confirm";
import { ErrorNotice } from "../loaded";
import { Notice } from "../notice";
import { LONGEST_NOTE, newReqId, SURELY_NOT_APPLIED } from "./posting";

type Change = "FREEZE" | "UNFREEZE" | "CLOSE";

const TONES = { active: "good", frozen: "warn", closed: "bad" } as const;
const CHANGES: Record<Account["status"], Change[]> = {
  active: ["FREEZE", "CLOSE"],
  frozen: ["UNFREEZE", "CLOSE"],
  closed: [],
};

/** What the account may do, and the changes to that which the caller may make. */
export function Status({ account }: { account: Account }): ReactNode {
  const words = useWords().status;
  const { eventTypes } = useCaller();
  const [change, setChange] = useState<Change>();
  const { status, entries } = account;
  return (
    <section className="account-status" aria-label={words.title}>
      <p role="status">
        {entries > 0 && <span className={`badge ${TONES[status]}`}>{words.names[status]}</span>}{" "}
        {status !== "active" && words.means[status]}
      </p>
      <div className="buttons">
        {CHANGES[status]
          .filter((type) => eventTypes.includes(type))
          .map((type) => (
            <button key={type} type="button" onClick={() => setChange(type)}>
              {words.buttons[type]}
            </button>
          ))}
      </div>
      {change && <ChangeDialog type={change} account={account} onClose={() => setChange(undefined)} />}
    </section>
  );
}

function ChangeDialog({
  type,
  account,
  onClose,
}: {
  type: Change;
  account: Account;
  onClose(): void;
}): ReactNode {
  const { status: words, adjust, user } = useWords();
  const { name } = useCaller();
  const client = useQueryClient();
  const id = useId();
  // One for all its tries. A second FREEZE under another would undo a colleague's UNFREEZE in between.
  const [reqId] = useState(() => newReqId(type.toLowerCase()));
  const [note, setNote] = useState("");
  const [isChecked, setChecked] = useState(false);
  const posting = api.useMutation("post", "/v1/events", {
    onSuccess: () => client.invalidateQueries().then(onClose),
  });
  const { userId, balance, held, pending, entries } = account;
  const { error } = posting;
  const isUnknown = !!error && ![...SURELY_NOT_APPLIED, "signed_off"].includes(error.code);
  const lacksReason = isChecked && note.trim() === "";
  function confirm(): void {
    setChecked(true);
    if (note.trim()) posting.mutate({ body: { type, reqId, userId, note: note.trim() } });
  }
  return (
    <Confirm
      title={words.asks[type](userId)}
      confirm={isUnknown ? adjust.submit.unknown : words.confirms[type]}
      tone={type === "CLOSE" ? "danger" : "primary"}
      working={posting.isPending}
      onConfirm={confirm}
      onClose={onClose}
    >
      <p>{words.effects[type]}</p>
      {entries === 0 && (
        <Notice tone="warn" title={user.unknown}>
          {user.unknownHint}
        </Notice>
      )}
      {type === "CLOSE" && <Notice tone="warn">{words.writesOff(balance + held + pending)}</Notice>}
      <div className="field">
        <label htmlFor={id}>{adjust.reason}</label>
        <input
          id={id}
          required
          autoComplete="off"
          maxLength={LONGEST_NOTE}
          readOnly={posting.isPending || isUnknown}
          aria-invalid={lacksReason}
          aria-describedby={`${id}-fault`}
          value={note}
          onChange={({ target }) => setNote(target.value)}
        />
        {lacksReason && (
          <p id={`${id}-fault`} className="fault bad" role="alert">
            {adjust.noReason}
          </p>
        )}
        <p className="quiet">{adjust.recorded(name)}</p>
      </div>
      {isUnknown ? (
        <Notice tone="warn" title={adjust.unknown}>
          {adjust.unknownHint}
        </Notice>
      ) : (
        error && <ErrorNotice error={error} />
      )}
    </Confirm>
  );
}
