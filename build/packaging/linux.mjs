import { join } from "node:path";
import { announce } from "../failure.mjs";
import { isOnPath } from "../setup/system.mjs";
import { run } from "../subprocess.mjs";
import { buildDebianPackage } from "./debian.mjs";

/**
 * Turns the folder that electron-builder unpacked into a tarball and a .deb.
 * @param {import("./packages.mjs").Release} release
 */
export async function archiveForLinux(release) {
  const unpacked = process.arch === "x64" ? "linux-unpacked" : `linux-${process.arch}-unpacked`;
  const name = `shardscope-${release.version}-linux-${process.arch}`;
  announce(`Compressing ${name}.tar.gz.`);
  await run(
    [
      ...["tar", "--create", "--file", `${name}.tar.gz`, `--use-compress-program=gzip -${release.quick ? 1 : 6}`],
      ...["--sort=name", "--owner=0", "--group=0", "--numeric-owner", "--mode=u+rw,go=rX"],
      ...[`--transform=s/^${unpacked}/${name}/`, unpacked],
    ],
    "tar failed. Fix what it reports above and try again.",
    { cwd: release.out },
  );
  if (isOnPath("dpkg-deb")) await buildDebianPackage(join(release.out, unpacked), release);
  else announce("There is no .deb, because this machine lacks dpkg-deb. Install dpkg to get one.");
}
