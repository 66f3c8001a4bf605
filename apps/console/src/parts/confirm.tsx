import { type ReactNode, useEffect, useId, useRef } from "react";
import { useWords } from "../words";

interface Props {
  title: string;
  confirm: string;
  tone: "primary" | "danger";
  /** While the outcome is awaited, the dialog cannot be closed. */
  working?: boolean;
  /** Small print, beside the buttons. */
  aside?: string;
  /** Without it there is nothing to confirm yet. */
  onConfirm?(): void;
  onClose(): void;
  children: ReactNode;
}

export function Confirm({
  title,
  confirm,
  tone,
  working,
  aside,
  onConfirm,
  onClose,
  children,
}: Props): ReactNode {
  const words = useWords().actions;
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => {
    dialog.current?.showModal();
    // The focus would otherwise scroll a long one to its end.
    dialog.current?.scrollTo(0, 0);
  }, []);
  return (
    // A browser lets no page refuse a second Escape, so while it is working the dialog opens again instead.
    <dialog
      ref={dialog}
      aria-labelledby={titleId}
      onClose={() => (working ? dialog.current?.showModal() : onClose())}
    >
      <div className="stack">
        <h2 id={titleId}>{title}</h2>
        {children}
        <div className="buttons">
          {aside && <span className="quiet">{aside}</span>}
          {/* First, so that it has the focus: a second Enter must not confirm what nobody has read. */}
          <button type="button" disabled={working} onClick={() => dialog.current?.close()}>
            {words.cancel}
          </button>
          <button type="button" className={tone} disabled={working || !onConfirm} onClick={onConfirm}>
            {working ? words.working : confirm}
          </button>
        </div>
      </div>
    </dialog>
  );
}
