#include "reports/findings/cause.h"

#include <algorithm>
#include <array>
#include <set>
#include <sstream>

#include "compiler/ir/opcodes.h"
#include "oracle/target_kind.h"
#include "support/characters.h"
#include "support/overlap.h"
#include "support/stack.h"
#include "support/text.h"

namespace lockstep {
namespace {

using Names = std::vector<std::string>;

// Whether it says which value, type or instruction happened to be at fault: "%sum", "u32", "iadd", "OpIAdd".
bool varies(std::string_view word, char before) {
  return before == '%' || before == '@' || has_digit(word) || is_spirv_opcode(word) || ir::op_named(word).has_value();
}

bool misbehaves(const Verdict& finding) {
  return finding.kind == FindingKind::undefined || finding.promise == Promise::terminates;
}

// Compilers treat the members of each row with common code, so a bug in one tends to be in the others.
constexpr std::array<std::string_view, 16> kindred{
    " loop goto ",
    " ishl ishr ushr ",
    " idiv irem imod ",
    " udiv umod ",
    " ubfe ibfe ",
    " ufind_msb ifind_msb ",
    " umul_high imul_high ",
    " fmin fmax fclamp ",
    " imin imax umin umax iclamp uclamp ",
    " flt fge feq fneu ",
    " i2f u2f ",
    " atomic atomic_cmpxchg ",
    " barrier memory_barrier subgroup_barrier ",
    " reduce inclusive_scan exclusive_scan ",
    " shuffle shuffle_xor shuffle_up shuffle_down broadcast quad_broadcast quad_swap rotate ",
    " sdot udot sudot sdot_sat udot_sat sudot_sat ",
};

Names families(Names names) {
  for (std::string& name : names) {
    const auto has_it = [&](std::string_view row) { return row.find(' ' + name + ' ') != std::string_view::npos; };
    const auto* row = std::find_if(kindred.begin(), kindred.end(), has_it);
    if (row != kindred.end()) name = *row;
  }
  return names;
}

bool is_type(const std::string& construct) { return construct.ends_with("-bit") || construct == "vector"; }

// What fails on plain loads and stores may be behind any other test, unless it needs a spelling and that one does not.
bool is_plainer(const Signature& plain, const Signature& other) {
  return plain.constructs.empty() &&
         (plain.spellings.empty() || !other.is_respelled || overlap(plain.spellings, other.spellings));
}

bool alike(const Signature& a, const Signature& b) {
  if (overlap(families(a.operations), families(b.operations))) return true;
  if (a.operations.empty() && b.operations.empty() && (is_plainer(a, b) || is_plainer(b, a))) return true;
  // A 64-bit imod and a 64-bit find_lsb go wrong for different reasons, but two loops with other leftovers do not.
  Names common = a.constructs;
  if (!a.operations.empty() && !b.operations.empty()) std::erase_if(common, is_type);
  return overlap(families(common), families(b.constructs));
}

// Nearly any test may keep a variable or a branch, so edits that have nothing in common outweigh those. Only in a loop
// does one mistake change all manner of instructions.
bool are_edits_unrelated(const Cause& a, const Cause& b) {
  const auto loops = [](const Cause& cause) { return overlap(cause.signature->constructs, {"loop", "goto"}); };
  return !a.edit.empty() && !b.edit.empty() && !overlap(a.edit, b.edit) && !(loops(a) && loops(b)) &&
         !overlap(families(a.signature->operations), families(b.signature->operations));
}

// Code that reads one spelling serves many instructions. A mistake there goes with one kind of operand, or harms a test
// whose instructions all stay.
bool misread_one_spelling(const Cause& a, const Cause& b) {
  const auto operands = [](const Signature& signature) {
    return std::pair(overlap(signature.constructs, {"8-bit", "16-bit"}), overlap(signature.constructs, {"vector"}));
  };
  const Signature &first = *a.signature, &second = *b.signature;
  if (first.spellings.empty() || first.spellings != second.spellings) return false;
  if (has_branches(first) || has_branches(second)) return false;
  return (a.edit.empty() && b.edit.empty()) ||
         (operands(first) == operands(second) && operands(first) != std::pair(false, false));
}

}  // namespace

bool sees_operations(const Cause& cause) {
  const StageKind kind = kind_of_stage(kind_of_target(cause.target), cause.blame);
  return kind != StageKind::back_end_pass && kind != StageKind::register_allocator;
}

bool has_branches(const Signature& signature) {
  return overlap(signature.constructs, {"if", "loop", "switch", "goto"});
}

bool differ_in_signedness(const Signature& a, const Signature& b) {
  return a.is_respelled && b.is_respelled &&
         a.needs_spelling(signedness_spelling) != b.needs_spelling(signedness_spelling);
}

bool Signature::needs_spelling(std::string_view name) const { return std::ranges::count(spellings, name) != 0; }

bool has_digit(std::string_view word) { return word.find_first_of("0123456789") != std::string_view::npos; }

bool is_spirv_opcode(std::string_view word) {
  return word.size() > 2 && word.starts_with("Op") && word[2] >= 'A' && word[2] <= 'Z';
}

// Validators quote the whole instruction after their complaint, so only the first words count.
std::string message_pattern(std::string_view message) {
  constexpr size_t most_words = 12;
  message = message.substr(0, message.find('\n'));
  std::string pattern;
  for (size_t at = 0, words = 0; at < message.size() && words < most_words;) {
    size_t end = at;
    while (end < message.size() && is_word_character(message[end])) ++end;
    const std::string_view word = message.substr(at, end - at);
    const bool is_folder = end < message.size() && message[end] == '/';
    if (!word.empty() && !is_folder && !varies(word, at == 0 ? ' ' : message[at - 1])) {
      pattern += words++ == 0 ? "" : " ";
      pattern += word;
    }
    at = end + 1;
  }
  return pattern;
}

std::string_view first_statement_in(const Verdict& finding) {
  const std::string_view message = finding.message;
  return message.substr(0, std::min(message.find(between_lines), message.find(", at instruction ")));
}

std::string pattern_of(const Verdict& finding) {
  const std::string_view message = finding.message;
  // A refusal often opens with a line that says nothing, such as the file's name.
  if (finding.kind == FindingKind::refusal) return message_pattern(message);
  if (finding.kind != FindingKind::crash && finding.kind != FindingKind::invalid) return "";
  return message_pattern(first_statement_in(finding));
}

std::vector<std::string> stack_of(const Verdict& finding) {
  Names frames;
  for (const Attachment& file : finding.explanation.attachments) {
    if (file.name != stack_file) continue;
    for (const std::string_view line : split_lines(file.text)) frames.emplace_back(line);
  }
  return frames;
}

// One frame is often a helper that many callers misuse, and by the third the callers of shared code differ.
std::vector<std::string> top_frames(const Verdict& finding) {
  constexpr size_t how_many = 2;
  constexpr ptrdiff_t turns_of_a_recursion = 5;
  Names frames = stack_of(finding);
  if (frames.empty() || frames.front() == unknown_frame) return {};
  std::erase_if(frames, [](const std::string& name) { return name.starts_with("std::") || name.starts_with("__"); });
  std::ranges::transform(frames, frames.begin(), function_of);
  // A recursion without end overflows the stack in any of its functions.
  std::set<std::string> recurring;
  for (const std::string& name : frames) {
    if (std::ranges::count(frames, name) >= turns_of_a_recursion) recurring.insert(name);
  }
  if (!recurring.empty() && recurring.contains(frames.back())) return {recurring.begin(), recurring.end()};
  frames.resize(std::min(frames.size(), how_many));
  return frames;
}

Cause cause_of(std::string_view target, const Verdict& finding) {
  return {.target = std::string(name_in_spec(target)),
          .kind = misbehaves(finding) ? FindingKind::wrong_result : finding.kind,
          .blame = finding.blame,
          .rewrite = finding.rewrite,
          .pattern = pattern_of(finding),
          .frames = top_frames(finding)};
}

bool same_key(const Cause& a, const Cause& b) {
  return a.target == b.target && a.kind == b.kind && a.blame == b.blame && a.rewrite == b.rewrite &&
         a.pattern == b.pattern && (a.frames.empty() || b.frames.empty() || a.frames == b.frames);
}

bool same_cause(const Cause& a, const Cause& b) {
  if (!same_key(a, b)) return false;
  if (!a.signature || !b.signature) return true;
  if (differ_in_signedness(*a.signature, *b.signature)) return false;
  if (misread_one_spelling(a, b)) return true;
  if (!a.edit.empty() && a.edit == b.edit) return true;
  if (are_edits_unrelated(a, b)) return false;
  return sees_operations(a) ? alike(*a.signature, *b.signature)
                            : has_branches(*a.signature) == has_branches(*b.signature);
}

bool are_kindred_rules(const std::string& a, const std::string& b) {
  const auto parts = [](const std::string& rule) {
    Names words;
    std::istringstream name(rule);
    for (std::string word; std::getline(name, word, '_');) words.push_back(word);
    return families(std::move(words));
  };
  return parts(a) == parts(b);
}

std::string to_string(const Signature& signature) {
  std::string text;
  for (const Names* names : {&signature.operations, &signature.constructs}) {
    for (const std::string& name : *names) text += (text.empty() ? "" : ", ") + name;
  }
  return text;
}

}  // namespace lockstep
