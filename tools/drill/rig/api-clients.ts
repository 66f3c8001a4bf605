import { setTimeout as pause } from "node:timers/promises";
import type { HttpAnswer } from "../checker/evidence.js";
import type { Role } from "./role.js";

/** The API itself gives up after 5 s. */
const TIMEOUT_MS = 6_000;
const TRY_AGAIN_MS = 500;

/** Checkouts and other callers of the HTTP API. They take turns at its processes, as behind a load balancer. */
export class ApiClients {
  readonly answers: HttpAnswer[] = [];
  unanswered = 0;
  /** Tries that met a process which said nothing. */
  timedOut = 0;
  private posts = 0;
  private closed = false;

  constructor(
    private readonly apis: Role[],
    private readonly token: string,
  ) {}

  /** With no answer, or one that decides nothing, it posts the same bytes to the next process. */
  async post(event: { reqId: string }): Promise<void> {
    const body = JSON.stringify(event);
    this.unanswered++;
    for (let turn = this.posts++; !this.closed; turn++) {
      const answer = await this.tryAt(this.apis[turn % this.apis.length] as Role, body).catch((error) => {
        if (error.name === "TimeoutError") this.timedOut++;
      });
      if (answer && answer.status < 500) {
        this.answers.push({ reqId: event.reqId, ...answer });
        break;
      }
      await pause(TRY_AGAIN_MS);
    }
    this.unanswered--;
  }

  close(): void {
    this.closed = true;
  }

  private async tryAt(api: Role, body: string): Promise<Omit<HttpAnswer, "reqId"> | undefined> {
    // Each process has a port of its own, and a dead one's may be anybody's.
    const port = api.process?.lines.find(({ msg }) => msg === "serving the API")?.port;
    if (!port) return undefined;
    const response = await fetch(`http://127.0.0.1:${port}/v1/events`, {
      method: "POST",
      headers: { authorization: `Bearer ${this.token}` },
      body,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const { outcome, firstReqId, point, balance, cause } = JSON.parse(await response.text());
    return {
      status: response.status,
      outcome,
      firstReqId,
      point,
      balance,
      cause: (cause?.first ?? cause)?.kind,
    };
  }
}
