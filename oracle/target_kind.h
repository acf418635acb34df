// What is known of a target without running it. Reports of stored findings have nothing else to go by.
//
// A target is one folder below targets/, which defines a function NAME_kind that gives this, and one row in target.cpp.
#pragma once

#include "oracle/target.h"

namespace lockstep {

enum class StageKind : uint8_t {
  pass,
  back_end_pass,       // It sees only the pieces of the test's operations.
  register_allocator,  // Likewise, and its bugs may need a shortage of registers.
  whole_compiler,      // The target's only stage, whose name tells nothing.
};

// Where a target's code runs, if it runs whole tests by itself, as `lockstep run --on` asks.
enum class Runs : uint8_t { nowhere, on_a_device, on_the_simulator };

// The project that a target's findings go to, and what its maintainers ask for.
struct Project {
  struct Section {
    std::string_view heading, text;
  };

  std::string_view name;                // Empty: the compiler is the user's own, or one that we do not know.
  std::string_view tracker;             // For people.
  std::string_view repository;          // As `gh` takes it, without a host. Empty: nothing is posted there.
  std::vector<std::string_view> marks;  // Other parts of a repository's address that make it this project's.
  bool forbids_tools = false;

  std::string_view description_heading = "Description", versions_heading = "Versions";
  std::vector<Section> questions;           // Parts of its form that only a person can fill in.
  std::vector<std::string_view> checklist;  // What to do before filing.
};

// A stored finding, for the target to say how it can be seen without lockstep.
struct Reproduction {
  std::string argument;  // What followed the target's name and its colon.
  const Verdict& verdict;
  const Test& test;
  bool is_amber = false;  // The form of the test's file.
};

// Every program that the commands run is named by the target. Of a finding's own words only the names of passes may get
// into them, and only if they look like that.
struct Recipe {
  std::vector<Attachment> inputs;  // Text, which the issue quotes.
  std::string commands;            // For a POSIX shell, in a folder with the inputs. Empty: there are none.
  std::string remark;              // Markdown: what they show and what they do not, or why there are none.
};

// Only `name` and `make` are required.
struct TargetKind {
  std::string name;
  TargetFactory make;
  std::string_view trial_argument;  // With which `doctor` tries it.

  std::optional<ir::Language> language;  // Of the programs that it takes. None: any, and lockstep's IR too.
  bool is_lockstep_itself = false;       // Another build of it is another build of lockstep.
  Runs runs = Runs::nowhere;
  std::vector<std::string_view> devices;  // That --device can name. The first is the default.
  bool is_probed = false;  // Its limits do not say all that it refuses, so probes find that out before a campaign.

  StageKind (*kind_of_stage)(std::string_view stage) = nullptr;  // Null: each is a pass.
  // All that it has, if it can tell. A campaign names those that no test reached.
  std::vector<std::string_view> (*passes)() = nullptr;
  std::vector<std::string_view> (*rules)() = nullptr;

  // These two are given `Target::description`.
  const Project* (*project)(std::string_view description) = nullptr;
  std::string_view (*usual_name)(std::string_view description) = nullptr;  // Empty if that is `name`.
  Recipe (*recipe)(const Reproduction& finding) = nullptr;                 // It may call the finding `unsupported`.
};

void register_target(TargetKind kind);
const std::vector<TargetKind>& target_kinds();  // By name.

// `spec` is NAME or NAME:ARGUMENT. A name that this program does not have gets a kind with nothing filled in.
const TargetKind& kind_of_target(std::string_view spec);
std::string_view name_in_spec(std::string_view spec);
std::string_view argument_in_spec(std::string_view spec);

StageKind kind_of_stage(const TargetKind& target, std::string_view stage);

}  // namespace lockstep
