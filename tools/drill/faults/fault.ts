import type { Random } from "../random.js";
import type { Rig } from "../rig/rig.js";
import type { Scene, Story } from "../traffic/story.js";
import type { Way } from "../traffic/traffic.js";

/** A fault did not go as it must. That fails the run, and does not end it. */
export class Miscarried extends Error {}

export interface FaultContext extends Rig {
  random: Random;
  /** How often this kind of fault has come before. */
  turn: number;
  /** Measures a recovery before the fault's work is done, such as with a node still down. */
  awaitRecovery(): Promise<void>;
  /** Sends one credit. Resolves with its reqId, unless it had to go round by `retry_message`. */
  probe(way: Way): Promise<string | undefined>;
  /** Sends one story, and resolves once it has been answered. */
  tell(story: (scene: Scene) => Story): Promise<void>;
}

export interface Fault {
  /** About how long it takes, with its recovery. It is used only to spread the events over the drill. */
  seconds: number;
  /**
   * Resolves with the name of what it hit, once the fault has had a visible effect and is over. Rejects if it had
   * none.
   */
  inflict(context: FaultContext): Promise<string>;
}
