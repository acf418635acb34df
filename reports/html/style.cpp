#include "reports/html/layout.h"

namespace lockstep::html {

const std::string_view style_sheet = R"css(
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --well: #f6f8fa; --line: #d9dee4; --ink: #1c2229;
  --faint: #5a6572; --link: #0a5cc2; --good: #17692f; --good-bg: #e1f6e6; --bad: #b3202c; --bad-bg: #fde8e8;
  --warn: #7a5200; --warn-bg: #fff3cd; --other: #6238b5; --other-bg: #efe8fc;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace }
@media (prefers-color-scheme: dark) { :root { --page: #0e1116; --card: #171b22; --well: #10141a; --line: #303741;
  --ink: #e4e9ef; --faint: #98a3b0; --link: #6cb0ff; --good: #6fdc8c; --good-bg: #13301d; --bad: #ff9492;
  --bad-bg: #3d1a1d; --warn: #f0c95c; --warn-bg: #3a2f10; --other: #c7a8ff; --other-bg: #2a2044 } }
* { box-sizing: border-box }
body { margin: 0 auto; max-width: 1280px; padding: 24px; background: var(--page); color: var(--ink);
  font: 14px/1.5 system-ui, sans-serif }
h1, h2, h3, p, dd, li, summary, footer, .prose, .index a { overflow-wrap: anywhere }
h1 { margin: 0; font-size: 28px; line-height: 1.25 }
h1.good { color: var(--good) }
h1.unsure { color: var(--warn) }
h2 { margin: 0 0 6px; font-size: 18px }
h3 { margin: 18px 0 6px; font-size: 14px }
p { margin: 4px 0 }
a { color: var(--link); text-decoration: none }
a:hover { text-decoration: underline }
section, article { margin-top: 18px; padding: 18px 20px; background: var(--card); border: 1px solid var(--line);
  border-radius: 8px }
article:target { outline: 2px solid var(--link) }
footer { margin: 18px 0; text-align: center }
.brand, .subject, .hint, footer, dt, thead, .rank, figcaption { color: var(--faint) }
.hint, footer { font-size: 12.5px }
.warning { margin: 10px 0; padding: 8px 12px; border-radius: 6px; background: var(--warn-bg); color: var(--warn) }
.figures { display: flex; flex-wrap: wrap; gap: 10px 36px; margin: 16px 0 0 }
.figures dd { margin: 0; font-size: 20px; font-weight: 600 }

.tag { padding: 1px 8px; border: 1px solid var(--line); border-radius: 12px; color: var(--faint); font-size: 12px;
  font-weight: 600; white-space: nowrap; vertical-align: 1px }
.tag.wrong-result, .tag.undefined { border-color: transparent; background: var(--bad-bg); color: var(--bad) }
.tag.invalid { border-color: transparent; background: var(--warn-bg); color: var(--warn) }
.tag.crash, .tag.hang { border-color: transparent; background: var(--other-bg); color: var(--other) }
.up { float: right; font-size: 12.5px; font-weight: 400 }
.blame, .message, .index a { font-family: var(--mono) }
.message { font-size: 13px }
.facts { display: grid; grid-template-columns: max-content minmax(0, 1fr); gap: 2px 18px; margin: 12px 0 0 }
.facts dd { margin: 0 }

.scroll { overflow-x: auto }
table { border-collapse: collapse }
th, td { padding: 5px 16px 5px 0; text-align: left; vertical-align: baseline }
th { font-weight: 500 }
thead { font-size: 12.5px; white-space: nowrap }
tbody tr { border-top: 1px solid var(--line) }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
.index { width: 100% }
.index td:nth-child(3) { width: 26% }
.index td:last-child, .index th:last-child { padding-right: 0 }
.prose { min-width: 14em }
.clip { display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 2; overflow: hidden;
  overflow-wrap: anywhere }
.words tbody { font: 12.5px/1.4 var(--mono); white-space: nowrap }
.words tbody th, .words td { padding-top: 3px; padding-bottom: 3px }
.words .actual { border: 0 }
.words .actual th { color: var(--bad) }
.words .expected th:not(.place) { color: var(--good) }
mark { border-radius: 2px; background: var(--bad-bg); color: var(--bad); font-weight: 700 }

.chips { display: flex; flex-wrap: wrap; gap: 4px; margin: 0; padding: 0; list-style: none; font: 12px/1.5 var(--mono) }
.chips li { padding: 1px 7px; border-radius: 4px; background: var(--well) }
.chips .passed { background: var(--good-bg); color: var(--good) }
.chips .blamed { background: var(--bad); color: var(--card); font-weight: 700 }
.passed::before { content: "\2713\a0" }
.blamed::before { content: "\2717\a0" }

.panes { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(460px, 100%), 1fr)); gap: 0 16px;
  margin-bottom: 10px }
.pictures { display: flex; flex-wrap: wrap; gap: 16px; margin-bottom: 10px }
.pictures figure { margin: 0; text-align: center }
.pictures img { display: block; height: 160px; max-width: 320px; border: 1px solid var(--line) }
.panes > div { min-width: 0 }
pre { max-height: 640px; margin: 0; padding: 8px 12px; overflow: auto; border: 1px solid var(--line);
  border-radius: 6px; background: var(--well); font: 12px/1.5 var(--mono) }
.code { display: grid; padding: 8px 0 }
.code span { min-height: 1.5em; padding: 0 12px }
.code .removed { background: var(--bad-bg) }
.code .added { background: var(--good-bg) }
.code .hunk { color: var(--faint) }
.code .first-wrong { background: var(--warn-bg); box-shadow: inset 4px 0 var(--bad); font-weight: 700 }
.first-wrong::after { content: "  \25c0  first wrong value"; color: var(--bad) }
.command { margin-top: 10px; white-space: pre-wrap; overflow-wrap: anywhere; user-select: all }
details { margin-top: 6px }
summary { color: var(--link); cursor: pointer }

.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(250px, 100%), 1fr)); gap: 12px 20px }
figure { max-width: 340px; margin: 0 }
svg text { fill: var(--faint); font-size: 11px }
svg path { fill: none }
.grid { stroke: var(--line) }
.ceiling { stroke: var(--faint); stroke-dasharray: 4 3 }
.curve { stroke: var(--link); stroke-width: 1.8; stroke-linejoin: round }
svg .area { fill: var(--link); opacity: .1 }

@media (max-width: 700px) {
  body { padding: 12px 8px }
  header { padding: 0 6px }
  section, article { padding: 12px }
  h1 { font-size: 22px }
  th, td { padding-right: 10px }
  .wide, .up { display: none }
  .index td:nth-child(3) { width: 100% }
  .facts { display: block }
  .facts dt { margin-top: 6px; font-size: 12.5px }
}
)css";

}  // namespace lockstep::html
