import type { ReactNode } from "react";
import { useLocation } from "react-router";
import { useCaller } from "../caller";
import { links } from "../links";
import { session, signOut } from "../session";
import { useWords } from "../words";
import { Icon } from "./icon";
import { SearchBox } from "./search-box";
import { ShadowNotice } from "./shadow-notice";
import { Switches } from "./switches";
import { Tabs } from "./tabs";

export function Shell({ children }: { children: ReactNode }): ReactNode {
  const { shell, overview, failures, rules, reports, staff } = useWords();
  const { name, roles, timeZone } = useCaller();
  const now = session.use();
  // A sign-on is the proxy's to end.
  const hasToken = now.kind === "signedIn" && now.token !== undefined;
  const path = useLocation().pathname.replace(/(.)\/$/, "$1");
  return (
    <>
      {/* A button, because a link to #content would be taken for a change of page. */}
      <button type="button" className="skip" onClick={() => document.querySelector("h1")?.focus()}>
        {shell.skip}
      </button>
      <header className="top">
        <div>
          <span className="brand">
            <img src="icon.svg" alt="" />
            {shell.product}
          </span>
          <Tabs
            className="pages"
            label={shell.pages}
            tabs={[
              { to: links.overview(), label: overview.title, current: path === "/" },
              { to: links.failures(), label: failures.title, current: path.startsWith("/failures") },
              { to: links.rules, label: rules.title, current: path.startsWith("/rules") },
              { to: links.reports(), label: reports.title, current: path === "/reports" },
              { to: links.staff(), label: staff.tab, current: path === "/staff" },
            ]}
          />
          <SearchBox />
          <div className="switches">
            <Switches />
            {hasToken && (
              <button type="button" className="bare" title={shell.signOut} onClick={() => signOut()}>
                <Icon name="leave" />
              </button>
            )}
          </div>
        </div>
      </header>
      <main className="stack">
        <ShadowNotice />
        {children}
      </main>
      <footer>
        <span>
          {shell.caller(
            name,
            roles.map((role) => shell.roles[role]),
          )}
        </span>
        <span>{shell.zone(timeZone)}</span>
        <a href="openapi.json">OpenAPI</a>
      </footer>
    </>
  );
}
