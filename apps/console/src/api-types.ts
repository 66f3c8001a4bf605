// Short names for the types that tools/api-types generates from the API's OpenAPI document.
import type { components, operations } from "@points-ledger/api-types";

type Schemas = components["schemas"];
type Json = "application/json";

export type Caller = operations["getCaller"]["responses"][200]["content"][Json];
export type Overview = Schemas["Overview"];
export type RoleView = Schemas["RoleView"];
export type OutboxView = Schemas["OutboxView"];
export type Range = NonNullable<NonNullable<operations["getOverview"]["parameters"]["query"]>["range"]>;

export type FailureRow = Schemas["Failure"];
export type Stake = Omit<Schemas["FailureSummary"], "reasons">;
export type Selection = Omit<operations["replayFailures"]["requestBody"]["content"][Json], "note">;
export type Preview = operations["previewAction"]["responses"][200]["content"][Json];
export type EditPreview = operations["previewEdit"]["responses"][200]["content"][Json];
export type ErrorGroup = Schemas["ErrorGroup"];
export type ActionRecord = Schemas["Action"];
export type ActionResult = Schemas["Ending"];
export type ActionRow = Schemas["ActionRow"];

export type Report = Schemas["Report"];
export type ReportRow = Schemas["ReportRow"];
export type Account = Schemas["Account"];
export type Movements = Account["totals"];
export type EntryType = Schemas["Entry"]["type"];
export type StaffFigures = Schemas["StaffFigures"];
export type Trace = Schemas["Trace"];
export type TimelineItem = Schemas["Moment"];

export type Rule = Schemas["Rule"];
export type Rules = Schemas["Rules"];
export type RulesVersion = Schemas["RulesVersion"];
export type Draft = NonNullable<Schemas["RulesCheck"]["draft"]>;
export type Mistake = Schemas["RulesCheck"]["mistakes"][number];
export type Warning = Schemas["Warning"] & { rule: string };
export type SampleEvent = operations["trySample"]["requestBody"]["content"][Json]["event"];
export type SampleResult = Schemas["SampleResult"];
export type Simulation = Schemas["Simulation"];
export type SimulationLine = Schemas["SimulationLine"];
