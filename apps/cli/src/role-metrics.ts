import type { RoleName } from "@points-ledger/health";
import type { Registry } from "prom-client";

/** Which role registered which metrics. A registry refuses a name twice, so they must go before it starts again. */
export class RoleMetrics {
  private readonly owners = new Map<string, RoleName>();

  constructor(private readonly registry: Registry) {}

  async of<T>(role: RoleName, start: () => Promise<T>): Promise<T> {
    const names = (): string[] => this.registry.getMetricsAsArray().map(({ name }) => name);
    const before = new Set(names());
    const started = await start();
    for (const name of names()) if (!before.has(name)) this.owners.set(name, role);
    return started;
  }

  forget(role: RoleName): void {
    for (const [name, owner] of this.owners) if (owner === role) this.registry.removeSingleMetric(name);
  }
}
