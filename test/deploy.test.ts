// Holds the deployment files to the product. It starts no container: docs/tested.md says what has been run.
import { readdirSync, readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import { readSettings, type SettingName, settingSchemas } from "@points-ledger/runtime";
import { mailOf, processOf } from "@points-ledger/test-kit/roles";
import { createSite } from "@points-ledger/test-kit/site";
import { expect, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";

const ROLES = ["api", "consumer", "retry-job", "scheduler"];
const NAMES = Object.keys(settingSchemas) as SettingName[];

const fileAt = (path: string): URL => new URL(`../${path}`, import.meta.url);
const read = (path: string): string => readFileSync(fileAt(path), "utf8");

interface Service {
  build?: string;
  image?: string;
  env_file?: string;
  command?: string[];
  environment?: Record<string, string>;
  ports?: string[];
  healthcheck?: object;
}

const SECRETS: Record<string, string> = {
  SERVER_PASSWORD: "password",
  API_TOKENS: `me:read:${"s".repeat(24)}`,
};

/** The services as Compose would run them with this `.env`. */
function composed(dotEnv: Record<string, string>): Record<string, Service> {
  // Innermost first, since a default may hold another variable.
  const variable = /\$\{(\w+)(?::([-+?])([^${}]*))?\}/;
  let text = read("docker-compose.yml");
  while (variable.test(text)) {
    text = text.replace(variable, (_, name, operator, word) =>
      operator === "+" ? (dotEnv[name] ? word : "") : (dotEnv[name] ?? word),
    );
  }
  const all: Record<string, Service> = parse(text, { merge: true }).services;
  for (const service of Object.values(all)) {
    if (service.env_file === ".env") service.environment = { ...dotEnv, ...service.environment };
  }
  return all;
}
const services = composed(SECRETS);

function expectValidSettings({ SERVER_PASSWORD: _, ...env }: Record<string, string>): void {
  expect(NAMES).toEqual(expect.arrayContaining(Object.keys(env)));
  expect(() => readSettings(env, NAMES)).not.toThrow();
}

test("Compose runs every role, with valid settings that name its own services", () => {
  const commands = Object.values(services).flatMap(({ build, command }) => (build ? command : []));
  expect(commands.sort()).toEqual([...ROLES, "migrate"].sort());
  const env = services.api?.environment ?? {};
  expectValidSettings(env);
  const hosts = [env.DATABASE_URL, env.AMQP_URL, env.REDIS_URL, env.SMTP_URL].map(
    (url) => new URL(String(url)).hostname,
  );
  expect(Object.keys(services)).toEqual(expect.arrayContaining(hosts));
});

test("Compose checks every service's health, listens on loopback only and has no secret of its own", () => {
  expect(Object.keys(services).filter((name) => !services[name]?.healthcheck)).toEqual(["migrate"]);
  const addresses = Object.values(services).flatMap(({ ports = [] }) =>
    ports.map((port) => port.split(":")[0]),
  );
  expect(new Set(addresses)).toEqual(new Set(["127.0.0.1"]));
  expect(parseEnv(read(".env.example"))).toEqual({ SERVER_PASSWORD: "", API_TOKENS: "" });
});

test("Compose demands the servers' password, and no static token, which single sign-on does without", () => {
  expect(read("docker-compose.yml").match(/\w+(?=:\?)/g)).toEqual(["SERVER_PASSWORD"]);
  expect(composed({ SERVER_PASSWORD: "password" }).api?.environment?.API_TOKENS).toBe("");
});

test("Compose gives every role the settings in .env, but keeps its own servers and ports", () => {
  const chosen = {
    SMTP_URL: "smtps://mail.example.com",
    ALERT_FROM: "ledger@example.com",
    ALERT_TO: "ops@example.com",
    ALERT_WEBHOOK_URL: "https://hooks.example.com",
    CONSOLE_URL: "https://points.example.com",
    TIME_ZONE: "Europe/Berlin",
  };
  const outside = { DATABASE_URL: "postgres://127.0.0.1/points", API_LISTEN: "127.0.0.1:3000" };
  const all = composed({ ...SECRETS, ...chosen, ...outside });
  for (const role of ROLES) {
    expect(all[role]?.environment).toMatchObject({
      ...chosen,
      DATABASE_URL: expect.stringContaining("@postgres:"),
      API_LISTEN: "0.0.0.0:8080",
      API_TOKENS: role === "api" ? SECRETS.API_TOKENS : "",
    });
  }
});

test("Compose never sends alerts through a real mail server to a made-up recipient", () => {
  const env = composed({ ...SECRETS, SMTP_URL: "smtps://mail.example.com" })["retry-job"]?.environment;
  expect(() => readSettings(env ?? {}, ["ALERT_TO"])).toThrow("ALERT_TO must hold e-mail addresses");
});

test("Compose holds RabbitMQ to one release series", () => {
  expect(services.rabbitmq?.image).toMatch(/^rabbitmq:\d+\.\d+-/);
});

test("Kubernetes migrates, and runs every role with valid settings and probes on the image's port", () => {
  const { resources } = parse(read("deploy/kubernetes/kustomization.yaml"));
  expect([...resources, "kustomization.yaml"].sort()).toEqual(
    readdirSync(fileAt("deploy/kubernetes")).sort(),
  );
  const objects = (resources as string[])
    .flatMap((file) => [...parseAllDocuments(read(`deploy/kubernetes/${file}`))])
    .map((document) => document.toJS());
  const ofKind = (wanted: string) => objects.filter(({ kind }) => kind === wanted);
  const containersOf = (kind: string) => ofKind(kind).flatMap(({ spec }) => spec.template.spec.containers);

  expectValidSettings({ ...services.api?.environment, ...ofKind("ConfigMap")[0].data });
  expect(containersOf("Job")).toMatchObject([{ args: ["migrate"] }]);
  expect(
    containersOf("Deployment")
      .flatMap(({ args }) => args)
      .sort(),
  ).toEqual(ROLES);
  const containerPort = Number(/HEALTH_LISTEN=0\.0\.0\.0:(\d+)/.exec(read("Dockerfile"))?.[1]);
  for (const { ports, livenessProbe, readinessProbe } of containersOf("Deployment")) {
    expect(ports).toContainEqual({ name: "health", containerPort });
    expect(livenessProbe.httpGet).toEqual({ path: "/healthz", port: "health" });
    expect(readinessProbe.httpGet).toEqual({ path: "/readyz", port: "health" });
  }
});

test("the manual lists the metrics that are served, and the alert rules and the dashboard use no others", async () => {
  const site = await createSite();
  await mailOf(site);
  const roles = processOf(site, "run");
  await roles.logged("started");
  const metrics = await (await roles.get("/metrics")).text();
  const rules = read("deploy/prometheus/alerts.yml");

  const served = metrics.match(/(?<=^# TYPE )points_\w+/gm)?.sort();
  expect(
    read("docs/monitoring.md")
      .match(/(?<=`)points_\w+/g)
      ?.sort(),
  ).toEqual(served);
  expect(served).toEqual(expect.arrayContaining([...(rules.match(/points_\w+/g) as string[])]));
  const charted = read("deploy/grafana/dashboard.json").match(/points_\w+/g) as string[];
  expect(served).toEqual(
    expect.arrayContaining(charted.map((name) => name.replace(/_(bucket|count|sum)$/, ""))),
  );
  for (const series of rules.match(/points_role_ready\{.*?\}/g) as string[])
    expect(metrics).toContain(series);
});
