import type { Writable } from "node:stream";

/** What is written before the next tick goes out as one write. Each write is a system call that wakes the server. */
export function joinWritesUntilNextTick(socket: Writable): void {
  if (socket.writableCorked > 0) return;
  socket.cork();
  process.nextTick(() => socket.uncork());
}
