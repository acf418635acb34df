// lockstep file: a finding as an issue with its attachments, posted only with --submit.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "cli/commands/all.h"
#include "cli/commands/ledger_finding.h"
#include "cli/options/values.h"
#include "cli/output/output.h"
#include "oracle/formats/formats.h"
#include "reports/filing/project.h"
#include "reports/filing/submit.h"
#include "reports/findings/folder.h"
#include "support/files.h"

namespace lockstep::cli {
namespace {

struct FileArguments : SubjectArguments {
  std::vector<std::string> files;
  std::string output, repository;
  std::string client = "gh";
  bool submit = false, not_duplicate = false;
};

void declare(Options& options, FileArguments& to) {
  to.target.clear();  // That of the test's header.
  options.files(to.files, "A finding's folder, or a test of the ledger of outside bugs", "FINDING").exactly_one();
  options.text("--out", "DIR", to.output,
               "Where the issue and its attachments go (default: FINDING/issue, or issue-NAME for a test)");
  options.text("--target", "T", to.target, "For a test: what to replay it on (default: what its header says)");
  options.tool(to.tool);
  declare_device(options, to.devices);
  const Option submit = options.flag("--submit", to.submit, "Post it, unless the tracker has it already");
  options.text("--repo", "[HOST/]OWNER/NAME", to.repository, "Where to post it (default: the target's own project)");
  options.text("--with", "gh|glab", to.client, "The program that posts it (default: gh)");
  options.flag("--not-duplicate", to.not_duplicate, "Post it although open issues name the same pass").needs(submit);
}

using namespace filing;

Destination destination_from(const FileArguments& arguments) {
  const std::string& repository = arguments.repository;
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("-_./:").find(static_cast<char>(c)) != std::string_view::npos;
  };
  const bool well_formed = repository.find('/') != std::string::npos && repository[0] != '-' &&
                           std::all_of(repository.begin(), repository.end(), is_plain);
  if (!repository.empty() && !well_formed) {
    reject(fmt::format("--repo takes OWNER/NAME or HOST/OWNER/NAME, not '{}'", repository));
  }
  return {static_cast<Client>(parse_choice("client", arguments.client, {"gh", "glab"})), repository,
          arguments.not_duplicate};
}

std::string bundle_text(const Bundle& bundle) {
  return fmt::format("{}\n  issue: {}/issue.md{}\n  beside it: {}\n", bundle.issue.title, bundle.folder,
                     bundle.edited ? ", as you edited it" : "", join({bundle.files.begin() + 1, bundle.files.end()}));
}

std::string advice_text(const StoredFinding& finding, const Destination& destination) {
  const Project& project = project_for(finding);
  std::string text;
  for (std::string_view step : project.checklist) text += fmt::format("  before you file it: {}\n", step);
  const std::string objection = objection_to(finding, destination);
  if (!objection.empty()) return text + fmt::format("Nothing was posted: {}\n", objection);
  return text + fmt::format("Nothing was posted. Read issue.md and edit it as you like; --submit posts it to {}\n",
                            destination.repository.empty() ? project.repository : destination.repository);
}

ExitStatus print_submission(const Submission& submission) {
  constexpr std::array<std::string_view, 4> openings{
      "Posted", "Not posted again; it is", "Not posted; lockstep has reported this cause already",
      "Not posted, since these open issues may be the same bug. If none is, add --not-duplicate"};
  std::string text = fmt::format("{}:\n", openings.at(static_cast<size_t>(submission.end)));
  for (const std::string& issue : submission.issues) text += fmt::format("  {}\n", issue);
  print_result(text);
  return submission.end == Submission::End::similar ? ExitStatus::could_not_judge : ExitStatus::nothing_found;
}

std::pair<StoredFinding, Bundle> bundle_of_finding(const FileArguments& arguments) {
  const StoredFinding finding = read_finding(arguments.files[0]).or_throw();
  if (!arguments.target.empty() || !arguments.tool.empty() || !arguments.devices.empty())
    reject("--target, --tool and --device are for a test of the ledger; `lockstep recheck` tries a finding again");
  return {finding,
          write_bundle(finding, arguments.output.empty() ? finding.folder + "/issue" : arguments.output).or_throw()};
}

std::pair<StoredFinding, Bundle> bundle_of_test(const FileArguments& arguments) {
  const std::string& path = arguments.files[0];
  const LedgerHeader header = parse_ledger_header(read_file(path).or_throw(), path).or_throw();
  StoredFinding finding = replay_ledger_test(path, header, arguments);
  finding.folder = arguments.output.empty() ? "issue-" + std::filesystem::path(path).stem().string() : arguments.output;
  return {finding, write_bundle(finding, finding.folder, &header).or_throw()};
}

ExitStatus file_command(const FileArguments& arguments) {
  const Destination destination = destination_from(arguments);
  const auto [finding, bundle] =
      has_test_extension(arguments.files.at(0)) ? bundle_of_test(arguments) : bundle_of_finding(arguments);
  print_result(bundle_text(bundle));
  if (arguments.submit) return print_submission(submit(finding, bundle.issue, destination).or_throw());
  print_result(advice_text(finding, destination));
  return ExitStatus::nothing_found;
}

}  // namespace

Action prepare_file(Options& options) { return prepare(options, declare, file_command); }

}  // namespace lockstep::cli
