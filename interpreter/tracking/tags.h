// What the reference run knows about one scalar in one invocation, beside the bits that the machine computed.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "interpreter/ir/expectation.h"
#include "support/arena.h"

namespace lockstep::interpreter {

// The named tags are in order of doubt. Any later number names a `FloatFact`.
enum class Tag : uint32_t {
  exact,
  unknown,    // Bits taken from an inexact float. The result may be fixed, but we cannot tell.
  ambiguous,  // Several results are legal.
  undefined,  // Any bits, possibly different at each use.
  poison,     // The same, and no operation can narrow it.
  first_fact,
};

// A bound on every way to evaluate a tree of additions and multiplications that a compiler may rearrange.
struct Tree {
  double low = 0, high = 0;    // The value over the real numbers.
  double magnitude = 0;        // The value with every leaf positive and every subtraction an addition.
  double ceiling = 1;          // The same with every leaf at least 1, which no partial result exceeds.
  int32_t grain = 0;           // The value is a multiple of 2 to this power,
  int32_t floor_grain = 0;     // and every partial result of 2 to this one.
  float roundings = 0;         // 0 for a leaf.
  bool is_exact = false;       // No way to evaluate it rounds.
  bool is_product = false;     // Its last step.
  bool may_be_rounded = true;  // False if the value as it was computed is known to be the real one.
};

struct FloatFact {
  FloatSet set;
  Tree tree;
  uint8_t bits = 0;
  bool pinned = false;  // The set holds only the machine's value.

  bool is_tree() const { return tree.roundings > 0; }
};

struct Operand {
  uint64_t bits = 0;
  Tag tag = Tag::exact;
};

class Facts {
 public:
  static bool names_fact(Tag tag) { return tag >= Tag::first_fact; }

  Tag add(const FloatFact& fact) {
    facts_.push_back(fact);
    return static_cast<Tag>(index_of(Tag::first_fact) + facts_.size() - 1);
  }
  const FloatFact& operator[](Tag tag) const { return facts_[index_of(tag) - index_of(Tag::first_fact)]; }
  size_t size() const { return facts_.size(); }

  // How sure the bits are.
  Tag doubt(Tag tag) const { return !names_fact(tag) ? tag : (*this)[tag].pinned ? Tag::exact : Tag::unknown; }

 private:
  std::vector<FloatFact> facts_;
};

}  // namespace lockstep::interpreter
