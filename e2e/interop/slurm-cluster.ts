// A private Slurm of one node, on loopback, from the distribution's packages.
import { type ChildProcess, execFileSync, spawn, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { vi } from "vitest";
import { ensureSystem, isOnPath } from "../../build/setup/system.mjs";

const CPUS = 2;
const STARTING = { timeout: 60_000, interval: 200 };

/** Why Slurm cannot run here, or nothing if it can. */
export async function whyNoSlurm(): Promise<string | undefined> {
  if (process.platform !== "linux") return "needs Linux, to run Slurm";
  if (process.getuid?.() !== 0) return "needs root, to run Slurm's daemons";
  // Told not to listen everywhere, the daemons listen at the host's name.
  const { address } = await lookup(hostname(), 4).catch(() => ({ address: "" }));
  if (!address.startsWith("127.")) return "needs a host name that leads to loopback, to keep Slurm off the network";
  return isOnPath("slurmd") || isOnPath("apt-get") ? undefined : "needs Slurm, or apt-get to install it";
}

async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

function configuration(folder: string, [controller, node]: number[]): string {
  return `ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=${controller}
SlurmdPort=${node}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=${folder}/munge.sock
StateSaveLocation=${folder}/state
SlurmdSpoolDir=${folder}/spool
SlurmctldPidFile=${folder}/slurmctld.pid
SlurmdPidFile=${folder}/slurmd.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MpiDefault=none
MailProg=/bin/true
NodeName=localhost NodeAddr=127.0.0.1 CPUs=${CPUS} RealMemory=4000
PartitionName=main Nodes=localhost Default=YES State=UP
PartitionName=other Nodes=localhost State=UP
`;
}

export class SlurmCluster {
  readonly #folder = mkdtempSync(join(tmpdir(), "slurm-"));
  readonly #daemons: ChildProcess[] = [];
  /** What leads Slurm's commands to this cluster. */
  readonly env = { SLURM_CONF: join(this.#folder, "slurm.conf") };

  async start(): Promise<void> {
    await ensureSystem({
      what: "Slurm",
      isMet: () => ["slurmctld", "slurmd", "sbatch", "munged"].every(isOnPath),
      packages: { "apt-get": ["slurmctld", "slurmd", "slurm-client", "munge"] },
    });
    const path = (name: string): string => join(this.#folder, name);
    chmodSync(this.#folder, 0o755);
    for (const name of ["state", "spool"]) mkdirSync(path(name));
    writeFileSync(this.env.SLURM_CONF, configuration(this.#folder, await freePorts(2)));
    writeFileSync(path("munge.key"), randomBytes(128), { mode: 0o600 });

    const log = openSync(path("log"), "a");
    const daemon = (program: string, ...args: string[]): void => {
      this.#daemons.push(spawn(program, args, { env: { ...process.env, ...this.env }, stdio: ["ignore", log, log] }));
    };
    const files = {
      socket: "munge.sock",
      "key-file": "munge.key",
      "pid-file": "munged.pid",
      "seed-file": "munge.seed",
    };
    try {
      daemon(
        "munged",
        "--foreground",
        "--force",
        ...Object.entries(files).map(([to, name]) => `--${to}=${path(name)}`),
      );
      await vi.waitUntil(() => existsSync(path("munge.sock")), STARTING);
      daemon("slurmctld", "-D");
      daemon("slurmd", "-D", "-N", "localhost");
      const options = { env: { ...process.env, ...this.env }, encoding: "utf8" } as const;
      await vi.waitUntil(() => spawnSync("sinfo", ["-h", "-o", "%T"], options).stdout.trim() === "idle", STARTING);
    } catch (cause) {
      throw new Error(`Slurm did not start:\n${readFileSync(path("log"), "utf8")}`, { cause });
    }
  }

  run(program: string, ...args: string[]): string {
    return execFileSync(program, args, { env: { ...process.env, ...this.env }, encoding: "utf8" }).trim();
  }

  /** Cancels every job, and waits until all are gone. */
  async clear(): Promise<void> {
    const jobs = (): string[] => this.run("squeue", "-h", "-o", "%F").split("\n").filter(Boolean);
    const left = jobs();
    if (left.length > 0) this.run("scancel", "--quiet", ...left);
    await vi.waitUntil(() => jobs().length === 0, STARTING);
  }

  async stop(): Promise<void> {
    for (const daemon of this.#daemons.reverse()) {
      if (daemon.kill()) await once(daemon, "exit");
    }
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
