// The licences of the code that is compiled or bundled into a package, taken from that code's own files.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { TaskFailure } from "../failure.mjs";
import { nativeFolder, root } from "../project.mjs";
import { ensureRust } from "../setup/rust.mjs";
import { outputOf } from "../subprocess.mjs";

/** @typedef {{ title: string, texts: string[] }} Component */

export const noticesFile = join(root, "out", "THIRD-PARTY-NOTICES.txt");

const LICENCE_FILE = /^(licen[cs]e|copying|copyright|notice|unlicense)(?!.*\.rs$)/i;
/** Zstandard may be had under its BSD licence or the GPL, and we take the first. */
const NOT_CHOSEN = /GNU GENERAL PUBLIC LICENSE/;
const RULE = "=".repeat(100);
const PREAMBLE = `Shardscope contains the software below, under the terms that follow each group.
Rust's standard library is under the MIT licence or Apache 2.0: https://github.com/rust-lang/rust/blob/HEAD/COPYRIGHT
The desktop app also contains Electron and Chromium: see LICENSE.electron.txt and LICENSES.chromium.html.`;

/**
 * @param {string} folder
 * @param {number} depth A crate that wraps a C library keeps that library's licence a folder down.
 * @returns {string[]}
 */
function licencesIn(folder, depth) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return depth > 0 ? licencesIn(path, depth - 1) : [];
    return LICENCE_FILE.test(entry.name) ? [readFileSync(path, "utf8")] : [];
  });
}

/** @param {string[]} args */
function cargo(...args) {
  const output = outputOf(["cargo", ...args, "--manifest-path", join(nativeFolder, "Cargo.toml")]);
  if (output !== undefined) return output;
  throw new TaskFailure(`\`cargo ${args.join(" ")}\` failed. Run it in native/ to see why.`);
}

/** @returns {Promise<Component[]>} */
async function crates() {
  const host = await ensureRust();
  const tree = cargo("tree", "--target", host, "--edges", "normal,no-proc-macro", "--prefix", "none");
  const linked = new Set(tree.match(/^\S+ v\S+/gm));
  /**
   * @type {{ name: string, version: string, source: string | null, license: string | null, authors: string[],
   *   repository: string | null, manifest_path: string }[]}
   */
  const packages = JSON.parse(cargo("metadata", "--format-version", "1", "--filter-platform", host)).packages;
  return packages
    .filter(({ name, version, source }) => source !== null && linked.has(`${name} v${version}`))
    .map(({ name, version, license, authors, repository, manifest_path: manifest }) => {
      const texts = licencesIn(dirname(manifest), 1).filter((text) => !NOT_CHOSEN.test(text));
      const credit = texts.length > 0 || authors.length === 0 ? "" : `, by ${authors.join(", ")}`;
      return { title: `${name} ${version} (${license ?? "see its text"})${credit} ${repository ?? ""}`.trim(), texts };
    });
}

/** @returns {Component[]} What Vite says that it put in each bundle. */
function bundledPackages() {
  const out = join(root, "out");
  return readdirSync(out, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && entry.name !== "native")
    .flatMap(({ name: bundle }) => {
      const list = join(out, bundle, "licenses.json");
      if (!existsSync(list)) {
        throw new TaskFailure(`${list} is missing. Set build.license in that bundle's Vite config, or delete out/.`);
      }
      /** @type {{ name: string, version: string, identifier?: string, text?: string }[]} */
      const packages = JSON.parse(readFileSync(list, "utf8"));
      return packages.map(({ name, version, identifier = "see its text", text }) => ({
        title: `${name} ${version} (${identifier})`,
        texts: text ? [text] : [],
      }));
    });
}

/** Each text is listed once, under all the packages that use it: most are the same Apache licence. */
export async function writeNotices() {
  const gpt2 = { title: "GPT-2's tokenizer", texts: licencesIn(join(root, "resources", "tokenizers", "gpt2"), 0) };
  /** @type {Map<string, { text: string, titles: Set<string> }>} */
  const groups = new Map();
  for (const { title, texts } of [gpt2, ...bundledPackages(), ...(await crates())]) {
    for (const text of texts.length > 0
      ? texts
      : ["These are published with the name of a licence but not its text."]) {
      const words = text.replace(/\s+/g, "");
      const group = groups.get(words) ?? { text: text.replaceAll("\r\n", "\n").trimEnd(), titles: new Set() };
      groups.set(words, group);
      group.titles.add(title);
    }
  }
  const sections = [...groups.values()].map(({ text, titles }) => [RULE, ...titles, RULE, "", text].join("\n"));
  writeFileSync(noticesFile, `${[PREAMBLE, ...sections].join("\n\n")}\n`);
}
