import { type FileValues, RECIPE_NAMES, type Recipe, withRecipe } from "@points-ledger/rules/edit";
import type { ReactNode } from "react";
import { useNavigate } from "react-router";
import { useFormats } from "../../../formats";
import { links } from "../../../links";
import { useWords } from "../../../words";
import { en } from "../../../words/en";
import { zh } from "../../../words/zh";
import { focus } from "../../focus";

interface Props {
  usedNames: string[];
  onChange(change: (file: FileValues) => FileValues): void;
}

export function Recipes({ usedNames, onChange }: Props): ReactNode {
  const words = useWords().rules.form;
  const navigate = useNavigate();
  const today = useFormats().today();

  function choose(recipe: Recipe): void {
    const titles = { en: en.rules.form.recipes[recipe].title, zh: zh.rules.form.recipes[recipe].title };
    onChange((before) => {
      const { file, name } = withRecipe(before, recipe, {
        today,
        usedNames,
        title: recipe === "blank" ? undefined : titles,
      });
      navigate(links.editRules({ rule: name }), { replace: true });
      return file;
    });
  }

  return (
    <section className="card stack">
      <h2 ref={focus} tabIndex={-1}>
        {words.startFrom}
      </h2>
      <ul className="recipes">
        {RECIPE_NAMES.map((recipe) => (
          <li key={recipe}>
            <button type="button" onClick={() => choose(recipe)}>
              <b>{words.recipes[recipe].title}</b>{" "}
              <span className="quiet">{words.recipes[recipe].gives}</span>
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}
