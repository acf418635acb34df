// Numbered lists of all chains of one, two and three operations. In a chain each operation but the last is an operand
// of a later one.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "compiler/ir/signature.h"

namespace lockstep::gen {

// An operation on given kinds of number: `iand` of integers and `iand` of booleans are two.
struct Link {
  ir::Op op = ir::Op::none;
  std::string letters;  // As in the opcode table, but with neither 'l' nor 'x'.

  ir::AluSignature signature() const { return ir::AluSignature(letters); }
};

struct Chain {
  struct Node {
    const Link* link = nullptr;
    uint8_t user = 0, place = 0;  // The earlier node that takes its result, and as which operand.
  };
  std::array<Node, 3> nodes;  // The outermost first.
  uint8_t length = 0;
};

// The chains over some operations. Of two places that commute, only one counts.
class ChainList {
 public:
  // Without `computes_counts`, no result is the count of a shift.
  explicit ChainList(std::span<const ir::Op> operations, bool computes_counts = false);

  uint32_t size(unsigned length) const;
  Chain at(unsigned length, uint32_t number) const;

 private:
  struct Pair {
    uint8_t outer, place, inner;
  };
  struct Opening {
    uint8_t node, place;
    ir::Kind kind;
  };

  std::vector<Opening> openings(const Pair& pair) const;  // For a third operation.
  const std::vector<uint8_t>& makers(ir::Kind kind) const { return makers_[static_cast<size_t>(kind)]; }

  bool is_open(const Link& link, size_t place) const;

  bool computes_counts_;
  std::vector<Link> links_;
  std::array<std::vector<uint8_t>, 4> makers_;  // The links, by the kind of their result.
  std::vector<Pair> pairs_;
  std::vector<uint32_t> triples_before_;  // For each pair, and then in all.
};

const ChainList& all_chains();  // Over every operation with one legal result.
// Each over a few operations that work on the same aspect of a number. Most rewrites stay within one such topic.
std::span<const ChainList> topic_chains();

std::vector<Chain> chains_of_turn(uint64_t turn);  // Those that a sweep takes from each list.
std::vector<Chain> folds_of_turn(uint64_t turn);   // The single operations that it applies to constants.

}  // namespace lockstep::gen
