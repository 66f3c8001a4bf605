import {
  fitsType,
  isMapping,
  listAt,
  tidyDay,
  tidyHours,
  tidyWeekday,
  typeOf,
  valueAt,
  WEEKDAYS,
  type Weekday,
} from "@points-ledger/rules/edit";
import { nameOfPayMethod, nameOfWeekday } from "@points-ledger/words";
import { type ComponentProps, type ReactNode, useState } from "react";
import type { Rule } from "../../../api-types";
import { useFormats } from "../../../formats";
import { useWords } from "../../../words";
import { Choice, Text, tidyNumber } from "./controls";
import type { Form } from "./form";
import { Names, namesIn } from "./names";
import { useStations } from "./stations";

interface Props {
  form: Form;
  path: string[];
}

export const tidyPayMethod = (method: string): string => method.toUpperCase();

function List({
  form,
  path,
  ...rest
}: Props & Pick<ComponentProps<typeof Names>, "known" | "isClosed" | "called" | "tidy">): ReactNode {
  const value = listAt(form.rule, ...path).map(rest.tidy ?? String);
  return (
    <Names {...form.about(...path)} {...rest} value={value} onChange={(names) => form.set(path, names)} />
  );
}

function Day({ form, path }: Props): ReactNode {
  const text = form.text(...path);
  return <Text {...text} type="date" value={tidyDay(text.value)} />;
}

/** In the order in which they are shown. The compiler asks for a row for each condition. */
const CONTROLS: Record<keyof NonNullable<Rule["when"]>, (props: Props) => ReactNode> = {
  action: (props) => <List {...props} known={props.form.file.actions} />,
  from: Day,
  until: Day,
  hours: function Hours({ form, path }) {
    const words = useWords().rules.form;
    const { value, fault, onChange } = form.text(...path);
    const [start = "", end = ""] = tidyHours(value).replace("24:00", "00:00").split("-");
    const write = (start: string, end: string): void => onChange(start || end ? `${start}-${end}` : "");
    return (
      <>
        <Text type="time" label={words.hoursFrom} value={start} onChange={(time) => write(time, end)} />
        <Text
          type="time"
          label={words.hoursUntil}
          fault={fault}
          value={end}
          onChange={(time) => write(start, time)}
        />
      </>
    );
  },
  weekdays: function Weekdays(props) {
    const formats = useFormats();
    const called = (day: string): string =>
      WEEKDAYS.includes(day as Weekday) ? nameOfWeekday(day as Weekday, formats) : day;
    return <List {...props} known={WEEKDAYS} isClosed tidy={tidyWeekday} called={called} />;
  },
  stationId: function Stations(props) {
    return <List {...props} known={useStations()} />;
  },
  payMethod: function PayMethods(props) {
    const formats = useFormats();
    const known = props.form.file.payMethods.map(tidyPayMethod);
    return (
      <List
        {...props}
        known={known}
        tidy={tidyPayMethod}
        called={(method) => nameOfPayMethod(method, formats) ?? method}
      />
    );
  },
  minAmount: ({ form, path }) => <Text {...form.text(...path)} inputMode="decimal" tidy={tidyNumber} />,
  first: function First({ form, path }) {
    const text = form.text(...path);
    return <Choice {...text} value={text.value.toLowerCase()} choices={useWords().rules.form.first} />;
  },
  attributes: function Attributes({ form, path }) {
    const words = useWords().rules.form.attribute;
    const [{ name, values }, setAdding] = useState({ name: "", values: "" });
    const wanted = valueAt(form.rule, ...path);
    // It is added as soon as it has both parts, so that none is left behind in the fields, unsaved.
    function fill(name: string, values: string): void {
      const isWhole = name !== "" && namesIn(values).length > 0;
      if (isWhole) form.set([...path, name], [...new Set([...listAt(wanted, name), ...namesIn(values)])]);
      setAdding(isWhole ? { name: "", values: "" } : { name, values });
    }
    return (
      <div className="controls whole-row">
        {Object.keys(isMapping(wanted) ? wanted : {}).map((name) => (
          <List
            key={name}
            form={{ ...form, about: (...at) => ({ ...form.about(...at), label: words.is(name) }) }}
            path={[...path, name]}
            known={[]}
          />
        ))}
        <Text
          isWhole
          label={words.name}
          placeholder="tier"
          hint={words.hint}
          value={name}
          onChange={(name) => fill(name, values)}
        />
        <Text
          isWhole
          label={words.values}
          placeholder="GOLD, PLATINUM"
          value={values}
          onChange={(values) => fill(name, values)}
        />
      </div>
    );
  },
};

export function Conditions({ form, part }: { form: Form; part: "when" | "unless" }): ReactNode {
  return (
    <div className="controls">
      {(Object.keys(CONTROLS) as (keyof typeof CONTROLS)[]).map((name) => {
        const Control = CONTROLS[name];
        return fitsType(name, typeOf(form.rule)) && <Control key={name} form={form} path={[part, name]} />;
      })}
    </div>
  );
}
