// What decides whether two failing tests show one bug. A cause holds nothing that depends on a seed.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "oracle/verdict.h"

namespace lockstep {

// What a reduced test needs in order to fail. The lists are sorted.
struct Signature {
  std::vector<std::string> operations;  // By the IR's names: "ubfe".
  std::vector<std::string> constructs;  // "loop", "shared-memory", "64-bit".
  std::vector<std::string> spellings;   // Ways to say it in SPIR-V without which it passes: "null-constants".
  bool is_respelled = false;            // Whether all of them could be tried.

  bool needs_spelling(std::string_view name) const;
  bool operator==(const Signature&) const = default;
};

// Among the spellings: the test passes once its integer types have the other signedness, which no instruction heeds.
inline constexpr std::string_view signedness_spelling = "signedness";

struct Cause {
  // The key, which every failing test has at no cost.
  std::string target;  // Without its argument.
  // `wrong_result` stands for all code that misbehaves, so also for `undefined` and for a program that no longer ends.
  FindingKind kind = FindingKind::none;
  std::string blame, rewrite;
  std::string pattern;  // Of a crash, a refusal or invalid output: the message without what varies from test to test.

  std::optional<Signature> signature;  // None: the test is not reduced, or the key says all.

  // A baseline stores none of these three.
  std::vector<std::string> frames;  // A part of the key: the top of a crash's stack. Without them it fits any stack.
  std::vector<std::string> edit;    // With the signature: what the stage did to the reduced test, as "-OpSMin".
  bool is_old = false;              // The build that a baseline was written for fails the same tests.
};

// Two kinds of word that vary between messages about one mistake.
bool has_digit(std::string_view word);
bool is_spirv_opcode(std::string_view word);

std::string message_pattern(std::string_view message);
std::string_view first_statement_in(const Verdict& finding);  // Without the machine instruction that it quotes.
std::string pattern_of(const Verdict& finding);
std::vector<std::string> stack_of(const Verdict& finding);  // The innermost frame first. Empty if it has none.
std::vector<std::string> top_frames(const Verdict& finding);
Cause cause_of(std::string_view target, const Verdict& finding);  // The key alone.

// A pass of a back end sees only the pieces of an operation, and most operations come in the same pieces. What it can
// tell of the test is whether lanes part.
bool sees_operations(const Cause& cause);
bool has_branches(const Signature& signature);
bool differ_in_signedness(const Signature& a, const Signature& b);  // It cures one, and is known not to cure the other.

bool same_key(const Cause& a, const Cause& b);
// The keys are equal, and the signatures and edits are alike unless a signature is missing. This is not transitive.
bool same_cause(const Cause& a, const Cause& b);

// Whether the names differ only in operations that compilers treat alike, as "select_is_fmin" and "select_is_fmax" do.
bool are_kindred_rules(const std::string& a, const std::string& b);

std::string to_string(const Signature& signature);  // "ubfe, loop"

}  // namespace lockstep
