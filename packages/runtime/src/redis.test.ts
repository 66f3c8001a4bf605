import { proxyTo } from "@points-ledger/test-kit/roles";
import { expect, inject, onTestFinished, test } from "vitest";
import { connectRedis } from "./redis.js";

test("a new link that never greets is given up, however long a command may take", async () => {
  const link = await proxyTo(inject("servers").redisUrl);
  link.freeze();
  const redis = await connectRedis("REDIS_URL", link.url, 600_000);
  onTestFinished(() => redis.disconnect());
  link.restore();
  await expect.poll(() => redis.ping()).toBe("PONG");
});
