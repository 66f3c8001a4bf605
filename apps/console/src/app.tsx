import { QueryClientProvider } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Link, Route, Routes, useParams, useSearchParams } from "react-router";
import { createQueryClient } from "./api";
import type { Caller } from "./api-types";
import { CallerContext } from "./caller";
import { links } from "./links";
import { ActionPage } from "./pages/action";
import { ActionsPage } from "./pages/actions";
import { FailurePage } from "./pages/failure";
import { FailureEditPage } from "./pages/failure-edit";
import { FailuresPage } from "./pages/failures";
import { OverviewPage } from "./pages/overview";
import { ReportsPage } from "./pages/reports";
import { RulesPage } from "./pages/rules";
import { RulesEditPage } from "./pages/rules-edit";
import { RulesVersionPage, RulesVersionsPage } from "./pages/rules-versions";
import { SearchPage } from "./pages/search";
import { SignInPage } from "./pages/sign-in";
import { StaffPage } from "./pages/staff";
import { Empty, Page } from "./parts/page";
import { Shell } from "./parts/shell";
import { session } from "./session";
import { useWords } from "./words";

/** Signing in leaves the address alone, so it ends on the page that was asked for. */
export function App(): ReactNode {
  const now = session.use();
  if (now.kind === "signedIn") return <SignedIn key={now.token} caller={now.caller} />;
  return <SignInPage session={now} />;
}

/** Each sign-in has its own cache, so that no token is shown what another has read. */
function SignedIn({ caller }: { caller: Caller }): ReactNode {
  const [client] = useState(createQueryClient);
  return (
    <QueryClientProvider client={client}>
      <CallerContext value={caller}>
        <Shell>
          <Pages />
        </Shell>
      </CallerContext>
    </QueryClientProvider>
  );
}

function Pages(): ReactNode {
  const [params] = useSearchParams();
  const key = params.get("q")?.trim();
  return (
    <Routes>
      <Route index element={<OverviewPage />} />
      <Route path="failures" element={<FailuresPage />} />
      <Route path="failures/actions" element={<ActionsPage />} />
      <Route path="failures/actions/:name" element={<ActionByName />} />
      <Route path="failures/:id" element={<FailureById page={FailurePage} />} />
      <Route path="failures/:id/edit" element={<FailureById page={FailureEditPage} />} />
      <Route path="reports" element={<ReportsPage />} />
      <Route path="staff" element={<StaffPage />} />
      <Route path="search" element={key ? <SearchPage searched={key} /> : <NoSuchPage />} />
      <Route path="rules" element={<RulesPage />} />
      <Route path="rules/edit" element={<RulesEditPage />} />
      <Route path="rules/versions" element={<RulesVersionsPage />} />
      <Route path="rules/versions/:version" element={<VersionByNumber />} />
      <Route path="*" element={<NoSuchPage />} />
    </Routes>
  );
}

function ActionByName(): ReactNode {
  const { name = "" } = useParams();
  return <ActionPage key={name} name={name} />;
}

function FailureById({ page: Shown }: { page: typeof FailurePage }): ReactNode {
  const { id = "" } = useParams();
  return /^\d+$/.test(id) ? <Shown key={id} id={Number(id)} /> : <NoSuchPage />;
}

function VersionByNumber(): ReactNode {
  const { version = "" } = useParams();
  return /^\d{1,9}$/.test(version) ? (
    <RulesVersionPage key={version} version={Number(version)} />
  ) : (
    <NoSuchPage />
  );
}

function NoSuchPage(): ReactNode {
  const words = useWords();
  return (
    <Page title={words.shell.noPage}>
      <Empty icon="search" title={words.shell.noPageHint}>
        <Link to={links.overview()}>{words.overview.title}</Link>
      </Empty>
    </Page>
  );
}
