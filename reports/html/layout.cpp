#include "reports/html/layout.h"

namespace lockstep::html {

const std::string_view page_layout = R"html(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{headline}} - lockstep</title>
<style>{{{style}}}</style>
</head>
<body>
<header id="top">
  <p class="brand">lockstep report</p>
  <h1 class="{{mood}}">{{headline}}</h1>
  {{#subjects}}<p class="subject">{{text}}</p>{{/subjects}}
  {{#has_figures}}
  <dl class="figures">{{#figures}}<div><dd>{{value}}</dd><dt>{{name}}</dt></div>{{/figures}}</dl>
  {{/has_figures}}
  {{#warnings}}<p class="warning">{{text}}</p>{{/warnings}}
</header>
<main>
{{#has_rows}}
<section id="findings">
  <h2>Findings</h2>
  <p class="hint">New before known, confirmed before unconfirmed, and wrong results first.</p>
  <div class="scroll"><table class="index">
    <thead><tr><th class="number">#</th><th>Kind</th><th>Stage</th><th class="wide">What happened</th>
      <th class="number wide">Instructions</th><th class="number">Hits</th></tr></thead>
    <tbody>
    {{#rows}}
      <tr><td class="number">{{rank}}</td><td><span class="tag {{kind}}">{{kind}}</span></td>
        <td><a href="#finding-{{rank}}">{{blame}}</a>{{#tags}} <span class="tag">{{text}}</span>{{/tags}}
          <div class="hint">{{summary}}</div></td>
        <td class="wide"><div class="clip">{{message}}</div></td><td class="number wide">{{instructions}}</td>
        <td class="number">{{hits}}</td></tr>
    {{/rows}}
    </tbody>
  </table></div>
  {{#has_stages}}
  <details><summary>By stage and kind</summary><div class="scroll"><table id="matrix">
    <thead><tr><th>Stage</th>{{#kinds}}<th class="number">{{text}}</th>{{/kinds}}</tr></thead>
    <tbody>{{#stages}}<tr><td>{{name}}</td>{{#counts}}<td class="number">{{text}}</td>{{/counts}}</tr>{{/stages}}</tbody>
  </table></div></details>
  {{/has_stages}}
</section>
{{/has_rows}}
{{#has_histories}}
<section id="history">
  <h2>Over time</h2>
  {{#histories}}
  {{#caption}}<h3>{{caption}}</h3>{{/caption}}
  <div class="plots">{{#plots}}<figure><figcaption>{{title}}</figcaption>{{{svg}}}</figure>{{/plots}}</div>
  {{/histories}}
  {{#unplotted}}<p class="hint">{{unplotted}}</p>{{/unplotted}}
</section>
{{/has_histories}}
{{{sections}}}
{{#has_campaigns}}
<section id="blind-spots">
  <h2>Blind spots</h2>
  {{#blind_spots}}<h3>{{title}}</h3>
    {{#has_names}}<ul class="chips">{{#names}}<li>{{text}}</li>{{/names}}</ul>{{/has_names}}
    {{#has_reasons}}<div class="scroll"><table>
      <thead><tr><th class="number">Tests</th><th>Reason</th><th class="number">Example</th></tr></thead>
      <tbody>{{#reasons}}<tr><td class="number">{{count}}</td><td class="prose">{{reason}}</td>
        <td class="number">test {{test}}</td></tr>{{/reasons}}</tbody>
    </table></div>{{/has_reasons}}
  {{/blind_spots}}
  {{#limits}}<p class="hint">{{text}}</p>{{/limits}}
</section>
<section id="campaigns">
  <h2>Campaigns</h2>
  <div class="scroll"><table>
    <thead><tr><th>Target</th><th>Rules</th><th class="number">Seed</th><th class="number">Shard</th>
      <th class="number">Tests</th><th class="number">Time</th><th>lockstep</th></tr></thead>
    <tbody>{{#campaigns}}<tr><td class="prose">{{target}}</td><td>{{rules}}</td><td class="number">{{seed}}</td>
      <td class="number">{{shard}}</td><td class="number">{{tests}}</td><td class="number">{{time}}</td>
      <td>{{build}}</td></tr>{{/campaigns}}</tbody>
  </table></div>
</section>
{{/has_campaigns}}
</main>
<footer>Written by lockstep {{version}} from {{folder}}</footer>
</body>
</html>
)html";

const std::string_view finding_layout = R"html(<article id="finding-{{rank}}" class="{{kind}}">
  <h2><a class="up" href="#findings">all findings</a><span class="rank">{{rank}}</span>
    <span class="tag {{kind}}">{{kind}}</span> <span class="blame">{{blame}}</span>
    {{#tags}} <span class="tag">{{text}}</span>{{/tags}}</h2>
  <p><strong>{{summary}}</strong></p>
  <p class="message">{{message}}</p>
  {{#doubt}}<p class="warning">{{doubt}}</p>{{/doubt}}
  {{#command}}<pre class="command">{{command}}</pre>{{/command}}
  <dl class="facts">{{#facts}}<dt>{{name}}</dt><dd>{{value}}</dd>{{/facts}}</dl>
  {{#has_stages}}
  <h3>Stages</h3>
  <ol class="chips stages">{{#stages}}<li class="{{state}}">{{name}}</li>{{/stages}}</ol>
  {{/has_stages}}
  {{#has_word_tables}}<h3>Expected and actual</h3>{{/has_word_tables}}
  {{#has_pictures}}
  <div class="pictures">{{#pictures}}<figure><img src="data:image/svg+xml,{{escaped}}" alt="{{name}}">
    <figcaption>{{name}}</figcaption></figure>{{/pictures}}</div>
  {{/has_pictures}}
  {{#word_tables}}
  {{#folded}}<details><summary>{{folded}}</summary>{{/folded}}
  <div class="scroll"><table class="words">
    <thead><tr><th colspan="2">Word</th><th>Hex</th><th class="number">Unsigned</th>
      <th class="number">Signed</th><th class="number">Float</th>
      {{#doubles}}<th class="number">In its double</th>{{/doubles}}<th>Bits</th></tr></thead>
    {{#words}}<tbody>{{#sides}}<tr class="{{side}}">
      {{#place}}<th rowspan="2" class="place">{{place}}</th>{{/place}}<th>{{side}}</th>
      {{^hex}}<td colspan="5">{{float}}</td>{{/hex}}
      {{#hex}}<td>{{hex}}</td><td class="number">{{unsigned}}</td><td class="number">{{signed}}</td>
      <td class="number">{{float}}</td>{{#doubles}}<td class="number double">{{double}}</td>{{/doubles}}
      <td>{{#bits}}{{same}}{{#wrong}}<mark>{{wrong}}</mark>{{/wrong}}{{/bits}}</td>{{/hex}}
    </tr>{{/sides}}</tbody>{{/words}}
  </table></div>
  {{#folded}}</details>{{/folded}}
  {{/word_tables}}
  <div class="panes">
    {{#has_lines}}
    <div><h3>What {{blame}} {{verb}}</h3>
      <pre class="code">{{#lines}}<span class="{{style}}">{{text}}</span>{{/lines}}</pre>
      {{#code_hint}}<p class="hint">{{code_hint}}</p>{{/code_hint}}</div>
    {{/has_lines}}
    {{#glsl}}
    <div><h3>The reproducer as GLSL</h3><pre class="glsl">{{glsl}}</pre>
      <p class="hint">{{glsl_origin}}</p></div>
    {{/glsl}}
    {{#no_glsl}}
    <div><h3>The reproducer</h3><pre>{{reproducer}}</pre><p class="hint no-glsl">No GLSL: {{no_glsl}}.</p></div>
    {{/no_glsl}}
  </div>
  {{#files}}<details><summary>{{name}}</summary><pre>{{text}}</pre></details>{{/files}}
</article>
)html";

}  // namespace lockstep::html
