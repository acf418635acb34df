// The values of options, from the words that a user typed. Each function rejects a bad one and says what is valid.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lockstep::cli {

using Names = std::vector<std::string_view>;

std::string join(const Names& names, std::string_view separator = ", ");
std::vector<std::string> split_at_commas(std::string_view text);

uint64_t parse_number(std::string_view option, std::string_view text, uint64_t least = 0, uint64_t most = UINT64_MAX);
double parse_duration(std::string_view option, std::string_view text);  // "30s", "5m", "1h30m"; in seconds.
std::pair<uint64_t, uint64_t> parse_shard(std::string_view text);       // "2/8"

// The position of `value` among `choices`.
size_t parse_choice(std::string_view what, std::string_view value, const Names& choices);

}  // namespace lockstep::cli
