// What the commands print. Results go to standard output; errors, warnings and progress to standard error.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/output/exit_status.h"
#include "fuzz/checker.h"
#include "reports/findings/facts.h"

namespace lockstep::cli {

void print_result(std::string_view text);
void print_note(std::string_view line);
void print_error(const Error& error);
std::vector<std::string> new_internal_errors();  // A line for each that has not been shown yet.
// Why a command could not do its work on a file. Returns the exit status for that.
ExitStatus print_failure(const std::string& file, const Verdict& verdict);
// To standard output if the path is empty or "-".
void write_output(const std::string& path, std::string_view contents);
// It is unsupported to write a test to a file whose extension names a format that cannot hold it.
void require_format(const std::string& path, const Test& test);

std::string headline(const Verdict& finding);  // "wrong-result in lower_doubles: ..."

std::string opinions_text(const Verdict& finding);  // Indented lines.

ExitStatus exit_status(Judgement judgement);
ExitStatus lowest_nonzero(ExitStatus a, ExitStatus b);

// Prints the verdicts of several files as they come, and then their totals.
class VerdictPrinter {
 public:
  VerdictPrinter(bool json, const Target* target);  // The target, if there is one, is named in the output.

  // `buffers` are shown with the verdict. A captured dispatch has its `own_target`.
  void print(const std::string& file, const Verdict& verdict, const std::vector<Buffer>& buffers = {},
             const std::string& own_target = {});
  ExitStatus finish() const;

 private:
  bool json_;
  std::string target_;
  std::array<uint64_t, 5> counts_{};  // By `Judgement`.
  ExitStatus status_ = ExitStatus::nothing_found;
};

// A buffer's contents in its own number format, one string for each number.
std::vector<std::string> numbers_in(const Buffer& buffer);

}  // namespace lockstep::cli
