import { type FileValues, isSame, type Mapping, nameOf } from "@points-ledger/rules/edit";
import { describeRule, nameOfPayMethod, PAY_METHOD_NAMES } from "@points-ledger/words";
import { type ReactNode, useEffect, useRef } from "react";
import { Link } from "react-router";
import type { Rules } from "../../api-types";
import { useFormats } from "../../formats";
import { links } from "../../links";
import { useWords } from "../../words";
import type { Check } from "./check";
import { tidyPayMethod } from "./form/conditions";
import { Names } from "./form/names";
import { Given } from "./given";
import { Remarks } from "./remarks";
import { RuleCard } from "./rule-card";
import { standingOf } from "./standing";
import type { Called } from "./titles";

interface Props {
  file: FileValues;
  inForce: Rules & { written: Mapping[] };
  check: Check;
  totals: Map<string, number> | undefined;
  called: Called;
  /** The rule whose form has just been closed. */
  cameFrom: string | undefined;
  onChange(change: (file: FileValues) => FileValues): void;
}

/** The draft's rules, in the file's order. */
export function RuleList({ file, inForce, check, totals, called, cameFrom, onChange }: Props): ReactNode {
  const words = useWords().rules;
  const formats = useFormats();
  // Not in the ref itself, which a link calls each time that it is drawn.
  const returnTo = useRef<HTMLAnchorElement>(null);
  useEffect(() => returnTo.current?.focus(), []);
  return (
    <div className="stack">
      {file.rules.map((written, place) => {
        const name = nameOf(written);
        const before = inForce.written.find((rule) => nameOf(rule) === name);
        const change = !before ? "added" : !isSame(before, written) && "changed";
        // A draft with a mistake has no meaning yet, but a rule that it leaves alone still has.
        const { rules = [] } = check.draft ?? (change ? {} : inForce);
        const rule = rules.find((rule) => rule.name === name);
        return (
          <RuleCard
            key={place}
            name={name}
            title={called(name)}
            standing={rule && totals && standingOf(rule, rules, totals, formats.today())}
            badge={change && <span className="badge warn">{words.change[change]}</span>}
          >
            {rule && <p className="rule-sentence">{describeRule(rule, formats, called)}</p>}
            <Remarks check={check} place={place} name={name} called={called} />
            <div className="rule-foot">
              {totals && <Given name={name} budget={rule?.budget} totals={totals} />}
              <Link
                className="button"
                to={links.editRules({ rule: name })}
                aria-label={words.form.open(called(name))}
                ref={name === cameFrom ? returnTo : undefined}
              >
                {words.tabs.edit}
              </Link>
            </div>
          </RuleCard>
        );
      })}
      {file.rules.length === 0 && <p className="card quiet">{words.none}</p>}
      <section className="card stack">
        <h2>{words.form.accepted}</h2>
        <p className="quiet">{words.form.acceptedHint}</p>
        <Names
          label={words.payMethods}
          known={PAY_METHOD_NAMES}
          called={(method) => nameOfPayMethod(method, formats) ?? method}
          tidy={tidyPayMethod}
          value={file.payMethods.map(tidyPayMethod)}
          onChange={(payMethods) => onChange((file) => ({ ...file, payMethods }))}
        />
        <Names
          label={words.actions}
          known={inForce.actions ?? []}
          value={file.actions}
          onChange={(actions) => onChange((file) => ({ ...file, actions }))}
        />
      </section>
    </div>
  );
}
