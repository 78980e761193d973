import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "@playwright/test";
import { npm } from "../../build/setup/node.mjs";
import { root } from "../window/launch.ts";
import { expectCommandsToWork, expectLicences, expectServeToWork, expectSlurmScriptToWork } from "./jobs.ts";
import { packaged, test, type User, WINDOWS } from "./user.ts";

const TARBALL = /^shardscope-cli-.*\.tgz$/;

async function installGlobally(user: User, source: string, env?: NodeJS.ProcessEnv) {
  const prefix = user.path(".local");
  await user.run(npm("install", "--global", "--prefix", prefix, "--prefer-offline", "--no-audit", source), { env });
  return {
    shardscope: WINDOWS ? join(prefix, "shardscope.cmd") : join(prefix, "bin", "shardscope"),
    folder: join(prefix, WINDOWS ? "" : "lib", "node_modules", "shardscope"),
  };
}

/** A repository of the files as they are now, so that what is not committed yet is tested too. */
async function publishRepository(user: User): Promise<string> {
  const repository = join(user.home, "..", "repository");
  const listing = execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: root });
  for (const file of listing.toString().split("\0")) {
    if (file !== "" && existsSync(join(root, file))) cpSync(join(root, file), join(repository, file));
  }
  const git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
  for (const args of [["init"], ["add", "--all"], ["commit", "--no-gpg-sign", "--no-verify", "--message", "Test"]]) {
    await user.run([...git, ...args]);
  }
  return `git+${pathToFileURL(repository).href}`;
}

/**
 * Saves minutes: other people's crates come compiled from the checkout, and ours are compiled from the clone but not
 * optimised. The folder is a copy, or that slow engine would become the checkout's.
 */
function quickRustBuild(user: User): NodeJS.ProcessEnv {
  const [built, target] = [
    process.env.CARGO_TARGET_DIR ?? join(root, "native", "target"),
    join(user.home, "..", "target"),
  ];
  const isOurs = (path: string) => /shardscope|incremental|examples|^napi$/.test(path.slice(built.length + sep.length));
  cpSync(built, target, { recursive: true, preserveTimestamps: true, filter: (path) => !isOurs(path) });
  if (WINDOWS) return { CARGO_TARGET_DIR: target };
  const wrapper = join(target, "unoptimised");
  writeFileSync(wrapper, '#!/bin/sh\nexec "$@" -C opt-level=0\n', { mode: 0o755 });
  return { CARGO_TARGET_DIR: target, RUSTC_WORKSPACE_WRAPPER: wrapper };
}

test("the npm tarball installs alone, and works with no Electron", async ({ user, page }) => {
  const { shardscope, folder } = await installGlobally(user, packaged(TARBALL));
  expect(readdirSync(folder).sort()).toEqual(["LICENSE", "README.md", "out", "package.json", "resources"]);
  await expectCommandsToWork(user, shardscope);
  await expectServeToWork(user, shardscope, page);
  await expectSlurmScriptToWork(user, shardscope);
  expectLicences(folder);

  const window = await user.start([shardscope], { env: { DISPLAY: ":0" } }).ended;
  expect(window).toMatchObject({ code: 2, stderr: expect.stringContaining("error[no-electron]") });
});

test("a tarball from another system says so", async ({ user }) => {
  const { shardscope, folder } = await installGlobally(user, packaged(TARBALL));
  const addon = join(folder, "out", "native", "shardscope.node");
  const [ELF, MACH_O] = ["7f454c46", "cffaedfe"];
  writeFileSync(addon, readFileSync(addon).fill(process.platform === "darwin" ? ELF : MACH_O, 0, 4, "hex"));
  const { code, stderr } = await user.start([shardscope, "validate", "."]).ended;
  expect(stderr).toContain(`did not load on this ${process.platform}-${process.arch} system`);
  expect(stderr).toContain("install from the git URL");
  expect(code).toBe(2);
});

test("a git URL builds and installs the command line", async ({ user, page }) => {
  test.setTimeout(30 * 60_000);
  const { shardscope, folder } = await installGlobally(user, await publishRepository(user), quickRustBuild(user));
  expect(readdirSync(folder).sort()).toEqual(["LICENSE", "README.md", "out", "package.json", "resources"]);
  await expectCommandsToWork(user, shardscope);
  await expectServeToWork(user, shardscope, page);
  await expectSlurmScriptToWork(user, shardscope);
  expectLicences(folder);
});

test("a checkout's own `npm ci` builds nothing", async ({ user }) => {
  cpSync(join(root, "build"), user.path("build"), {
    recursive: true,
    filter: (path) => !path.endsWith("node_modules"),
  });
  const { prepare } = JSON.parse(readFileSync(join(root, "package.json"), "utf8")).scripts;
  writeFileSync(user.path("package.json"), JSON.stringify({ name: "shardscope", scripts: { prepare } }));
  for (const command of ["install", "ci"]) expect(await user.run(npm(command, "--no-audit"))).toContain(prepare);
  expect(existsSync(user.path("out"))).toBe(false);
});
