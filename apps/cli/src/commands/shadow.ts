import type { Command } from "commander";

export function addShadow(program: Command): void {
  const shadow = program
    .command("shadow")
    .description("run beside an older system, and then take over from it");
  // Loaded late, so that the short commands start without a consumer's libraries.
  shadow
    .command("start")
    .description("get a copy of every live event, and keep all else from the live system; safe to run again")
    .action(async (_, command: Command) => (await import("../shadow/start.js")).startShadow(command));
  shadow
    .command("end")
    .description("once the older consumer has stopped: become the live system; safe to run again")
    .action(async (_, command: Command) => (await import("../shadow/end.js")).endShadow(command));
}
