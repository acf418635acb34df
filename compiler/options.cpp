#include "compiler/options.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "compiler/eu/backend.h"
#include "compiler/passes/registry.h"
#include "compiler/skipping.h"

namespace lockstep {
namespace {

constexpr std::string_view range_prefix = "range_of_";

#define LOCKSTEP_NAME(name) std::string_view(#name),
constexpr std::array switch_names{LOCKSTEP_LOWERING_SWITCHES(LOCKSTEP_NAME)};
#undef LOCKSTEP_NAME

constexpr uint32_t min_registers = 40, max_registers = 128;

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const size_t length = std::min(text.find_first_of(separators), text.size());
    if (length != 0) parts.push_back(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return parts;
}

std::vector<std::string> optimizations() {
  std::vector<std::string> names;
  for (const passes::Pass& pass : passes::all_passes()) {
    if (pass.role == passes::Role::optimization) names.emplace_back(pass.name);
  }
  return names;
}

template <class Names>
std::string join(const Names& names) {
  std::string text;
  for (const auto& name : names) text.append(text.empty() ? "" : ",").append(name);
  return text;
}

std::vector<std::string> parse_passes(std::string_view list) {
  if (list == "none") return {"none"};
  std::vector<std::string> names;
  for (std::string_view name : split(list, ",")) {
    const passes::Pass* pass = passes::pass_named(name);
    if (pass == nullptr || pass->role != passes::Role::optimization) {
      reject(fmt::format("'{}' is no optimization; choose from {}", name, join(optimizations())));
    }
    names.emplace_back(name);
  }
  return names;
}

std::vector<std::string> parse_skipped(std::string_view list) {
  std::vector<std::string> names;
  for (std::string_view name : split(list, ",")) {
    if (!can_skip(name)) {
      reject(fmt::format("'{}' cannot be skipped; choose an algebraic rule, or from {},{}", name, join(optimizations()),
                         join(eu::optional_pass_names())));
    }
    names.emplace_back(name);
  }
  return names;
}

uint32_t parse_switches(std::string_view list) {
  uint32_t bits = 0;
  for (std::string_view name : split(list, ",")) {
    const auto found = std::find(switch_names.begin(), switch_names.end(), name);
    if (found == switch_names.end()) {
      reject(fmt::format("'{}' is no lowering switch; choose from {}", name, join(switch_names)));
    }
    bits |= 1U << (found - switch_names.begin());
  }
  return bits;
}

uint32_t parse_number(std::string_view key, std::string_view text, uint32_t low, uint32_t high) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number < low || number > high) {
    reject(fmt::format("{} takes a number from {} to {}, not '{}'", key, low, high, text));
  }
  return number;
}

void set(CompileOptions& options, std::string_view key, std::string_view value) {
  if (key == "passes") {
    options.passes = parse_passes(value);
  } else if (key == "skip") {
    options.skipped = parse_skipped(value);
  } else if (key == "keep") {
    options.lowerings &= ~parse_switches(value);
  } else if (key == "simd") {
    if (value != "8" && value != "16" && value != "32") reject(fmt::format("simd is 8, 16 or 32, not '{}'", value));
    options.simd = parse_number(key, value, 8, 32);
  } else if (key == "registers") {
    options.registers = parse_number(key, value, min_registers, max_registers);
  } else if (key == "compact") {
    options.compact = parse_number(key, value, 0, 1) != 0;
  } else if (key == "robust") {
    for (std::string_view name : split(value, ",")) {
      if (!options.robustness.enable(name)) reject(fmt::format("'{}' is no feature like robustBufferAccess", name));
    }
  } else {
    reject(fmt::format("'{}' is no compile option; choose from passes, skip, keep, simd, registers and compact", key));
  }
}

std::vector<std::string> random_passes(Random& random) {
  if (random.percent(4)) return {"none"};
  const std::vector<std::string> all = optimizations();
  std::vector<std::string> names;
  // Most passes find little to do while values are in memory.
  if (random.percent(85)) names.emplace_back("vars_to_ssa");
  for (uint32_t count = random.between(2, 18); count > 0; --count) names.push_back(random.pick(all));
  return names;
}

template <class Names>
void skip_some(Random& random, const Names& names, CompileOptions& options) {
  for (const auto& name : names) {
    if (random.percent(20)) options.skipped.emplace_back(name);
  }
}

}  // namespace

std::string range_part_of(ir::Op op) { return fmt::format("{}{}", range_prefix, ir::name_of(op)); }

std::optional<ir::Op> op_of_range_part(std::string_view name) {
  return name.starts_with(range_prefix) ? ir::op_named(name.substr(range_prefix.size())) : std::nullopt;
}

bool can_skip(std::string_view name) {
  if (name == inexact_rules || op_of_range_part(name)) return true;
  if (const passes::Pass* pass = passes::pass_named(name)) return pass->role == passes::Role::optimization;
  const auto is_among = [&](const std::vector<std::string_view>& names) {
    return std::find(names.begin(), names.end(), name) != names.end();
  };
  const std::vector<std::string_view> back_end = eu::optional_pass_names();
  return is_among(back_end) || is_among(passes::rule_names()) || is_among(passes::fold_names()) ||
         std::any_of(back_end.begin(), back_end.end(), [&](auto pass) { return is_among(eu::rule_names(pass)); });
}

std::string to_string(const CompileOptions& options) {
  const CompileOptions defaults;
  std::vector<std::string_view> kept;
  for (size_t i = 0; i < switch_names.size(); ++i) {
    if (!options.lowers(static_cast<Lower>(i))) kept.push_back(switch_names[i]);
  }
  std::string text;
  if (!options.passes.empty()) text += fmt::format(" passes={}", join(options.passes));
  if (!options.skipped.empty()) text += fmt::format(" skip={}", join(options.skipped));
  if (!kept.empty()) text += fmt::format(" keep={}", join(kept));
  if (options.simd != defaults.simd) text += fmt::format(" simd={}", options.simd);
  if (options.registers != defaults.registers) text += fmt::format(" registers={}", options.registers);
  if (!options.compact) text += " compact=0";
  if (options.robustness != defaults.robustness) text += fmt::format(" robust={}", join(options.robustness.features()));
  return text.erase(0, 1);
}

Result<CompileOptions> parse_compile_options(std::string_view text) {
  return guarded([&] {
    CompileOptions options;
    for (std::string_view word : split(text, " \t")) {
      const size_t equals = word.find('=');
      if (equals == std::string_view::npos || equals + 1 == word.size()) {
        reject(fmt::format("a compile option is KEY=VALUE, not '{}'", word));
      }
      set(options, word.substr(0, equals), word.substr(equals + 1));
    }
    return options;
  });
}

CompileOptions random_compile_options(Random& random) {
  CompileOptions options;
  // The standard order with gaps keeps most of what a pass needs done first, and shows it what an earlier one hides.
  if (random.percent(25)) {
    options.passes = random_passes(random);
  } else if (random.percent(60)) {
    skip_some(random, optimizations(), options);
  }
  if (random.percent(20)) skip_some(random, eu::optional_pass_names(), options);
  if (random.percent(50)) options.lowerings &= static_cast<uint32_t>(random.next());
  options.simd = random.pick({0U, 8U, 16U, 32U});
  if (random.percent(25)) options.registers = random.between(min_registers, max_registers);
  options.compact = random.percent(75);
  return options;
}

}  // namespace lockstep
