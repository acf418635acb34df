#include "compiler/spirv/style.h"

#include <algorithm>
#include <iterator>

namespace lockstep::spirv {
namespace {

constexpr std::string_view spelling_names[] = {"signed-integers",
                                               "swapped-comparison",
                                               "unordered-comparison",
                                               "merged-chains",
                                               "in-bounds-chains",
                                               "direct-exits",
                                               "no-empty-arms",
                                               "work-in-loop-header",
                                               "specialization",
                                               "specialized-value",
                                               "null-constants",
                                               "workgroup-size-constant",
                                               "vector-times-scalar",
                                               "shuffles",
                                               "copy-memory",
                                               "atomic-increment",
                                               "vector-accesses",
                                               "later-version",
                                               "buffer-blocks",
                                               "initializers",
                                               "access-promises",
                                               "volatile-access",
                                               "ordered-atomics",
                                               "built-in-chains",
                                               "copies",
                                               "copied-result",
                                               "mixed-signedness",
                                               "other-signedness",
                                               "null-integers",
                                               "null-composites",
                                               "vector-parts",
                                               "results-through-pointers",
                                               "counts-as-wide-as-values",
                                               "double-unpacking",
                                               "specialized-workgroup-size",
                                               "function-hints",
                                               "early-subgroup-extensions",
                                               "logical-not",
                                               "work-item-functions",
                                               "unaligned-accesses",
                                               "shuffle-functions",
                                               "decoration-groups",
                                               "forwarding-entry",
                                               "local-arguments",
                                               "library-functions",
                                               "shared-merges",
                                               "untyped-copies",
                                               "reversed-phis",
                                               "lax-default",
                                               "available-at-once",
                                               "expected-value",
                                               "assumed-conditions",
                                               "debug-values",
                                               "lexical-blocks"};
static_assert(std::size(spelling_names) == static_cast<size_t>(Spelling::count));

}  // namespace

std::vector<Spelling> members_of(Spellings spellings) {
  std::vector<Spelling> members;
  for (size_t i = 0; i < std::size(spelling_names); ++i) {
    const auto spelling = static_cast<Spelling>(i);
    if ((spellings & bit_of(spelling)) != 0) members.push_back(spelling);
  }
  return members;
}

std::string_view name_of(Spelling spelling) { return spelling_names[static_cast<size_t>(spelling)]; }

std::optional<Spelling> spelling_named(std::string_view name) {
  const std::string_view* found = std::ranges::find(spelling_names, name);
  if (found == std::end(spelling_names)) return std::nullopt;
  return static_cast<Spelling>(found - spelling_names);
}

}  // namespace lockstep::spirv
