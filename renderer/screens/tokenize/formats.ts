import type { InputFormat } from "../../../main/contract/index.ts";

export const FORMAT_NAMES: Record<InputFormat, string> = {
  parquet: "Parquet",
  arrow: "Arrow",
  jsonl: "JSONL",
  json: "JSON",
  csv: "CSV or TSV",
  text: "Plain text",
};
