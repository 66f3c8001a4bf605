import type { ReactNode } from "react";
import { language } from "../preferences";
import { useWords } from "../words";

/** What a server or a role said, which is always English. In another language it is there for whoever asks. */
export function Evidence({ text }: { text: string | null | undefined }): ReactNode {
  const words = useWords().overview;
  // Not from `useFormats`, which needs somebody to have signed in.
  const locale = language.use();
  if (!text) return null;
  if (locale === "en") return <span className="evidence">{text}</span>;
  return (
    <details className="evidence">
      <summary>{words.evidence}</summary>
      <span lang="en">{text}</span>
    </details>
  );
}
