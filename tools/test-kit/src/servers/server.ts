export const LOOPBACK = "127.0.0.1";

export interface Server {
  url: string;
  port: number;
  /** Where another server of its kind reaches it: in a container, loopback is that other server's own. */
  hostForPeers(): string;
  /** Starts it again, on the same port and data, and resolves when it is ready. */
  start(): Promise<void>;
  /** Shuts it down gracefully. */
  stop(): Promise<void>;
  /** Kills every process of the server with SIGKILL. */
  crash(): Promise<void>;
  /** Ends it for good. A `dir` keeps its data and is free for the next owner; a temporary folder is removed. */
  dispose(): Promise<void>;
}

/** Paths of PEM files. */
export interface TlsFiles {
  cert: string;
  key: string;
}

/** A user of the operating system. */
export interface Account {
  uid: number;
  gid: number;
}
