// The formats that shards are written in, as both the window and the command line offer them.
import type { ConvertFormat, OutputFormat, WrittenShard } from "../contract/index.ts";

export const OUTPUT_FORMAT_WORDING: Record<OutputFormat, { title: string; use: string }> = {
  llmc: { title: "llm.c shards", use: "For llm.c and modded-nanogpt." },
  raw: { title: "Headerless .bin", use: "For nanoGPT." },
  npy: { title: "NumPy .npy", use: "For build-nanogpt, and numpy.load." },
  megatron: { title: "Megatron .bin and .idx", use: "For Megatron-LM, NeMo and GPT-NeoX." },
  datatrove: { title: "datatrove .ds", use: "For nanotron." },
  safetensors: { title: "safetensors", use: "For your own loader: one tensor, named tokens." },
};

export const OUTPUT_FORMATS = Object.keys(OUTPUT_FORMAT_WORDING) as OutputFormat[];
export const CONVERT_FORMATS: ConvertFormat[] = [...OUTPUT_FORMATS, "stream", "original"];

export function fileCount(shards: WrittenShard[]): number {
  return shards.reduce((count, { sidecars = [] }) => count + 1 + sidecars.length, 0);
}
