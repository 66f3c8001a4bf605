import { randomUUID } from "node:crypto";
import { createWriteStream } from "node:fs";
import { userInfo } from "node:os";
import { pipeline } from "node:stream/promises";
import type { DataFolder } from "./data-folder.js";
import type { Run } from "./lifecycle.js";
import { launchProcess } from "./process-group.js";
import { type Account, LOOPBACK } from "./server.js";

/** Where a container sees its data folder. */
export const MOUNTED_FOLDER = "/points";
/** Longer than `startServer` waits before it kills. Podman does not take Docker's -1, for no limit. */
const ENGINE_WAITS_SECONDS = 3_600;

export interface ContainerRun extends Run {
  exec(command: string[]): Promise<string>;
}

interface ContainerLaunch {
  image: string;
  command: string[];
  env?: Record<string, string>;
  folder: DataFolder;
  /** Published on loopback, under the same numbers. */
  ports: number[];
  /** The owner of the files it writes. Ourselves, unless given. */
  user?: Account;
}

/** A rootless engine does not count: it maps user ids, so a server could not enter the folder that we own. */
export async function dockerAnswers(): Promise<boolean> {
  try {
    const { container } = await (await import("testcontainers")).getContainerRuntimeClient();
    const { SecurityOptions }: { SecurityOptions?: string[] } = await container.dockerode.info();
    return !SecurityOptions?.some((option) => /^name=(rootless|userns)/.test(option));
  } catch {
    return false;
  }
}

/**
 * Started as root, the entry points of RabbitMQ and Redis switch to a user who does not own the data folder. They do
 * so only when the server's name is the command's first word.
 */
export function withoutSwitchingUser(...command: string[]): string[] {
  return ["env", ...command];
}

/**
 * A shell command that runs a client from the image, on the network of the container that has `port`, so that the
 * server's URL holds there too. Of our files it sees the working folder.
 */
export function clientInContainer(image: string, port: string, client: string): string {
  const network = `container:$(docker ps --quiet --filter name=points-${port}-)`;
  const files = `--user "$(id -u):$(id -g)" --volume "$PWD:${MOUNTED_FOLDER}" --workdir ${MOUNTED_FOLDER}`;
  return `docker run --rm --network "${network}" ${files} ${image} ${client}`;
}

/**
 * Runs a server in a new container. All that must survive is in the mounted folder.
 *
 * Not through `GenericContainer`, which publishes on every interface, loses the output of a server that ends at once,
 * and under Podman waits in vain for the image's own ports.
 */
export async function launchContainer(launch: ContainerLaunch): Promise<ContainerRun> {
  const { image, command, env = {}, folder, ports, user = userInfo() } = launch;
  const { getContainerRuntimeClient, ImageName } = await import("testcontainers");
  const client = await getContainerRuntimeClient();
  await client.image.pull(ImageName.fromString(image));

  const name = `points-${ports[0]}-${randomUUID()}`;
  // Removes the container however this process ends.
  const reaper = await launchProcess({
    command: ["/bin/sh", "-c", "read _ <&3"],
    folder,
    env: process.env,
    cleanUp: `docker rm --force --volumes ${name} >/dev/null`,
  });
  const perPort = <T>(value: (port: number) => T) =>
    Object.fromEntries(ports.map((port) => [`${port}/tcp`, value(port)]));
  try {
    const container = await client.container.create({
      name,
      Image: image,
      Cmd: command,
      Env: Object.entries(env).map(([key, value]) => `${key}=${value}`),
      User: `${user.uid}:${user.gid}`,
      WorkingDir: MOUNTED_FOLDER,
      ExposedPorts: perPort(() => ({})),
      HostConfig: {
        Binds: [`${folder.path}:${MOUNTED_FOLDER}`],
        PortBindings: perPort((port) => [{ HostIp: LOOPBACK, HostPort: String(port) }]),
      },
    });
    await container.start();
    // The default network is the only one that it is on.
    const [network] = Object.values((await container.inspect()).NetworkSettings.Networks ?? {});
    const output = await client.container.logs(container);
    const logged = pipeline(output, createWriteStream(folder.logFile, { flags: "a" }));
    return {
      address: network?.IPAddress,
      ended: Promise.all([container.wait(), logged]).then(async () => {
        await container.remove({ v: true });
        await Promise.all([reaper.ended, reaper.kill()]);
      }),
      askToStop: () => container.stop({ t: ENGINE_WAITS_SECONDS }).catch(unlessEnded),
      kill: () => container.kill().catch(unlessEnded),
      async exec(command) {
        const { exitCode, stdout, output } = await client.container.exec(container, command);
        if (exitCode !== 0) throw new Error(`${command.join(" ")} failed: ${output}`);
        return stdout;
      },
    };
  } catch (error) {
    await Promise.all([reaper.ended, reaper.askToStop()]);
    throw error;
  }
}

/** The engine answers "not modified", "not found" or "conflict" if the container has ended by itself meanwhile. */
function unlessEnded(error: { statusCode: number }): void {
  if (![304, 404, 409].includes(error.statusCode)) throw error;
}
