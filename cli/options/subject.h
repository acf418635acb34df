// The compiler under test and how it is checked, from the options that several commands have for that.
#pragma once

#include <memory>

#include "cli/options/options.h"
#include "fuzz/checker.h"
#include "reports/findings/finding.h"

namespace lockstep::cli {

// For the commands that work in worker processes.
struct WorkerArguments {
  std::optional<unsigned> asked_jobs;
  double timeout = default_timeout;

  unsigned jobs() const { return asked_jobs ? *asked_jobs : available_cores(); }
};

struct SubjectArguments : WorkerArguments {
  std::string target{default_target};
  std::string tool, validator, profile;
  std::optional<Rules> rules;
  std::vector<std::string> plants, second_opinions, devices;
  bool generates_tests = false;  // Then there may be several devices, and no file chooses one.
  bool must_compile = false, only_fragments = false;
  bool names_target = false;  // The user gave --target.
};

void declare_workers(Options& options, WorkerArguments& arguments);
void declare_target(Options& options, SubjectArguments& arguments);   // --target, --tool, --rules and the like.
void declare_subject(Options& options, SubjectArguments& arguments);  // Those, --second-opinion and --plant.
void declare_device(Options& options, std::vector<std::string>& devices);
void declare_must_compile(Options& options, SubjectArguments& arguments);

// What to give `make_target` for the values of --device.
std::vector<std::string> devices_named(std::string_view target, const std::vector<std::string>& names,
                                       bool generates_tests);
Plants plants_named(const std::vector<std::string>& ids);

// For a target that the file or folder at `path` names. That may be someone else's, so it may name passes, but never a
// command or a file.
void require_harmless_target(const std::string& target, const std::string& path);

struct Subject {
  explicit Subject(const SubjectArguments& arguments);
  void seat_judges(const SubjectArguments& arguments);  // Loads each driver, if the target is an outside compiler.

  std::unique_ptr<Target> target;
  std::vector<std::unique_ptr<Target>> judges;
  Checker checker;
};

}  // namespace lockstep::cli
