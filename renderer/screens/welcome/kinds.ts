// What can be dropped on the window.
import { Binary, FileText, WholeWord } from "lucide-react";

export const KINDS = [
  { Icon: FileText, title: "A corpus", detail: "Parquet, JSONL, CSV or plain text is tokenized into shards." },
  {
    Icon: Binary,
    title: "Shards or tensors",
    detail: "Browse and check Megatron, llm.c, nanoGPT, MDS, Arrow, NumPy, safetensors and more.",
  },
  {
    Icon: WholeWord,
    title: "A tokenizer",
    detail: "A tokenizer.json, a .model or a vocabulary is used for what you open next.",
  },
];
