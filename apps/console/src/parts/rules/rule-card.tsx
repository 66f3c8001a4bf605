import type { ReactNode } from "react";
import { useWords } from "../../words";
import type { Standing } from "./standing";

const TONES = { live: "good", upcoming: "busy", ended: "plain", spent: "plain" };

interface Props {
  name: string;
  title: string;
  standing?: Standing;
  badge?: ReactNode;
  children: ReactNode;
}

export function RuleCard({ name, title, standing, badge, children }: Props): ReactNode {
  const words = useWords().rules;
  const isOver = standing === "ended" || standing === "spent";
  return (
    <section className={isOver ? "card rule over" : "card rule"}>
      <header>
        <h2>
          {title} {title !== name && <code className="chip">{name}</code>}
        </h2>
        {badge ||
          (standing && <span className={`badge ${TONES[standing]}`}>{words.standing[standing]}</span>)}
      </header>
      {children}
    </section>
  );
}
