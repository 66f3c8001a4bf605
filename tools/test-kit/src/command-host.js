// Runs the built command's entry point once for each message, so that the rest of it is loaded only once.
// It is JavaScript because a loader for TypeScript would slow its start. See call-points.ts.
import { Socket } from "node:net";
import { Readable } from "node:stream";
import { setTimeout as pause } from "node:timers/promises";

const MAIN = new URL("../../../apps/cli/dist/main.js", import.meta.url);
/** How long connections that a command has ended may take to close. */
const CLOSING_MS = 100;

const { exit, stdout, stderr } = process;
/** The pipes are this process's own. */
const isAnythingOpen = () => process.getActiveResourcesInfo().some((kind) => kind !== "PipeWrap");
let calls = 0;

// A command leaves its connections and its clock's ticker for its exit to end. Here that must be done for it.
const leftovers = [];
const { connect } = Socket.prototype;
Socket.prototype.connect = function (...args) {
  leftovers.push(() => this.destroy());
  return connect.apply(this, args);
};
const { setInterval: startTicker } = globalThis;
globalThis.setInterval = (...args) => {
  const ticker = startTicker(...args);
  leftovers.push(() => clearInterval(ticker));
  return ticker;
};

// The entry point's last line is the only exit that names no code.
process.exit = (code) => code === undefined || exit(code);
process.on("disconnect", () => exit());
process.on("message", async ({ args, env, input, endMark }) => {
  for (const name of Object.keys(process.env)) delete process.env[name];
  for (const [name, value] of Object.entries(env)) if (value !== undefined) process.env[name] = value;
  process.argv.splice(2, Infinity, ...args);
  process.exitCode = 0;
  const stdin = Readable.from(input?.length ? [Buffer.from(input)] : [], { objectMode: false });
  Object.defineProperty(process, "stdin", { value: stdin, configurable: true });
  stdout.removeAllListeners("error");

  await import(`${MAIN}?${++calls}`);

  for (const end of leftovers.splice(0)) end();
  for (let waited = 0; isAnythingOpen(); waited += 5) {
    // Whatever the command left open must not meet the next one.
    if (waited >= CLOSING_MS) exit();
    await pause(5);
  }
  for (const stream of [stdout, stderr]) stream.write(`${endMark}${process.exitCode}`);
});
