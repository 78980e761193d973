import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { openWindow } from "./launch.ts";

let root: string;
let said: string;

function write(name: string, content = ""): void {
  mkdirSync(dirname(join(root, name)), { recursive: true });
  writeFileSync(join(root, name), content, { mode: 0o755 });
}

/** A script in Electron's place that records its folder and its arguments. */
function placeElectron(folder: string, exitCode = 0): void {
  write(`${folder}/electron`, `#!/bin/sh\nprintf '%s\\n' ${folder} "$@" > "${root}/started"\nexit ${exitCode}\n`);
}

const started = (): string[] => readFileSync(join(root, "started"), "utf8").trimEnd().split("\n");

// The stand-in is a shell script, and only Linux can be without a display.
describe.runIf(process.platform === "linux")("opening the window", () => {
  beforeEach(() => {
    root = mkdtempSync(join(tmpdir(), "shardscope-launch-"));
    write("out/main/index.js");
    const env = { DISPLAY: ":1", WAYLAND_DISPLAY: "", ELECTRON_OVERRIDE_DIST_PATH: "", XDG_CACHE_HOME: root };
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    said = "";
    vi.spyOn(process.stderr, "write").mockImplementation((text) => {
      said += text;
      return true;
    });
  });

  afterEach(() => {
    vi.restoreAllMocks();
    vi.unstubAllEnvs();
    rmSync(root, { recursive: true });
  });

  test("with no display, it offers to serve the paths, and the command line", async () => {
    vi.stubEnv("DISPLAY", "");
    expect(await openWindow(root, ["/my shards"])).toBe(2);
    expect(said).toMatch(/no display.* serve '\/my shards'\n.*tokenize corpus\/ --out shards\//s);
  });

  test("with no Electron, it offers the same", async () => {
    expect(await openWindow(root, [])).toBe(2);
    expect(said).toMatch(/Electron, which is not installed.* serve \.\n.*tokenize corpus\//s);
  });

  test("the variable comes before the package's Electron, and that before the cached one", async () => {
    placeElectron("shardscope/electron-41.1.0");
    placeElectron("node_modules/electron/dist");
    placeElectron("chosen");
    const used = async () => ((await openWindow(root, [])) === 0 ? started()[0] : said);
    expect(await used()).toBe("shardscope/electron-41.1.0");
    write("node_modules/electron/path.txt");
    expect(await used()).toBe("node_modules/electron/dist");
    vi.stubEnv("ELECTRON_OVERRIDE_DIST_PATH", join(root, "chosen"));
    expect(await used()).toBe("chosen");
    vi.stubEnv("ELECTRON_OVERRIDE_DIST_PATH", join(root, "mistyped"));
    expect(await used()).toContain("mistyped, which holds no Electron");
  });

  test.for<[number, string[]]>([
    [0, ["--no-sandbox"]],
    [1000, []],
  ])("user %i passes %j, then absolute paths", async ([uid, switches]) => {
    vi.spyOn(process as { getuid(): number }, "getuid").mockReturnValue(uid);
    placeElectron("shardscope/electron-41.1.0");
    expect(await openWindow(root, ["--my shards"])).toBe(0);
    expect(started().slice(1)).toEqual([root, ...switches, resolve("--my shards")]);
  });

  test("an Electron that fails is reported", async () => {
    placeElectron("shardscope/electron-41.1.0", 127);
    expect(await openWindow(root, [])).toBe(2);
    expect(said).toContain("Electron failed (exit code 127)");
  });
});
