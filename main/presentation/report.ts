// A validation as one page that needs nothing else, for the command and the window.

import type { DatasetInfo, Distributions, Finding, Validation } from "../contract/index.ts";
import { type ListedCheck, notApplying, rankChecks, statusTally } from "./check-list.ts";
import { asSentence, coverage, describeTrainer, headline, placeName, tally, unlisted } from "./check-wording.ts";
import { placesOf, type ReadTokens, readExcerpt } from "./excerpt.ts";
import { type Content, html, type Markup } from "./markup.ts";
import { asSaved } from "./mentions.ts";
import { elementsOf, holdsFloats } from "./reading.ts";
import { reportCharts } from "./report-charts.ts";
import { REPORT_STYLE } from "./report-style.ts";
import { shownVerdict, tokenizerAdvice, unverifiedCause } from "./unverified.ts";
import { byteSize, exact } from "./wording.ts";

export interface ReportSource {
  info: DatasetInfo;
  validation: Validation;
  distributions: Distributions | null;
  read: ReadTokens;
}

const SIGNS = { ok: "✓", error: "✕", warning: "▲", note: "●", skipped: "–", unverified: "?" };
const NAMES = {
  ok: "OK",
  error: "Error",
  warning: "Warning",
  note: "Note",
  skipped: "Skipped",
  unverified: "Unverified",
};

function status(look: keyof typeof SIGNS, word = NAMES[look]): Markup {
  return html`<span class="status ${look}"><span aria-hidden="true">${SIGNS[look]}</span> ${word}</span>`;
}

function unverifiedNotice(validation: Validation): Markup | null {
  const cause = unverifiedCause(validation);
  if (cause === null) return null;
  const steps = tokenizerAdvice(validation.tokenizerCandidates).map(
    ({ advice, evidence }) => html`<p>${advice} <span class="muted">${evidence}</span></p>`,
  );
  return html`<section class="notice"><p><b>${cause}:</b> ${validation.unverified.join(", ")}.</p>${steps}</section>`;
}

function summary({ info, validation }: ReportSource): Markup {
  const { checks, trainer, thresholds } = validation;
  const verdict = shownVerdict(validation);
  const ofTokens = (fact: string) => (holdsFloats(info) ? null : fact);
  const evidence = asSaved(info.evidence);
  const changed = thresholds.filter((it) => it.value !== it.default);
  const facts: Array<[string, Content]> = [
    ["Data", `${coverage(info, validation)}, ${byteSize(info.bytes)}`],
    ["Checks", statusTally(checks)],
    ["Tokenizer", ofTokens(`${info.tokenizer?.name ?? "Unknown"}. ${evidence.tokenizer}`)],
    ["Separator", ofTokens(`${info.separator === null ? "" : `Id ${info.separator}. `}${evidence.separator}`)],
    ["Trainer", trainer && describeTrainer(trainer)],
    ["Thresholds", changed.map((it) => `${it.name} ${it.value} (default ${it.default})`).join(", ") || "The defaults"],
  ];
  const word = { ok: "Passed", unverified: "Unverified", warning: "Warnings", error: "Failed" }[verdict];
  const found = verdict === "unverified" ? tally(validation.findings) : headline(validation);
  return html`<p class="muted">Shardscope validation report</p>
<h1><bdi>${info.name}</bdi></h1>
<p class="verdict">${status(verdict, word)}${found && ` · ${found}`}</p>
${unverifiedNotice(validation)}
<dl>${facts.map(([name, fact]) => fact !== null && html`<dt>${name}</dt><dd>${fact}</dd>`)}</dl>`;
}

