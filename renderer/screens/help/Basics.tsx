import { KINDS } from "../welcome/kinds.ts";

const TOPICS = [
  ...KINDS,
  {
    title: "More formats",
    detail: "Also datatrove, OLMo, fairseq, lit-gpt, LitData, Parquet or JSONL of ids, and files with no header.",
  },
  {
    title: "The verdict",
    detail: "Every dataset is checked as it opens. The Checks view lists what is wrong, where, and what to do.",
  },
  { title: "From a number to its text", detail: "Click a figure, a bar or a row. Back returns to where you were." },
  {
    title: "Showing a colleague",
    detail: "Edit > Copy Link gives the place that you are at. File > Open Link opens one.",
  },
  {
    title: "In a terminal",
    detail:
      "Edit > Copy as Command copies the command that prints the current view. “shardscope --help” lists all commands.",
  },
];

export function Basics() {
  return (
    <>
      <p className="muted">Open files or a folder, and Shardscope works out what they are.</p>
      <dl className="help-topics">
        {TOPICS.map(({ title, detail }) => (
          <div key={title}>
            <dt className="strong">{title}</dt>
            <dd className="muted">{detail}</dd>
          </div>
        ))}
      </dl>
    </>
  );
}
