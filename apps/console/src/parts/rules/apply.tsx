import { useQueryClient } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { api } from "../../api";
import type { Draft, Rules, Warning } from "../../api-types";
import { useCaller } from "../../caller";
import { isUnanswered } from "../../unanswered";
import { useWords } from "../../words";
import { Confirm } from "../confirm";
import { focus } from "../focus";
import { ErrorNotice } from "../loaded";
import { Notice } from "../notice";
import { Changes } from "./changes";
import type { Edit } from "./draft";
import { Warnings } from "./remarks";
import type { Called } from "./titles";

interface Props {
  edit: Edit;
  draft: Draft;
  warnings: Warning[];
  inForce: Rules;
  called: Called;
  onApplied(version: number): void;
  onClose(): void;
}

export function ApplyDialog({
  edit,
  draft,
  warnings,
  inForce,
  called,
  onApplied,
  onClose,
}: Props): ReactNode {
  const words = useWords().rules;
  const { name } = useCaller();
  const queries = useQueryClient();
  const applying = api.useMutation("post", "/v1/rules", {
    // Also with no answer, since the rules in force then tell whether it was applied.
    async onSettled(applied) {
      await queries.refetchQueries({ queryKey: api.queryOptions("get", "/v1/rules").queryKey });
      if (applied) onApplied(applied.version);
    },
  });
  const { error } = applying;
  return (
    <Confirm
      title={words.askApply(inForce.version + 1)}
      confirm={words.confirmApply}
      tone="primary"
      working={applying.isPending}
      onConfirm={() => applying.mutate({ body: edit })}
      onClose={onClose}
    >
      <Warnings warnings={warnings} called={called} />
      <Changes before={inForce} after={draft} />
      <p className="quiet">{words.applyHint(name)}</p>
      {error && <ErrorNotice error={error} more={isUnanswered(error) ? words.applyAgain : undefined} />}
    </Confirm>
  );
}

/** It takes the focus, which the dialog that has just closed had. */
export function Applied({ version, inForce }: { version: number; inForce: number }): ReactNode {
  const words = useWords().rules;
  return (
    <div className="applied" ref={focus} tabIndex={-1}>
      {version < inForce ? (
        <Notice tone="plain" title={words.wasApplied(version)}>
          {words.isReplaced(inForce)}
        </Notice>
      ) : (
        <Notice tone="good" title={words.applied(version)}>
          {words.appliedHint}
        </Notice>
      )}
    </div>
  );
}
