import { html } from "./markup.ts";

/** Paper is always light. Plain media queries, because a report may be opened in any browser. */
export const REPORT_STYLE = html`<style>
:root { color-scheme: light dark; --surface: #fff; --panel: #f6f7f9; --line: #e3e6eb; --text: #1a1e26;
  --muted: #555d6c; --accent: #3558d4; --mark: #d9e7fd; --error: #c0272d; --warning: #8f5a00; --ok: #23794e; }
@media screen and (prefers-color-scheme: dark) {
  :root { --surface: #15171c; --panel: #1b1e24; --line: #2a2e37; --text: #e3e6ec; --muted: #a3abb9;
    --accent: #7f9cff; --mark: #22375a; --error: #ff8a85; --warning: #e9b44c; --ok: #62c08e; }
}
* { box-sizing: border-box; print-color-adjust: exact; }
body { max-width: 1000px; margin: 0 auto; padding: 32px 24px; background: var(--surface); color: var(--text);
  font: 14px/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums; overflow-wrap: anywhere; }
h1, h2, h3, p, figure, dl, dd, pre { margin: 0; }
h1 { font-size: 24px; }
h2 { margin: 32px 0 8px; font-size: 17px; break-after: avoid; }
h3 { font-size: 14px; font-weight: 400; }
code, pre { font: 12px/1.6 ui-monospace, Menlo, Consolas, monospace; font-variant-ligatures: none; }
h3 code { margin: 0 8px; font-weight: 700; }
.verdict { margin: 10px 0 14px; font-size: 17px; }
.notice { display: grid; gap: 4px; margin-bottom: 14px; padding: 10px 12px; border-left: 3px solid var(--accent); background: var(--panel); }
summary { padding: 8px 0; color: var(--muted); cursor: pointer; }
.muted, dt, th, .skipped { color: var(--muted); }
.error { color: var(--error); } .warning { color: var(--warning); } .note, .unverified { color: var(--accent); } .ok { color: var(--ok); }
.status { font-weight: 600; white-space: nowrap; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 2px 16px; }
article { display: grid; gap: 4px; padding: 12px 0; border-top: 1px solid var(--line); }
article, figure, tr { break-inside: avoid; }
.places { display: grid; grid-auto-flow: column; grid-auto-columns: minmax(0, 1fr); gap: 12px; }
.places figure { padding: 8px 10px; border-radius: 6px; background: var(--panel); }
.places figcaption { font-size: 12px; color: var(--muted); }
pre { white-space: break-spaces; }
mark { background: var(--mark); color: inherit; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: 4px 16px 4px 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: baseline; }
th { font-size: 12px; font-weight: 500; white-space: nowrap; }
td code { white-space: nowrap; }
.checks td:nth-child(2) { width: 34%; }
.number { text-align: right; white-space: nowrap; }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 320px), 1fr)); gap: 20px 28px; }
@media (min-width: 680px) { .charts { grid-template-columns: 1fr 1fr; } }
.charts figcaption { font-weight: 600; } .charts figcaption span { margin-left: 6px; font-size: 12px; font-weight: 400; }
svg text { fill: var(--muted); font-size: 10.5px; }
svg rect { fill: var(--accent); }
svg polyline { fill: none; stroke: var(--accent); stroke-width: 1.4; stroke-linejoin: round; }
svg .grid { stroke: var(--line); }
@page { margin: 16mm; }
@media print { :root { color-scheme: light; } body { max-width: none; padding: 0; font-size: 11px; } code, pre { font-size: 10px; } }
</style>`;
