import { run } from "../subprocess.mjs";

/**
 * Makes a new environment that holds one package of conda-forge.
 * @param {string} prefix The environment's folder.
 * @param {string} what The package's name, for a message.
 * @param {string} spec Its name and version, or its address.
 */
export function installFromConda(prefix, what, spec) {
  return run(
    ["micromamba", "create", "--quiet", "--yes", "--prefix", prefix, "-c", "conda-forge", spec],
    `micromamba could not install ${what}. Fix what it reports above and try again.`,
  );
}
