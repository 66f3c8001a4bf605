import { type ReactNode, useState } from "react";
import { Link, useNavigate, useSearchParams } from "react-router";
import { api } from "../api";
import type { Rules } from "../api-types";
import { useMay } from "../caller";
import { links } from "../links";
import { Confirm } from "../parts/confirm";
import { When } from "../parts/facts";
import { ErrorNotice, Loaded } from "../parts/loaded";
import { Notice } from "../parts/notice";
import { Empty, Page } from "../parts/page";
import { Changes } from "../parts/rules/changes";
import { useEdit, withPlainBreaks } from "../parts/rules/draft";
import { RuleCards } from "../parts/rules/rule-cards";
import { RulesFrame, useVersionLine } from "../parts/rules/rules-frame";
import { useVersion } from "../parts/rules/version";
import { useWords } from "../words";

export function RulesVersionsPage(): ReactNode {
  const words = useWords().rules;
  const before = Number(useSearchParams()[0].get("before")) || undefined;
  const query = api.useQuery("get", "/v1/rules/versions", { params: { query: { before } } });
  const inForce = api.useQuery("get", "/v1/rules").data?.version;
  return (
    <RulesFrame tab="versions" lead={words.versionsHint}>
      <Loaded query={query}>
        {({ versions, next }) => (
          <>
            <ol className="card versions">
              {versions.map(({ version, author, createTime }) => (
                <li key={version}>
                  <span>
                    <Link to={links.rulesVersion(version)}>{words.versionName(version)}</Link>{" "}
                    {version === inForce && <span className="badge good">{words.tabs.inForce}</span>}
                  </span>
                  <span>{author ?? words.builtIn}</span>
                  <span>{createTime && <When time={createTime} />}</span>
                </li>
              ))}
            </ol>
            {next !== null && (
              <div className="buttons">
                <Link className="button" to={links.rulesVersions(next)}>
                  {words.older}
                </Link>
              </div>
            )}
          </>
        )}
      </Loaded>
    </RulesFrame>
  );
}

export function RulesVersionPage({ version }: { version: number }): ReactNode {
  const words = useWords().rules;
  const query = useVersion(version);
  const previous = useVersion(Math.max(version - 1, 0));
  const inForce = api.useQuery("get", "/v1/rules").data;
  const lineOf = useVersionLine();
  const mayRestore = useMay().changeRules;
  const frame = {
    title: words.versionName(version),
    back: { to: links.rulesVersions(), label: words.tabs.versions },
  };
  if (query.error?.code === "not_found") {
    return (
      <Page {...frame}>
        <Empty icon="search" title={words.noVersion} />
      </Page>
    );
  }
  return (
    <Page {...frame} lead={query.data && (version === 0 ? words.builtIn : lineOf(query.data))}>
      <Loaded query={query}>
        {(file) => (
          <>
            {inForce?.version === version && <Notice tone="good">{words.isInForce}</Notice>}
            {inForce && inForce.version !== version && (
              <Notice tone="plain" action={mayRestore && <Restore file={file} basedOn={inForce.version} />}>
                {words.isReplaced(inForce.version)}
              </Notice>
            )}
            {version > 0 && (
              <section className="card stack">
                <h2>{words.changesSince(version - 1)}</h2>
                {previous.error && <ErrorNotice error={previous.error} again={() => previous.refetch()} />}
                {previous.data && <Changes before={previous.data} after={file} />}
              </section>
            )}
            <RuleCards file={file} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

/** Makes it the draft, so that it is compared with the rules in force, and can be simulated, before it is applied. */
function Restore({ file, basedOn }: { file: Rules; basedOn: number }): ReactNode {
  const words = useWords().rules;
  const navigate = useNavigate();
  const [edit, setEdit] = useEdit();
  const [isAsking, setAsking] = useState(false);
  function restore(): void {
    setEdit({ source: withPlainBreaks(file.source), basedOn });
    navigate(links.editRules());
  }
  return (
    <>
      <button type="button" onClick={() => (edit ? setAsking(true) : restore())}>
        {words.restore}
      </button>
      {isAsking && (
        <Confirm
          title={words.askReplace}
          confirm={words.replace}
          tone="danger"
          onConfirm={restore}
          onClose={() => setAsking(false)}
        >
          <p>{words.discardHint}</p>
        </Confirm>
      )}
    </>
  );
}
