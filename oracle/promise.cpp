#include "oracle/promise.h"

#include <fmt/format.h>

#include <array>

namespace lockstep {
namespace {

struct Words {
  std::string_view name;
  std::string_view wording;  // {} stands for the name of the rules.
};

constexpr std::array<Words, 12> words{{
    {"none", ""},
    {"exact-bits", "the {} rules fix these bits"},
    {"bounded-float", "the {} rules bound this float"},
    {"own-expectation", "the file's own expectation"},
    {"defined-behaviour", "a stage may not add undefined behaviour"},
    {"no-new-results", "a stage may not add undefined behaviour, nor allow results that its input did not"},
    {"terminates", "a program that ends must still end"},
    {"valid-output", "a stage must pass its validator"},
    {"no-crash", "a compiler may not crash"},
    {"compiler-finishes", "a compiler must finish"},
    {"accepts-valid-programs", "a compiler must accept a valid program"},
    {"keeps-accepting", "a compiler must go on accepting a program"},
}};
static_assert(words.size() == static_cast<size_t>(Promise::keeps_accepting) + 1);

}  // namespace

std::string_view name_of(Promise promise) { return words[static_cast<size_t>(promise)].name; }

std::string wording_of(Promise promise, Rules rules) {
  return fmt::format(fmt::runtime(words[static_cast<size_t>(promise)].wording), name_of(rules));
}

}  // namespace lockstep
