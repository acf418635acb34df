// A finding as it is reported: one bucket of failing tests, the smallest witness of it, and where it came from.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "interpreter/rules.h"
#include "oracle/verdict.h"

namespace lockstep {

// What a replay needs beside the reproducer, which records neither target nor plants.
struct Provenance {
  std::string program = "lockstep";  // As it was invoked.
  std::string target = "self";       // As on the command line.
  std::string tool;                  // Likewise; empty for the installed one.
  std::string target_description;
  std::vector<std::string> plants;
  Rules rules = Rules::ieee;
  uint64_t seed = 0;
  double timeout = 0;  // In seconds, for one stage.
};

struct TestFile {
  std::string extension;  // ".amber" or ".ir".
  std::string text;       // Empty: there is no such file.
  uint32_t instructions = 0;
};

// What came of checking a reproducer from its file, from worst to best.
enum class Replay : uint8_t { not_tried, lost, unfinished, confirmed };

struct Witness {
  uint64_t test = 0;  // Its number in the campaign.
  Verdict verdict;    // Of the replay if that confirmed the finding, and else the campaign's.
  Replay replay = Replay::not_tried;
  bool reduced = false;
  TestFile reproducer, original;
};

struct Finding {
  std::string id;      // The name of its folder.
  std::string folder;  // The path of that.
  uint64_t hits = 0;
  Witness witness;

  std::string reproducer_path() const;  // Empty if there is none.
};

std::string_view name_of(Replay replay);

// A witness that replays beats one that does not; then the one with fewer instructions.
bool is_better(const Witness& a, const Witness& b);

// Command lines for a POSIX shell: the one that checks the reproducer, and the one that generates the test again.
std::string replay_command(const Finding& finding, const Provenance& provenance);
std::string generate_command(const Finding& finding, const Provenance& provenance);

}  // namespace lockstep
