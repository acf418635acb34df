// What the oracle says about a test.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "oracle/promise.h"

namespace lockstep {

enum class Judgement : uint8_t { pass, finding, inconclusive, unsupported, error };
enum class FindingKind : uint8_t { none, wrong_result, undefined, invalid, crash, hang, refusal };

std::string_view name_of(Judgement judgement);
std::string_view name_of(FindingKind kind);  // "wrong-result"; empty for none.

// A message is one line. This stands between the lines of a text that it quotes.
inline constexpr std::string_view between_lines = " | ";

// It gets the blame if a file's own expectation fails before any compiler has run.
inline constexpr std::string_view reference_stage = "reference";

struct WrongWord {
  std::string buffer;
  uint32_t offset = 0;   // In bytes.
  uint32_t size = 4;     // In bytes.
  std::string expected;  // "0x3f800000", or a set such as "[0.99, 1.01] or NaN".
  uint64_t actual = 0;
};

// Evidence that only one target has, such as a driver's assembly.
struct Attachment {
  std::string name;  // A file name.
  std::string text;
};

// What a finding holds when the oracle is asked to explain it.
struct Explanation {
  std::vector<std::string> stage_names;  // Up to the blamed one.
  std::vector<std::string> opinions;  // What each independent executor made of it, if the compiler is an outside one.
  std::string before, after;          // Listings on either side of the blamed stage.
  std::string first_wrong_value;      // The line of `after` that defines the first value to go wrong, if that is known.
  std::vector<Attachment> attachments;
};

// How much of a test the reference run has put to the proof.
struct Thoroughness {
  uint32_t instructions = 0, executed = 0;  // No instructions: it was not measured.
  uint32_t live = 0;                        // Instructions that some input could make matter,
  uint32_t observed = 0;                    // and those of them that reached a decided result.
  uint32_t written_words = 0, decided_words = 0;

  bool is_known() const { return instructions != 0; }
  bool is_weak() const { return 2 * observed < live; }  // A fault in most of the shader would have gone unseen.
};

uint32_t percent(uint32_t part, uint32_t whole);  // Rounded down, so that 100 means all. Of nothing, 0.

struct Verdict {
  Judgement judgement = Judgement::pass;
  uint32_t stages = 0;  // That were run and compared.
  std::string message;  // One line.
  std::vector<std::string> warnings;
  Thoroughness thoroughness;

  // The rest is of a finding.
  FindingKind kind = FindingKind::none;
  std::string blame;                // The stage's name, or `reference_stage`.
  Promise promise = Promise::none;  // That it breaks,
  std::string rule;                 // and the words for that.
  std::vector<WrongWord> words;     // The first few.
  uint32_t wrong_words = 0;         // How many in all.
  // If it is known: the part of the blamed stage without which the result is right, such as an algebraic rule or a
  // driver's pass.
  std::string rewrite;
  Explanation explanation;
};

Verdict make_finding(FindingKind kind, Promise promise, std::string_view stage, std::string message, Rules rules = {});
// For a compiler that gave no code to run: `kind` is `invalid`, `crash` or `hang`.
Verdict failure_of_compiler(FindingKind kind, std::string_view stage, std::string message);

// For support/wire.h. A binding stops compiling if a member is added above and not here.
inline auto fields(WrongWord& word) {
  auto& [a, b, c, d, e] = word;
  return std::tie(a, b, c, d, e);
}
inline auto fields(Attachment& attachment) { return std::tie(attachment.name, attachment.text); }
inline auto fields(Explanation& explanation) {
  auto& [a, b, c, d, e, f] = explanation;
  return std::tie(a, b, c, d, e, f);
}
inline auto fields(Verdict& verdict) {
  auto& [a, b, c, d, e, f, g, h, i, j, k, l, m] = verdict;
  return std::tie(a, b, c, d, e, f, g, h, i, j, k, l, m);
}

}  // namespace lockstep
