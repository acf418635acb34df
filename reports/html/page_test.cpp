// Loads reports in headless Chromium, and asks the DOM what they show.
#include "reports/html/page.h"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "oracle/formats/formats.h"
#include "support/files.h"
#include "support/paths_testing.h"
#include "support/process.h"
#include "support/quoting.h"

namespace lockstep {
namespace {

struct Question {
  std::string expression, answer;  // JavaScript, and its value as text.
};

struct Visit {
  std::string page;
  unsigned width = 0;
  std::vector<Question> questions;
};

constexpr std::string_view helpers = R"(<!DOCTYPE html><meta charset="utf-8"><script>
  let page;
  const all = (selector) => [...page.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((node) => node.textContent.trim()).join('|');
  const colour = (selector) => getComputedStyle(all(selector)[0]).backgroundColor;
  const ask = (frame, expression) => {
    page = document.getElementById(frame).contentDocument;
    try { return '\n' + eval(expression); } catch (error) { return '\n' + error; }
  };
</script>)";

// The report has no script, so the questions are asked by a page that frames it. One start of the browser serves all.
void expect_answers(std::vector<Visit> visits) {
  const TemporaryFolder folder;
  std::string probe(helpers), script;
  for (size_t i = 0; i < visits.size(); ++i) {
    Visit& visit = visits[i];
    visit.questions.insert(visit.questions.end(),
                           {{"all('script, img, iframe, link, object, [src], [onerror]').length", "0"},
                            {"all('[href]').filter((a) => !page.querySelector(a.getAttribute('href'))).length", "0"},
                            {"page.documentElement.scrollWidth <= page.defaultView.innerWidth", "true"}});
    write_file(folder.file(fmt::format("{}.html", i)), visit.page).or_throw();
    probe += fmt::format(R"(<iframe id="{0}" src="{0}.html" width="{1}"></iframe>)", i, visit.width);
    for (const Question& question : visit.questions) script += fmt::format(" + ask({}, `{}`)", i, question.expression);
  }
  write_file(folder.file("probe.html"),
             probe + "<script>onload = () => document.body.textContent = 'answers:'" + script + " + '\\n'</script>")
      .or_throw();

  std::vector<std::string> words =
      split_words(
          "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
          "--disable-component-update --disable-sync '--host-resolver-rules=MAP * ~NOTFOUND' "
          "--allow-file-access-from-files --dump-dom")
          .or_throw();
  if (geteuid() == 0) words.emplace_back("--no-sandbox");  // It does not start as root otherwise.
  words.insert(words.end(),
               {"--user-data-dir=" + folder.file("profile"), "file://" + uri_path(folder.file("probe.html"))});
  const ProcessResult result = run_process(words, 300).or_throw();
  size_t at = result.out.find("<body>answers:\n");
  ASSERT_NE(at, std::string::npos) << result.out << result.err;
  for (const Visit& visit : visits) {
    for (const Question& question : visit.questions) {
      at = result.out.find('\n', at) + 1;
      EXPECT_EQ(result.out.substr(at, result.out.find('\n', at) - at), question.answer) << question.expression;
    }
  }
}

StoredFinding negated_double() {
  const Test test = parse_test(R"(#!amber
SHADER compute cs GLSL
#version 450
layout(set = 0, binding = 0) buffer B { double d; };
void main() { d = -d; }
END
BUFFER data DATA_TYPE uint32 DATA 0 0x3ff80000 END
PIPELINE compute p
  ATTACH cs
  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN p 1 1 1
)",
                               "test.amber")
                        .or_throw();
  const Verdict verdict{.judgement = Judgement::finding,
                        .message = "byte 4 is wrong",
                        .kind = FindingKind::wrong_result,
                        .blame = "lower_doubles",
                        .rule = "negation flips the sign",
                        .words = {{"data", 4, 4, "0xbff80000", 0x3ff80000}},
                        .wrong_words = 1,
                        .explanation = {.stage_names = {"read_spirv", "lower_doubles", "opt_cse", "lower_doubles"},
                                        .opinions = {"a driver agrees"},
                                        .before = "%0 = load\n%1 = fneg %0\nstore %1\n",
                                        .after = "%0 = load\n%1 = bitcast %0\n%2 = iand %1, 1\nstore %2\n",
                                        .first_wrong_value = "%2 = iand %1, 1"}};
  const Witness witness{7, verdict, Replay::confirmed, true, {".amber", write_amber(test).or_throw(), 3}};
  return {{.id = "f", .folder = "out/f", .hits = 12, .witness = witness}, {.target_description = "self", .seed = 5}};
}

Folder campaign_of(std::vector<StoredFinding> findings) {
  const Totals totals{.tests = 12'000,
                      .unsupported = 3,
                      .seconds = 600,
                      .unsupported_reasons = {{"images", 9, 3}},
                      .passes = {30, {"opt_licm"}},
                      .rules = {200, {}}};
  const CampaignRecord record{.totals = totals, .series = {{300, 3000, 0, 20, 150}, {600, 12'000, 1, 29, 200}}};
  return {{record}, totals, std::move(findings)};
}

Visit visit_with_findings() {
  StoredFinding crash = negated_double();
  crash.known = "an old one";
  crash.witness = {
      .verdict = {.kind = FindingKind::crash, .blame = "opt_cse"}, .replay = Replay::lost, .reproducer = {".ir", "?"}};
  return {
      html_report(campaign_of({negated_double(), crash}), "out"),
      1200,
      {{"texts('h1')", "1 new finding and 1 known"},
       {"texts('.index .tag, .index a')", "wrong-result|lower_doubles|crash|opt_cse|known|flaky"},
       {"texts('#matrix td')", "lower_doubles|1||opt_cse||1"},
       {"texts('#finding-1 .passed')", "reference|read_spirv|lower_doubles|opt_cse"},
       {"texts('.stages li:last-child.blamed')", "lower_doubles"},
       {"colour('.passed') != colour('.blamed')", "true"},
       {"texts('.removed')", "-%1 = fneg %0"},
       {"texts('.added.first-wrong')", "+%1 = iand %2, 1"},
       {"texts('.expected td')", "0xbff80000|3220701184|-1074266112|-1.9375|-1.5|10111111 11111000 00000000 00000000"},
       {"texts('.actual .double, .actual mark')", "1.5|0"},
       {"/= -[_a-z0-9.]+;/.test(texts('.glsl'))", "true"},
       {"texts('#finding-2 .no-glsl').includes('the reproducer cannot be read')", "true"},
       {"texts('#finding-1 .command')", "lockstep check out/f/reproducer.amber"},
       {"['flips the sign', 'a driver agrees', 'seed 5, test 7'].every((t) => texts('.facts').includes(t))", "true"},
       {"texts('figcaption')", "Tests a second|Findings|Passes reached, of 30|Rules fired, of 200"},
       {"all('.curve').every((curve) => curve.getBBox().width > 200 && curve.getBBox().height > 50)", "true"},
       {"texts('#blind-spots td, #blind-spots li')", "3|images|test 9|opt_licm"}}};
}

Visit visit_with_hostile_text() {
  const std::string hostile =
      "</pre></title><script>alert(1)</script>\"'><img src=x onerror=alert(1)>{{{style}}}&lt;\xff" +
      std::string(200, 'w');
  StoredFinding finding = negated_double();
  Verdict& verdict = finding.witness.verdict;
  verdict.explanation.attachments = {{hostile, hostile}};
  finding.provenance.plants = verdict.explanation.stage_names = verdict.explanation.opinions = {hostile};
  for (std::string* text :
       {&verdict.message, &verdict.blame, &verdict.rule, &verdict.rewrite, &verdict.explanation.after,
        &verdict.words[0].buffer, &verdict.words[0].expected, &finding.folder, &finding.known,
        &finding.provenance.target_description, &finding.provenance.tool}) {
    *text = hostile;
  }
  finding.witness.reproducer.text += "# " + hostile + '\n';
  Folder folder = campaign_of({finding, finding});
  folder.damaged = folder.totals.passes.unreached = {hostile};
  folder.campaigns[0].provenance = finding.provenance;
  return {html_report(folder, hostile),
          360,
          {{"texts('#finding-1 .message').indexOf('onerror=alert(1)>{{{style}}}&lt;\\\\ufffdwww')", "53"},
           {"texts('#finding-1 .blamed') == texts('#finding-1 .message')", "true"},
           {"all('article').length", "2"}}};
}

Visit visit_to_released_format() {
  const std::string path = testing::source_path("tests/samples/release-0.1.0/campaigns");
  return {html_report(read_folder(path).or_throw(), path),
          1200,
          {{"texts('h1, .blamed')", "2 findings|ccp|lower_doubles"},
           {"texts('#finding-2 .removed').includes('fneg.f64')", "true"}}};
}

TEST(HtmlReport, ShowsWhatItShouldInABrowser) {
  Folder blind = campaign_of({});
  blind.totals.inconclusive = 7000;
  Folder incomplete = campaign_of({});
  incomplete.gaps = {"a shard is missing"};
  Visit narrow = visit_with_findings();
  narrow.width = 360;
  expect_answers(
      {visit_with_findings(),
       narrow,
       visit_with_hostile_text(),
       visit_to_released_format(),
       {html_report(campaign_of({}), "out"),
        800,
        {{"texts('h1.good')", "No findings in 12,000 tests"}, {"all('svg').length", "4"}}},
       {html_report(incomplete, "out"), 800, {{"texts('h1.unsure')", "Could not judge: a shard is missing"}}},
       {html_report(blind, "out"),
        800,
        {{"texts('h1.unsure')", "Could not judge: only 4997 of 12000 tests got a verdict"}}}});
}

}  // namespace
}  // namespace lockstep
