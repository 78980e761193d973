// packages.mjs adds the output folder and the Electron to use.
const launchers = "build/packaging/launchers";

const DATA_EXTENSIONS = [
  "bin",
  "idx",
  "ds",
  "npy",
  "safetensors",
  "stream",
  "mds",
  "arrow",
  "parquet",
  "jsonl",
  "json",
  "csv",
  "tsv",
  "txt",
  "gz",
  "zst",
];
/** Other apps keep these types. Shardscope only takes them on its Dock icon, and under Open With. */
const OPENS = { CFBundleTypeRole: "Viewer", LSHandlerRank: "Alternate" };

export default {
  appId: "org.shardscope.app",
  // biome-ignore lint/suspicious/noTemplateCurlyInString: electron-builder fills these in.
  artifactName: "shardscope-${version}-${os}-${arch}.${ext}",
  icon: "resources/icon.png",
  files: ["out", "resources", "LICENSE"],
  // The core opens files in resources/ by itself, and cannot see into an archive.
  asar: false,
  // False says that there is no node_modules to rebuild or copy: every package is bundled.
  beforeBuild: async () => false,
  electronFuses: {
    // The `shardscope` command runs on the app's Electron.
    runAsNode: true,
    enableNodeOptionsEnvironmentVariable: false,
    // The package test drives the window through this. It allows nothing that `runAsNode` does not.
    enableNodeCliInspectArguments: true,
    grantFileProtocolExtraPrivileges: false,
    resetAdHocDarwinSignature: true,
  },
  electronLanguages: ["en-US"],
  publish: null,
  linux: {
    // electron-builder downloads programs to make its archives, so linux.mjs and debian.mjs use the system's.
    target: "dir",
    // The name `shardscope` is taken by the command.
    executableName: "shardscope-desktop",
    extraFiles: [
      { from: `${launchers}/linux.sh`, to: "shardscope" },
      { from: "build/packaging/shardscope.desktop", to: "shardscope.desktop" },
    ],
  },
  mac: {
    target: ["dmg", "zip"],
    category: "public.app-category.developer-tools",
    // Without a certificate the signature is ad hoc, which Apple silicon needs and the hardened runtime rejects.
    ...(process.env.CSC_LINK || process.env.CSC_NAME ? {} : { identity: "-", hardenedRuntime: false }),
    extendInfo: {
      CFBundleDocumentTypes: [
        { ...OPENS, CFBundleTypeName: "Shards or a corpus", CFBundleTypeExtensions: DATA_EXTENSIONS },
        { ...OPENS, CFBundleTypeName: "Folder", LSItemContentTypes: ["public.folder"] },
      ],
    },
    extraResources: [{ from: `${launchers}/darwin.sh`, to: "bin/shardscope" }],
  },
  win: {
    target: ["nsis", "zip"],
    // In a folder of its own, because beside Shardscope.exe the name would start that.
    extraFiles: [{ from: `${launchers}/win32.cmd`, to: "bin/shardscope.cmd" }],
  },
  nsis: { oneClick: false, allowToChangeInstallationDirectory: true },
};
