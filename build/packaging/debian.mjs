import { chmodSync, cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { announce } from "../failure.mjs";
import { root } from "../project.mjs";
import { outputOf, run } from "../subprocess.mjs";
import { debianDependencies } from "./debian-dependencies.mjs";

const APP = "opt/shardscope";
const FAILED = "The .deb could not be made. Fix what is reported above and try again.";

/**
 * There are no maintainer scripts: dpkg's own triggers refresh the menu and the icons.
 * @param {string} tree Stands for `/`.
 * @param {string} unpacked
 */
function layOut(tree, unpacked) {
  /** @param {string} path */
  const place = (path) => {
    mkdirSync(dirname(join(tree, path)), { recursive: true });
    return join(tree, path);
  };
  cpSync(unpacked, place(APP), { recursive: true, verbatimSymlinks: true });
  symlinkSync(`../../${APP}/shardscope`, place("usr/bin/shardscope"));
  cpSync(join(unpacked, "shardscope.desktop"), place("usr/share/applications/shardscope.desktop"));
  cpSync(join(root, "resources", "icon.png"), place("usr/share/icons/hicolor/512x512/apps/shardscope.png"));
  cpSync(join(root, "resources", "icon.svg"), place("usr/share/icons/hicolor/scalable/apps/shardscope.svg"));
  cpSync(join(root, "LICENSE"), place("usr/share/doc/shardscope/copyright"));
  const notices = "THIRD-PARTY-NOTICES.txt";
  symlinkSync(`/${APP}/resources/app/out/${notices}`, place(`usr/share/doc/shardscope/${notices}`));
}

/**
 * @param {string} unpacked
 * @param {import("./packages.mjs").Release} release
 */
export async function buildDebianPackage(unpacked, { version, description, out, quick }) {
  const architecture = process.arch === "x64" ? "amd64" : process.arch;
  const name = `shardscope_${version}_${architecture}.deb`;
  announce(`Compressing ${name}.`);
  const tree = mkdtempSync(join(out, ".deb-"));
  try {
    layOut(tree, unpacked);
    const control = {
      Package: "shardscope",
      // To dpkg, only a tilde marks a version as coming before the release.
      Version: version.replace("-", "~"),
      Architecture: architecture,
      Maintainer: `The Shardscope authors <${process.env.DEBEMAIL || "maintainers@shardscope.invalid"}>`,
      "Installed-Size": outputOf(["du", "-sk", "--apparent-size", tree])?.split("\t")[0] ?? "0",
      Depends: (await debianDependencies(unpacked)).join(", "),
      // For tokenizers that are named and not yet downloaded.
      Recommends: "curl, ca-certificates",
      Section: "science",
      Priority: "optional",
      Description: `${description}\n A desktop app and the shardscope command, which needs no display.`,
    };
    const fields = Object.entries(control).map(([field, value]) => `${field}: ${value}\n`);
    mkdirSync(join(tree, "DEBIAN"));
    writeFileSync(join(tree, "DEBIAN", "control"), fields.join(""));
    await run(["chmod", "-R", "u+rw,go=rX,a-s", tree], FAILED);
    // Chromium's sandbox falls back on this helper where users may not make namespaces, as on Ubuntu 24.04.
    chmodSync(join(tree, APP, "chrome-sandbox"), 0o4755);
    const compression = quick ? ["-Zgzip", "-z1"] : ["-Zxz"];
    await run(["dpkg-deb", "--root-owner-group", ...compression, "--build", tree, join(out, name)], FAILED);
  } finally {
    rmSync(tree, { recursive: true, force: true });
  }
}
