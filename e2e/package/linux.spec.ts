import { chmodSync, copyFileSync, existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { expect } from "@playwright/test";
import { isOnPath } from "../../build/setup/system.mjs";
import { greetings, writeFile, writeShard } from "../window/data.ts";
import { root } from "../window/launch.ts";
import { expectCommandsToWork, expectServeToWork, expectSlurmScriptToWork, expectWindowToWork } from "./jobs.ts";
import { packaged, type Running, test, type User } from "./user.ts";

const NOBODY = 65534;
const IS_ROOT = process.getuid?.() === 0;

test.skip(process.platform !== "linux", "These packages are Linux's.");

async function unpackTarball(user: User): Promise<string> {
  const tarball = packaged(/-linux-.*\.tar\.gz$/);
  await user.run(["tar", "--extract", "--file", tarball]);
  return user.path(basename(tarball, ".tar.gz"));
}

/** dpkg installs into a folder that stands for `/`, so the machine stays as it is. */
async function installDeb(user: User) {
  const system = join(user.home, "..", "system");
  writeFile(join(system, "var/lib/dpkg/status"), "");
  const dpkg = ["dpkg", `--root=${system}`, `--log=${user.path("dpkg.log")}`, "--force-not-root,depends,bad-path"];
  await user.run([...dpkg, "--install", packaged(/\.deb$/)]);
  return { system, dpkg };
}

/** The window remembers a dataset once its page has had the engine open it. */
async function expectWindowToOpen(user: User, window: Running, dataset: string): Promise<void> {
  const settings = user.path(".config", "Shardscope", "settings.json");
  await expect
    .poll(() => (existsSync(settings) ? readFileSync(settings, "utf8") : window.output.stderr))
    .toContain(JSON.stringify(dataset));
}

/** A file of each of a process's threads. One that has just ended has none. */
function ofThreads(pid: number, file: string): string[] {
  try {
    return readdirSync(`/proc/${pid}/task`).map((thread) =>
      readFileSync(`/proc/${pid}/task/${thread}/${file}`, "utf8"),
    );
  } catch {
    return [];
  }
}

function descendants(pid: number): number[] {
  const children = ofThreads(pid, "children").join(" ").match(/\d+/g) ?? [];
  return children.map(Number).flatMap((child) => [child, ...descendants(child)]);
}

/** A sandboxed page has process ids of its own, and more system-call filters than whoever started it. */
async function expectSandboxedPage({ child }: Running): Promise<void> {
  const field = (pid: number | undefined, name: string) =>
    RegExp(`^${name}:\\s+(.*)`, "m").exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? "";
  // It keeps the arguments of the process that it was forked from, so only a thread's name tells it apart.
  const findPage = () => descendants(Number(child.pid)).find((pid) => ofThreads(pid, "comm").includes("Compositor\n"));
  let page: number | undefined;
  await expect(() => {
    page = findPage();
    expect(page).toBeDefined();
  }).toPass({ timeout: 45_000 });
  expect(field(page, "NSpid").split("\t").length).toBeGreaterThan(field(child.pid, "NSpid").split("\t").length);
  expect(Number(field(page, "Seccomp_filters"))).toBeGreaterThan(Number(field(child.pid, "Seccomp_filters")));
}

test("the tarball's command needs no Node, and opens the window", async ({ user, page }) => {
  const app = await unpackTarball(user);
  const shardscope = user.path("shardscope");
  user.env.PATH = user.toolsOnly();
  symlinkSync(join(app, "shardscope"), shardscope);
  await expectCommandsToWork(user, shardscope);
  await expectServeToWork(user, shardscope, page);
  await expectSlurmScriptToWork(user, shardscope);

  const window = user.start([shardscope, "my shards"]);
  await expectWindowToOpen(user, window, user.path("my shards"));
});

test("no binary of any package needs a glibc newer than RHEL 8's", async ({ user }) => {
  const app = await unpackTarball(user);
  await user.run(["tar", "--extract", "--file", packaged(/^shardscope-cli-.*\.tgz$/)]);
  const binaries = [app, user.path("package")]
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)))
    .filter((path) => statSync(path).isFile() && readFileSync(path).subarray(1, 4).toString() === "ELF");
  expect(binaries.filter((path) => path.endsWith("shardscope.node"))).toHaveLength(2);
  for (const binary of binaries) {
    const minors = (await user.run(["readelf", "--version-info", binary])).match(/(?<=Name: GLIBC_2\.)\d+/g) ?? [];
    expect(Math.max(...minors.map(Number)), binary).toBeLessThanOrEqual(28);
  }
});

