// What the header of a test in corpus/outside/ says of its bug. The README there describes the fields.
#pragma once

#include <string>
#include <string_view>

#include "support/result.h"

namespace lockstep::filing {

struct LedgerHeader {
  std::string target, finding, newest, cause, rule, evidence, upstream;

  bool is_in_newest() const { return newest != "fixed"; }
  bool has_kind(std::string_view kind) const;  // In some version.
};

// Each of those fields is required.
Result<LedgerHeader> parse_ledger_header(std::string_view text, std::string_view path);

}  // namespace lockstep::filing
