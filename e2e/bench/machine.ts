import os from "node:os";
import { outputOf } from "../../build/subprocess.mjs";
import { python } from "../interop/pipelines.ts";

export function pythonPackageVersion(name: string, interpreter = python()): string {
  const script = "import importlib.metadata as m, sys; print(m.version(sys.argv[1]))";
  return outputOf([interpreter, "-c", script, name])?.trim() ?? "unknown";
}

export function describeMachine(): string {
  const hardware = [
    os.cpus()[0]?.model ?? "unknown processor",
    `${os.availableParallelism()} cores`,
    `${(os.totalmem() / 2 ** 30).toFixed(0)} GiB`,
    `${os.type()} ${os.release()} ${os.arch()}`,
    `load ${os.loadavg()[0]?.toFixed(2)} at the start`,
  ];
  const software = [
    `Node ${process.versions.node}`,
    outputOf(["rustc", "--version"])?.split(" (")[0],
    outputOf([python(), "--version"])?.trim(),
    ...["numpy", "pyarrow"].map((name) => `${name} ${pythonPackageVersion(name)}`),
  ];
  return `- Hardware: ${hardware.join(", ")}\n- Software: ${software.filter(Boolean).join(", ")}`;
}