test("the packaged app takes no code from NODE_OPTIONS", async ({ user }) => {
  const app = await unpackTarball(user);
  writeFile(user.path("hook.cjs"), "process.exit(7);");
  const env = { NODE_OPTIONS: `--require=${JSON.stringify(user.path("hook.cjs"))}` };
  expect(await user.run([join(app, "shardscope"), "--version"], { env })).toMatch(/^\d/);
});

test("without a desktop's libraries, the command names them or runs on Node", async ({ user }) => {
  const app = await unpackTarball(user);
  user.env.PATH = user.toolsOnly();
  // The one library that a test can take from Electron without taking it from the machine.
  rmSync(join(app, "libffmpeg.so"));
  const refused = await user.start([join(app, "shardscope"), "--version"]).ended;
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringMatching(/lacks libraries.*libffmpeg\.so\n.*Node/) });
  symlinkSync(process.execPath, join(user.toolsOnly(), "node"));
  await expectCommandsToWork(user, join(app, "shardscope"));
});

test.describe("the .deb", () => {
  test.skip(!isOnPath("apt-get"), "This is not Debian or Ubuntu.");

  test("installs the app, its command and its menu entry, and is removed whole", async ({ user }) => {
    const { system, dpkg } = await installDeb(user);
    const entry = join(system, "usr/share/applications/shardscope.desktop");
    expect(readFileSync(entry, "utf8")).toMatch(/^Exec=shardscope %F\nIcon=shardscope$/m);
    const icon = readFileSync(join(system, "usr/share/icons/hicolor/512x512/apps/shardscope.png"));
    expect(icon.equals(readFileSync(join(root, "resources", "icon.png")))).toBe(true);
    const contents = await user.run(["dpkg-deb", "--contents", packaged(/\.deb$/)]);
    expect(contents).toMatch(/^-rwsr-xr-x root\/root .*\/chrome-sandbox$/m);
    expect(contents.match(/^(?![-d]rwxr-xr-x root\/root|-rw-r--r-- root\/root|l).+/gm)).toHaveLength(1);

    await expectWindowToWork(user, join(system, "opt/shardscope/shardscope-desktop"));
    const { PATH } = user.env;
    user.env.PATH = user.toolsOnly();
    await expectCommandsToWork(user, join(system, "usr/bin/shardscope"));
    await expectSlurmScriptToWork(user, join(system, "usr/bin/shardscope"));

    await user.run([...dpkg, "--remove", "shardscope"], { env: { PATH } });
    expect(["opt", "usr"].filter((folder) => existsSync(join(system, folder)))).toEqual([]);
  });

  test("depends on the package of each library that it links", async ({ user }) => {
    const deb = packaged(/\.deb$/);
    await user.run(["apt-get", "--simulate", "--no-install-recommends", "install", deb]);
    const depends = (await user.run(["dpkg-deb", "--field", deb, "Depends"])).split(/[\s,|]+/);
    const app = packaged(/^linux.*-unpacked$/);
    const binaries = ["shardscope-desktop", "resources/app/out/native/shardscope.node"].map((name) => join(app, name));
    const libraries = (await user.run(["readelf", "--dynamic", ...binaries])).match(/(?<=Shared library: \[)[^\]]+/g);
    expect(libraries).toContain("libgtk-3.so.0");
    for (const library of new Set(libraries?.filter((name) => !existsSync(join(app, name))))) {
      const owners = await user.run(["dpkg-query", "--search", `*/lib/*-linux-gnu/${library}`]);
      expect(depends, library).toContain(owners.split(":")[0]);
    }
  });

  for (const [means, command] of [
    ["by the command", ["usr/bin/shardscope"]],
    ["with no user namespaces", ["opt/shardscope/shardscope-desktop", "--disable-namespace-sandbox"]],
  ] as const) {
    test(`opens a sandboxed window for an ordinary user, ${means}`, async ({ user }) => {
      const [program, ...switches] = command;
      test.skip(switches.length > 0 && !IS_ROOT, "Only root can install the set-user-id helper.");
      const { system } = await installDeb(user);
      const shard = writeShard(user.path("greetings.bin"), greetings(9));
      const env: NodeJS.ProcessEnv = { HOME: user.home };
      if (IS_ROOT) chmodSync(user.home, 0o777);
      if (IS_ROOT && user.env.XAUTHORITY) {
        env.XAUTHORITY = user.path(".Xauthority");
        copyFileSync(user.env.XAUTHORITY, env.XAUTHORITY);
        chmodSync(env.XAUTHORITY, 0o644);
      }
      const account = IS_ROOT ? { uid: NOBODY, gid: NOBODY } : {};
      const window = user.start([join(system, program), ...switches, shard], { env, ...account });
      await expectWindowToOpen(user, window, shard);
      expect(statSync(user.path(".config", "Shardscope")).uid).not.toBe(0);
      await expectSandboxedPage(window);
    });
  }
});
