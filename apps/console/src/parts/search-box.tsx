import { type ReactNode, useEffect, useRef } from "react";
import { useLocation, useNavigate } from "react-router";
import { links } from "../links";
import { useWords } from "../words";
import { Icon } from "./icon";

export function SearchBox(): ReactNode {
  const label = useWords().shell.search;
  const address = useLocation();
  const navigate = useNavigate();
  const input = useRef<HTMLInputElement>(null);

  useEffect(() => {
    if (input.current) input.current.value = new URLSearchParams(address.search).get("q") ?? "";
  }, [address]);

  useEffect(() => {
    function focusOnSlash(event: KeyboardEvent): void {
      // Not `event.target`, which stops at the shadow root that the rules' editor is in.
      const isTyping = (event.composedPath()[0] as Element).closest(
        "input, textarea, select, [contenteditable], dialog",
      );
      if (event.key !== "/" || event.ctrlKey || event.metaKey || isTyping) return;
      event.preventDefault();
      input.current?.focus();
      input.current?.select();
    }
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);

  return (
    <search className="search-box">
      <form
        onSubmit={(event) => {
          event.preventDefault();
          const key = input.current?.value.trim();
          if (!key) return;
          // Repeating a search must not add a step for the Back button.
          const link = links.search(key);
          navigate(link, { replace: link === address.pathname + address.search });
        }}
      >
        <Icon name="search" />
        <input
          ref={input}
          type="search"
          aria-label={label}
          aria-keyshortcuts="/"
          placeholder={label}
          autoCapitalize="off"
          autoComplete="off"
          spellCheck={false}
        />
        <kbd>/</kbd>
      </form>
    </search>
  );
}
