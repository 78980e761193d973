export interface BenchSettings {
  /** How many times each contender runs. */
  runs: number;
  /** A corpus of the user's, in place of the benchmark's own. */
  input: string | undefined;
  /** A built checkout of an earlier release. */
  release: string | undefined;
  /** The size of the dataset that is counted. */
  tokens: number;
  /** The size of the window suite's large shard set. */
  gigabytes: number;
  /** An empty folder on a real disk, removed afterwards. */
  scratch: string;
}

export interface Suite {
  summary: string;
  /** Gives the report, in Markdown. Throws if a contender fails or gives a wrong answer. */
  run(settings: BenchSettings): Promise<string>;
}
