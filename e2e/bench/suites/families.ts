import { dirname } from "node:path";
import { withRule } from "../../interop/splitting-rules.ts";
import { documentDifference as difference } from "../answers.ts";
import { ENCODING_CLOCK, encodingAlone, gpt2, type Model, newerPython, ours, peer, published } from "../contenders.ts";
import { ensureCorpus } from "../corpus.ts";
import { type Contender, runRace, type Timing } from "../race.ts";
import { table, verdict } from "../report.ts";
import type { Suite } from "../suite.ts";

const MAX_TIME_RATIO = 1.5;
const MAX_RATIO_TO_QWEN: Record<string, number> = { "Qwen 3.5's rule": 1.4, "Gemma 3": 2 };

export const families: Suite = {
  summary: "the other tuned tokenizers, against our own time for GPT-2",
  async run(settings) {
    const [{ text }, python] = [await ensureCorpus(), await newerPython()];
    const qwen3 = await published("Qwen 3, with NFC", "qwen3", "uint32");
    const models = [
      gpt2,
      await published("Llama 3", "llama3", "uint32"),
      qwen3,
      { ...qwen3, title: "Qwen 3.5's rule", file: withRule("qwen35", dirname(qwen3.file), settings.scratch) },
      await published("Gemma 3", "gemma3", "uint32"),
      await published("o200k", "gptoss", "uint32"),
      await published("DeepSeek V3", "deepseek_v3", "uint32"),
    ];
    for (const model of models) {
      const baseline = peer("tokenizers", text, model, python);
      await runRace(
        { title: `Checking ${model.title}`, baseline, challengers: [ours(text, model)], difference },
        { ...settings, runs: 1 },
      );
    }
    const race = async (
      title: string,
      enter: (model: Model) => Promise<Contender>,
      ownClock?: string,
    ): Promise<Timing[]> => {
      const [baseline, challengers]: [Contender, Contender[]] = [{ ...(await enter(gpt2)), name: gpt2.title }, []];
      for (const model of models.slice(1))
        challengers.push({ ...(await enter(model)), name: model.title, unchecked: true });
      return runRace({ title, baseline, challengers, difference, ...(ownClock && { ownClock }) }, settings);
    };
    const whole = await race("Whole job", async (model) => ours(text, model));
    const alone = await race("Encoding alone", (model) => encodingAlone(text, model, 2), ENCODING_CLOCK);
    const cells = ({ medianSeconds = 0, speedUp = 0 }: Partial<Timing> = {}) => [
      `${medianSeconds.toFixed(2)} s`,
      `${(1 / speedUp).toFixed(2)}x`,
    ];
    const qwenSpeed = whole.find(({ name }) => name === qwen3.title)?.speedUp ?? 0;
    const verdicts = whole.slice(1).map(({ name, speedUp }) => {
      const ofQwen = MAX_RATIO_TO_QWEN[name];
      const [most, base, ratio] = ofQwen
        ? [ofQwen, "Qwen 3", qwenSpeed / speedUp]
        : [MAX_TIME_RATIO, "GPT-2", 1 / speedUp];
      return verdict(`${name}, at most ${most}x ${base}'s time`, `${ratio.toFixed(2)}x`, ratio <= most);
    });
    return [
      "Input: the benchmark corpus as text. Each family's ids were first checked against tokenizers 1.0.",
      table(
        ["Tokenizer", "Whole job", "Against GPT-2", "Encoding alone", "Against GPT-2"],
        whole.map((timing, index) => [timing.name, ...cells(timing), ...cells(alone[index])]),
      ),
      `Targets:\n${verdicts.join("\n")}`,
    ].join("\n\n");
  },
};
