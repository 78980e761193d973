// The formats that shards are written in, as both the window and the command line offer them.
import { OUTPUT_FORMAT_WORDING } from "../contract/generated.ts";
import type { ConvertFormat, OutputFormat, WrittenShard } from "../contract/index.ts";

export { OUTPUT_FORMAT_WORDING };

export const OUTPUT_FORMATS = Object.keys(OUTPUT_FORMAT_WORDING) as OutputFormat[];
export const CONVERT_FORMATS: ConvertFormat[] = [...OUTPUT_FORMATS, "stream", "original"];

export function fileCount(shards: WrittenShard[]): number {
  return shards.reduce((count, { sidecars = [] }) => count + 1 + sidecars.length, 0);
}
