#include "reports/filing/issue.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cctype>

#include "oracle/formats/formats.h"
#include "reports/explain/diff.h"
#include "reports/explain/glsl.h"
#include "reports/explain/words.h"
#include "reports/filing/project.h"
#include "reports/findings/facts.h"
#include "reports/findings/folder_files.h"
#include "reports/findings/paths.h"
#include "reports/findings/title.h"
#include "support/files.h"
#include "support/quoting.h"

namespace lockstep::filing {
namespace {

bool blames_a_pass(const StoredFinding& finding) {
  const TargetKind& target = kind_of_target(finding.provenance.target);
  return kind_of_stage(target, finding.witness.verdict.blame) != StageKind::whole_compiler;
}

std::string section(std::string_view heading, const std::string& text) {
  return text.empty() ? "" : fmt::format("### {}\n\n{}\n", heading, text);
}

std::string quoted_file(const Attachment& file, bool open) {
  return fmt::format("<details{}><summary>{}</summary>\n\n{}\n</details>\n\n", open ? " open" : "", xml_text(file.name),
                     markdown_block(file.text));
}

// A line of a ledger's header: what stands between two backticks is code, and all else is text.
std::string prose(std::string_view line) {
  std::string text;
  while (true) {
    const size_t open = line.find('`'), close = open == line.npos ? open : line.find('`', open + 1);
    if (close == line.npos) return text + markdown_text(line);
    text += markdown_text(line.substr(0, open)) + markdown_code(line.substr(open + 1, close - open - 1));
    line.remove_prefix(close + 1);
  }
}

std::string description(const StoredFinding& finding, const LedgerHeader* header) {
  const Verdict& verdict = finding.witness.verdict;
  std::string text = header ? prose(header->cause) + "\n\n" : "";
  text += markdown_block(fmt::format("{}: {}", title_of(verdict), verdict.message));
  if (header) {
    text += fmt::format("\n- The rule that this breaks: {}\n- Evidence: {}\n- Earlier reports: {}\n",
                        prose(header->rule), prose(header->evidence), prose(header->upstream));
  } else if (!verdict.rule.empty()) {
    text += fmt::format("\nThe rule that this breaks: {}.\n", markdown_code(verdict.rule));
  }
  if (const std::vector<std::string> stack = stack_of(verdict); !stack.empty()) {
    text += "\nThe stack:\n\n" + markdown_block(fmt::format("{}\n", fmt::join(stack, "\n")));
  }
  const std::string doubt = doubt_about(finding);
  return text +
         (doubt.empty() ? "\nIt showed again when the test was replayed from its file.\n" : "\n**" + doubt + "**\n");
}

std::string readings_line(std::string_view side, const Readings& readings) {
  if (readings.hex.empty()) return fmt::format("  {} {}\n", side, readings.as_float);
  if (readings.as_unsigned.empty()) return fmt::format("  {} {}\n", side, readings.hex);
  return fmt::format("  {} {}  unsigned {}, signed {}{}{}\n", side, readings.hex, readings.as_unsigned,
                     readings.as_signed, readings.as_float.empty() ? "" : ", float ", readings.as_float);
}

std::string expected_and_actual(const Verdict& verdict) {
  constexpr size_t most_words = 4;
  const size_t shown = std::min(verdict.words.size(), most_words);
  std::string text;
  for (size_t i = 0; i < shown; ++i) {
    const WrongWord& word = verdict.words[i];
    text += fmt::format("buffer {}, byte {}\n{}{}", word.buffer, word.offset,
                        readings_line("expected", expected_readings(word)),
                        readings_line("actual  ", actual_readings(word)));
  }
  if (verdict.wrong_words > shown) text += fmt::format("and {} more\n", verdict.wrong_words - shown);
  return shown == 0 ? "" : markdown_block(text);
}

std::string steps(const StoredFinding& finding, const Recipe& recipe) {
  std::string text = recipe.commands.empty() ? "" : markdown_block(recipe.commands, "sh") + '\n';
  if (!recipe.remark.empty()) text += recipe.remark + "\n\n";
  // The reader does not have our folders. Without --tool, though, the command would check another compiler.
  StoredFinding theirs = finding;
  theirs.folder = ".";
  theirs.provenance.program = "lockstep";
  theirs.provenance.validator.clear();
  return text + (recipe.commands.empty() ? "" : "Or with lockstep:\n\n") +
         markdown_block(replay_command(theirs, theirs.provenance), "sh");
}

std::string code_section(const Verdict& verdict) {
  const StageCode code = stage_code(verdict, 4);
  if (!code.is_diff) return "";
  return section(fmt::format("What {} changed", markdown_code(verdict.blame)), markdown_block(code.text(), "diff"));
}

std::string versions(const StoredFinding& finding, const LedgerHeader* header) {
  std::vector<Fact> facts = facts_about(finding, finding.provenance);
  if (header) {  // The other facts are about a campaign.
    std::erase_if(facts, [](const Fact& fact) { return fact.name != "Target" && fact.name != "Second opinion"; });
    facts.insert(facts.end(), {{"Seen as", header->finding}, {"In the newest release", header->newest}});
  }
  std::string text;
  for (const Fact& fact : facts) {
    if (!fact.name.starts_with("Rule")) text += fmt::format("- {}: {}\n", fact.name, markdown_code(fact.value));
  }
  return text;
}

// The first sentence of a known cause says more than what the test is made of.
std::string summary_of(const StoredFinding& finding, const LedgerHeader* header) {
  constexpr size_t longest = 160;
  std::string sentence = header ? header->cause.substr(0, (header->cause + ' ').find(". ")) : "";
  std::erase_if(sentence, [](unsigned char c) { return c == '`' || std::iscntrl(c) != 0; });
  return sentence.empty() || sentence.size() > longest ? title_of(finding) : sentence;
}

struct Draft {
  Issue issue;
  std::vector<Attachment> files;
};

Draft draft_for(const StoredFinding& finding, const LedgerHeader* header) {
  const Witness& witness = finding.witness;
  if (witness.reproducer.text.empty()) unsupported(finding.folder + ": this finding has no reproducer to file");
  const Test test = parse_test(witness.reproducer.text, finding.reproducer_path()).or_throw();
  const Project& project = project_for(finding);
  const Recipe recipe = recipe_for(finding, test);

  std::vector<Attachment> files = recipe.inputs;
  files.push_back({"reproducer" + witness.reproducer.extension, witness.reproducer.text});
  std::string quoted;
  for (const Attachment& file : files) quoted += quoted_file(file, quoted.empty());
  if (const Result<GlslListing> glsl = glsl_of(test); glsl && !glsl->is_what_failed) {
    files.push_back({"for-reading.comp", glsl->text});
    quoted += quoted_file({"As GLSL. " + glsl->origin, glsl->text}, false);
  }
  if (!recipe.commands.empty()) {
    files.push_back({"reproduce.sh", "#!/bin/sh\nset -eu\ncd \"$(dirname \"$0\")\"\n" + recipe.commands});
  }
  for (const Attachment& file : witness.verdict.explanation.attachments) {
    files.push_back({std::string(attachment_prefix) + file.name, file.text});
  }

  Issue issue{.title = fmt::format("{}: {}", tool_name(finding), summary_of(finding, header)),
              .marker = "lockstep-" + fingerprint_of(finding, finding.provenance),
              .keyword = plain_word(blames_a_pass(finding) ? witness.verdict.blame : witness.verdict.rewrite)};
  issue.body = section(project.description_heading, description(finding, header)) +
               section("Expected and actual", expected_and_actual(witness.verdict)) +
               section("Steps to reproduce", steps(finding, recipe)) + code_section(witness.verdict) +
               section(project.versions_heading, versions(finding, header));
  for (const Project::Section& question : project.questions) {
    issue.body += section(question.heading, fmt::format("<!-- {} -->\n", question.text));
  }
  issue.body +=
      section("Files", quoted) + fmt::format("Written by the fuzzer lockstep. Its key is {}.\n", issue.marker);
  return {std::move(issue), std::move(files)};
}

// The folder may have come from someone else, and a link in it must not lead a write elsewhere.
void replace_file(const std::string& path, const std::string& text) {
  unlink(path.c_str());
  write_file(path, text).or_throw();
}

// Keeps what a person has edited, and then takes the title and the body from there. Returns whether it did.
bool write_issue(Issue& issue, const std::string& folder) {
  const std::string path = folder + "/issue.md", stamp_path = folder + "/.issue-as-written";
  const std::string fresh = fmt::format("# {}\n\n{}", issue.title, issue.body);
  const Result<std::string> present = read_file(path), stamp = read_file(stamp_path);
  if (!present || *present == fresh || (stamp && *stamp == text_hash(*present))) {
    replace_file(path, fresh);
    replace_file(stamp_path, text_hash(fresh));
    return false;
  }
  const std::string text = normalize_text(*present);
  const size_t end = text.find('\n');
  if (!text.starts_with("# ") || end == std::string::npos || text.find(issue.marker, end) == std::string::npos) {
    reject(fmt::format("{}: it must start with '# TITLE' and keep the word {}; delete it to have it written again",
                       path, issue.marker));
  }
  issue.title = text.substr(2, end - 2);
  issue.body = text.substr(text.find_first_not_of('\n', end));
  return true;
}

}  // namespace

Result<Bundle> write_bundle(const StoredFinding& finding, const std::string& folder, const LedgerHeader* header) {
  return guarded([&] {
    Draft draft = draft_for(finding, header);
    make_folders(folder).or_throw();
    Bundle bundle{folder, std::move(draft.issue), false, {"issue.md"}};
    bundle.edited = write_issue(bundle.issue, folder);
    for (const Attachment& file : draft.files) {
      const std::string path = folder + '/' + file.name;
      replace_file(path, file.text);
      if (file.name == "reproduce.sh") chmod(path.c_str(), 0755);
      bundle.files.push_back(file.name);
    }
    return bundle;
  });
}

}  // namespace lockstep::filing
