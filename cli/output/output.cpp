#include "cli/output/output.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "cli/output/json.h"
#include "compiler/ir/floats.h"
#include "oracle/formats/formats.h"
#include "reports/findings/cause.h"
#include "support/files.h"
#include "support/internal_errors.h"

namespace lockstep::cli {
namespace {

// Errors from a parser start with the file's name already.
std::string located(const std::string& file, const std::string& message) {
  return message.starts_with(file + ':') ? message : fmt::format("{}: {}", file, message);
}

std::string number_text(uint64_t bits, NumberFormat format) {
  if (format.kind == NumberFormat::Kind::unsigned_int) return std::to_string(bits);
  if (format.kind == NumberFormat::Kind::signed_int) return std::to_string(sign_extend(bits, format.bits));
  const double value = ir::to_double(bits, format.bits);
  return format.bits == 64 ? fmt::format("{}", value) : fmt::format("{}", static_cast<float>(value));
}

std::string buffer_text(const Buffer& buffer) {
  constexpr size_t numbers_per_line = 8;
  const std::vector<std::string> numbers = numbers_in(buffer);
  std::string text = fmt::format("  {} ({})", buffer.name, counted(buffer.bytes.size(), "byte"));
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (i % numbers_per_line == 0) text += fmt::format("\n  {:6}:", i * buffer.format.bits / 8);
    text += fmt::format(" {:>10}", numbers[i]);
  }
  return text + '\n';
}

std::string finding_text(const Verdict& verdict) {
  std::string text = headline(verdict) + '\n';
  if (!verdict.rule.empty()) text += fmt::format("  rule: {}\n", verdict.rule);
  for (const WrongWord& word : verdict.words) {
    text += fmt::format("  {} at byte {}: expected {}, got 0x{:0{}x}\n", word.buffer, word.offset, word.expected,
                        word.actual, 2 * word.size);
  }
  if (verdict.wrong_words > verdict.words.size()) {
    text += fmt::format("  and {} more\n", verdict.wrong_words - verdict.words.size());
  }
  constexpr size_t most_frames = 8;
  const std::vector<std::string> stack = stack_of(verdict);
  for (size_t i = 0; i < std::min(stack.size(), most_frames); ++i) text += fmt::format("  #{} {}\n", i, stack[i]);
  return text + opinions_text(verdict);
}

std::string thoroughness_text(const Thoroughness& shown) {
  const std::string executed = fmt::format("{}% of instructions executed", percent(shown.executed, shown.instructions));
  if (shown.written_words == 0) return executed + ", no written word decided";
  return fmt::format("{}, {}% of written words decided, {}% of live instructions observed", executed,
                     percent(shown.decided_words, shown.written_words), percent(shown.observed, shown.live));
}

std::string verdict_text(const Verdict& verdict) {
  const Thoroughness& shown = verdict.thoroughness;
  if (verdict.judgement == Judgement::pass) {
    const std::string text =
        fmt::format("pass ({})", verdict.message.empty() ? counted(verdict.stages, "stage") : verdict.message);
    if (!shown.is_known()) return text + '\n';
    return fmt::format("{}{}: {}\n", text, shown.is_weak() ? ", but a weak one" : "", thoroughness_text(shown));
  }
  const std::string text = verdict.judgement == Judgement::finding
                               ? finding_text(verdict)
                               : fmt::format("{}: {}\n", name_of(verdict.judgement), verdict.message);
  return shown.is_known() ? fmt::format("{}  checked: {}\n", text, thoroughness_text(shown)) : text;
}

}  // namespace

