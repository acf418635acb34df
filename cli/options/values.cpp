#include "cli/options/values.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "support/result.h"

namespace lockstep::cli {
namespace {

std::optional<uint64_t> whole_number(std::string_view text) {
  const bool hexadecimal = text.starts_with("0x");
  if (hexadecimal) text.remove_prefix(2);
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, hexadecimal ? 16 : 10);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

// Takes one amount with its unit, such as "30m", off the front of `text`.
std::optional<double> take_seconds(std::string_view& text) {
  struct Unit {
    std::string_view suffix;
    double seconds;
  };
  constexpr std::array<Unit, 5> units{{{"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}}};

  double amount = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), amount, std::chars_format::fixed);
  if (error != std::errc() || !std::isfinite(amount) || amount < 0) return std::nullopt;
  text.remove_prefix(end - text.data());
  if (text.empty()) return amount;
  for (const Unit& unit : units) {
    if (!text.starts_with(unit.suffix)) continue;
    text.remove_prefix(unit.suffix.size());
    return amount * unit.seconds;
  }
  return std::nullopt;
}

}  // namespace

std::string join(const Names& names, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < names.size(); ++i) text.append(i == 0 ? "" : separator).append(names[i]);
  return text;
}

std::vector<std::string> split_at_commas(std::string_view text) {
  std::vector<std::string> parts(1);
  for (char c : text) {
    if (c == ',') {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

uint64_t parse_number(std::string_view option, std::string_view text, uint64_t least, uint64_t most) {
  const std::optional<uint64_t> value = whole_number(text);
  if (value && *value >= least && *value <= most) return *value;
  reject(fmt::format("{} takes a whole number from {} to {}, not '{}'", option, least,
                     most == UINT64_MAX ? "2^64 - 1" : std::to_string(most), text));
}

double parse_duration(std::string_view option, std::string_view text) {
  double total = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::optional<double> part = take_seconds(rest);
    if (!part) break;
    total += *part;
    if (rest.empty() && total > 0) return total;
  }
  reject(fmt::format("{} takes a time above zero such as 500ms, 30s, 5m or 1h30m, not '{}'", option, text));
}

std::pair<uint64_t, uint64_t> parse_shard(std::string_view text) {
  const size_t slash = text.find('/');
  const auto shard = whole_number(text.substr(0, slash));
  const auto shards = slash == std::string_view::npos ? std::nullopt : whole_number(text.substr(slash + 1));
  if (shard && shards && *shard >= 1 && *shard <= *shards && *shards <= UINT32_MAX) return {*shard, *shards};
  reject(fmt::format("--shard takes I/N with I from 1 to N, such as 2/8, not '{}'", text));
}

size_t parse_choice(std::string_view what, std::string_view value, const Names& choices) {
  const auto found = std::find(choices.begin(), choices.end(), value);
  if (found != choices.end()) return found - choices.begin();
  reject(fmt::format("unknown {} '{}'; choose from {}", what, value, join(choices)));
}

}  // namespace lockstep::cli