async function findingEntry(finding: Finding, { info, read }: ReportSource): Promise<Markup> {
  const { severity, code, file, message, hint, expected, actual } = asSaved(finding);
  const quotes: Markup[] = [];
  for (const place of placesOf(finding)) {
    const excerpt = await readExcerpt(read, info.shards, place, finding.tokens);
    if (!excerpt) continue;
    quotes.push(html`<figure>${finding.other && html`<figcaption><bdi>${placeName(place)}</bdi></figcaption>`}
<pre>${excerpt.before}<mark>${excerpt.spot}</mark>${excerpt.after}</pre></figure>`);
  }
  const value = (name: string, it: string | null) => it !== null && html`<dt>${name}</dt><dd>${it}</dd>`;
  return html`<article>
<h3>${status(severity)} <code>${code}</code> ${file !== null && html`<bdi class="muted">${placeName(finding)}</bdi>`}</h3>
<p>${asSentence(message)}</p>
${(expected ?? actual) !== null && html`<dl>${value("Expected", expected)}${value("Actual", actual)}</dl>`}
${quotes.length > 0 && html`<div class="places">${quotes}</div>`}
<p class="muted">${hint}</p>
</article>`;
}

function charts({ validation, distributions }: ReportSource): Markup {
  if (validation.sampled) return html`<p class="muted">Charts need all of the data, and only samples were read.</p>`;
  const figures = distributions ? reportCharts(distributions) : [];
  if (figures.length === 0) return html`<p class="muted">There are no tokens to chart.</p>`;
  return html`<div class="charts">${figures}</div>`;
}

function checkTable(checks: ListedCheck[]): Markup {
  const rows = checks.map(
    (check) => html`<tr><td>${status(check.look, check.outcome)}</td><td>${check.title}</td>
<td><code>${check.code}</code></td><td class="number">${check.findings > 0 && exact(check.findings)}</td>
<td class="muted">${asSaved(check).reason}</td></tr>`,
  );
  return html`<table class="checks">
<thead><tr><th>Status</th><th>Check</th><th>Code</th><th class="number">Findings</th><th>Reason</th></tr></thead>
<tbody>${rows}</tbody></table>`;
}

function checkTables(validation: Validation): Markup {
  const { applicable, inapplicable } = rankChecks(validation);
  const folded = html`<details><summary>${notApplying(inapplicable.length)}</summary>${checkTable(inapplicable)}</details>`;
  return html`${checkTable(applicable)}${inapplicable.length > 0 && folded}`;
}

function shardTable({ info, validation }: ReportSource): Markup {
  const { verdicts, stats, sampled } = validation;
  const isFloats = holdsFloats(info);
  const names = isFloats ? ["Size", "Values"] : ["Size", "Tokens", ...(sampled ? [] : ["Documents", "Entropy, bits"])];
  const rows = info.shards.map((shard, index) => {
    const { file, bytes, tokens } = shard;
    const verdict = verdicts[index];
    const { documents = null, entropyBits } = stats.shards[index] ?? {};
    const figures = [
      byteSize(bytes),
      exact(isFloats ? elementsOf(shard) : tokens),
      documents === null ? null : exact(documents),
      entropyBits?.toFixed(2),
    ];
    return html`<tr><td>${status(verdict ? shownVerdict(validation, verdict) : "skipped")}</td><td><bdi>${file}</bdi></td>
${names.map((_, column) => html`<td class="number">${figures[column] ?? "–"}</td>`)}</tr>`;
  });
  return html`<table>
<thead><tr><th>Verdict</th><th>File</th>${names.map((name) => html`<th class="number">${name}</th>`)}</tr></thead>
<tbody>${rows}</tbody></table>`;
}

export async function htmlReport(source: ReportSource): Promise<string> {
  const { info, validation } = source;
  const findings: Markup[] = [];
  for (const finding of validation.findings) findings.push(await findingEntry(finding, source));
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${info.name}: ${headline(validation)}</title>
${REPORT_STYLE}
</head>
<body><main>
${summary(source)}
<h2>Findings</h2>
${findings.length > 0 ? findings : html`<p class="muted">None.</p>`}
${unlisted(validation).map(({ code, more }) => html`<p class="muted">And ${exact(more)} more of <code>${code}</code>.</p>`)}
<h2>Charts</h2>
${charts(source)}
<h2>Checks</h2>
${checkTables(validation)}
<h2>Shards</h2>
${shardTable(source)}
</main></body>
</html>
`.source;
}