void print_result(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  if (std::fflush(stdout) != 0 || std::ferror(stdout)) {
    reject(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
  }
}

void print_note(std::string_view line) { std::fputs(fmt::format("{}\n", line).c_str(), stderr); }

void print_error(const Error& error) {
  print_note(fmt::format("lockstep: {}: {}", name_of(verdict_of(error).judgement), error.message));
}

std::vector<std::string> new_internal_errors() {
  std::vector<std::string> lines = take_internal_errors();
  for (std::string& line : lines) line.insert(0, "lockstep: internal error: ");
  return lines;
}

ExitStatus print_failure(const std::string& file, const Verdict& verdict) {
  const std::string message = verdict.judgement == Judgement::finding ? headline(verdict) : verdict.message;
  print_note(fmt::format("lockstep: {}: {}", name_of(verdict.judgement), located(file, message)));
  return exit_status(verdict.judgement);
}

void write_output(const std::string& path, std::string_view contents) {
  if (path.empty() || path == "-") return print_result(contents);
  write_file(path, contents).or_throw();
}

void require_format(const std::string& path, const Test& test) {
  if (path.ends_with(".amber") && extension_for(test) != ".amber") {
    unsupported(fmt::format("{}: AmberScript cannot hold this test; name a file that ends in .ir", path));
  }
}

std::string headline(const Verdict& finding) {
  const std::string rewrite = finding.rewrite.empty() ? "" : fmt::format(" ({})", finding.rewrite);
  return fmt::format("{} in {}{}: {}", name_of(finding.kind), finding.blame, rewrite, finding.message);
}

std::string opinions_text(const Verdict& finding) {
  std::string text;
  for (const std::string& opinion : finding.explanation.opinions)
    text += fmt::format("  second opinion: {}\n", opinion);
  return text;
}

ExitStatus exit_status(Judgement judgement) {
  if (judgement == Judgement::pass) return ExitStatus::nothing_found;
  if (judgement == Judgement::finding) return ExitStatus::finding;
  return judgement == Judgement::error ? ExitStatus::bad_input : ExitStatus::could_not_judge;
}

ExitStatus lowest_nonzero(ExitStatus a, ExitStatus b) {
  return a == ExitStatus::nothing_found || b == ExitStatus::nothing_found ? std::max(a, b) : std::min(a, b);
}

VerdictPrinter::VerdictPrinter(bool json, const Target* target)
    : json_(json), target_(target ? target->description() : "") {
  if (!json && target && target->is_outside()) print_result(fmt::format("Target: {}\n", target_));
}

void VerdictPrinter::print(const std::string& file, const Verdict& verdict, const std::vector<Buffer>& buffers,
                           const std::string& own_target) {
  ++counts_[static_cast<size_t>(verdict.judgement)];
  status_ = lowest_nonzero(status_, exit_status(verdict.judgement));
  for (const std::string& warning : verdict.warnings) print_note("lockstep: warning: " + located(file, warning));

  const bool bad_input = verdict.judgement == Judgement::error;
  if (bad_input) print_failure(file, verdict);
  if (json_) return print_result(verdict_json(file, own_target.empty() ? target_ : own_target, verdict, buffers));
  if (bad_input) return;
  std::string text = fmt::format("{}: {}", file, verdict_text(verdict));
  for (const Buffer& buffer : buffers) text += buffer_text(buffer);
  print_result(text);
}

ExitStatus VerdictPrinter::finish() const {
  uint64_t files = 0;
  std::string totals;
  for (size_t i = 0; i < counts_.size(); ++i) {
    if (counts_[i] == 0) continue;
    totals += fmt::format("{}{} {}", files == 0 ? "" : ", ", counts_[i], name_of(static_cast<Judgement>(i)));
    files += counts_[i];
  }
  if (files > 1) print_note(fmt::format("{} files: {}", files, totals));
  return status_;
}

std::vector<std::string> numbers_in(const Buffer& buffer) {
  const unsigned size = buffer.format.bits / 8;
  std::vector<std::string> numbers;
  for (size_t at = 0; at < buffer.bytes.size(); at += size) {
    const auto present = static_cast<unsigned>(std::min<size_t>(size, buffer.bytes.size() - at));
    numbers.push_back(number_text(read_bytes(&buffer.bytes[at], present), buffer.format));
  }
  return numbers;
}

}  // namespace lockstep::cli
