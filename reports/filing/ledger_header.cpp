#include "reports/filing/ledger_header.h"

#include <fmt/format.h>

#include "support/files.h"
#include "support/text.h"

namespace lockstep::filing {

bool LedgerHeader::has_kind(std::string_view kind) const {
  return kind == newest || kind == std::string_view(finding).substr(0, finding.find(' '));
}

Result<LedgerHeader> parse_ledger_header(std::string_view text, std::string_view path) {
  return guarded([&] {
    const std::string normal = normalize_text(text);
    const std::vector<std::string_view> lines = split_lines(normal);
    const auto field = [&](std::string_view key) {
      const std::string start = fmt::format(" {}: ", key);
      for (const std::string_view line : lines) {
        const bool is_comment = line.starts_with('#') || line.starts_with(';');
        if (is_comment && line.substr(1).starts_with(start) && line.size() > start.size() + 1)
          return std::string(line.substr(start.size() + 1));
      }
      reject(fmt::format(
          "{}: it is neither a finding's folder nor a test of the ledger, as it has no comment '{}: ...'", path, key));
    };
    return LedgerHeader{field("target"), field("finding"),  field("newest"),  field("cause"),
                        field("rule"),   field("evidence"), field("upstream")};
  });
}

}  // namespace lockstep::filing
