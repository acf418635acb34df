#include "fuzz/gen/chain_lists.h"

#include <algorithm>

#include "fuzz/gen/profile.h"

namespace lockstep::gen {
namespace {

using ir::Kind;
using ir::Op;

std::vector<std::string> signatures_of(Op op) {
  switch (op) {
    case Op::iclamp:
    case Op::uclamp: return {"i:iii"};
    case Op::fclamp:
    case Op::fmix: return {"f:fff"};
    case Op::fstep: return {"f:ff"};
    case Op::bitcast: return {"I:f", "F:i"};
    default: break;
  }
  const std::string letters(ir::info(op).signature);
  const char generic = op == Op::select ? 'x' : 'l';
  if (letters.find(generic) == std::string::npos) return {letters};
  std::vector<std::string> each;
  for (const char kind : std::string_view(op == Op::select ? "ibf" : "ib"))
    std::ranges::replace(each.emplace_back(letters), generic, kind);
  return each;
}

Kind kind_of(ir::TypeClass of) {
  if (of == ir::TypeClass::boolean) return Kind::boolean;
  return ir::is_floating(of) ? Kind::floating : Kind::integer;
}

// Appends the chains that fall to this turn, if each turn takes `count`.
void take_turn(const ChainList& list, unsigned length, uint32_t count, uint64_t turn, std::vector<Chain>& chains) {
  for (uint32_t i = 0; i < count; ++i)
    chains.push_back(list.at(length, scattered(turn * count + i, list.size(length))));
}

}  // namespace

bool ChainList::is_open(const Link& link, size_t place) const {
  const bool shifts = link.op >= Op::ishl && link.op <= Op::ushr;
  return place != 1 || !(ir::is_commutative(link.op) || (shifts && !computes_counts_));
}

ChainList::ChainList(std::span<const Op> operations, bool computes_counts) : computes_counts_(computes_counts) {
  for (const Op op : operations) {
    for (std::string& letters : signatures_of(op)) links_.push_back({op, std::move(letters)});
  }
  // A few operations cannot take every kind that `select` and the logic give, nor make every kind that they take.
  const auto is_used = [&](Kind kind) {
    return std::ranges::any_of(links_, [&](const Link& link) {
      const bool is_generic = signatures_of(link.op).size() > 1;
      return !is_generic && (kind_of(link.signature().result()) == kind || kind_of(link.signature().source(0)) == kind);
    });
  };
  const std::array used{false, is_used(Kind::boolean), is_used(Kind::integer), is_used(Kind::floating)};
  std::erase_if(links_, [&](const Link& link) {
    const ir::AluSignature signature = link.signature();
    return !used[index_of(kind_of(signature.source(signature.arity() - 1)))];
  });

  const auto count = static_cast<uint8_t>(links_.size());
  for (uint8_t i = 0; i < count; ++i) makers_[index_of(kind_of(links_[i].signature().result()))].push_back(i);
  triples_before_.push_back(0);
  for (uint8_t outer = 0; outer < count; ++outer) {
    const ir::AluSignature signature = links_[outer].signature();
    for (size_t place = 0; place < signature.arity(); ++place) {
      if (!is_open(links_[outer], place)) continue;
      for (const uint8_t inner : makers(kind_of(signature.source(place)))) {
        pairs_.push_back({outer, static_cast<uint8_t>(place), inner});
        triples_before_.push_back(triples_before_.back());
        for (const Opening& opening : openings(pairs_.back()))
          triples_before_.back() += static_cast<uint32_t>(makers(opening.kind).size());
      }
    }
  }
}

std::vector<ChainList::Opening> ChainList::openings(const Pair& pair) const {
  std::vector<Opening> found;
  const ir::AluSignature outer = links_[pair.outer].signature(), inner = links_[pair.inner].signature();
  for (size_t place = pair.place + 1U; place < outer.arity(); ++place) {
    if (is_open(links_[pair.outer], place) || ir::is_commutative(links_[pair.outer].op))
      found.push_back({0, static_cast<uint8_t>(place), kind_of(outer.source(place))});
  }
  for (size_t place = 0; place < inner.arity(); ++place) {
    if (is_open(links_[pair.inner], place))
      found.push_back({1, static_cast<uint8_t>(place), kind_of(inner.source(place))});
  }
  return found;
}

uint32_t ChainList::size(unsigned length) const {
  return length == 3 ? triples_before_.back() : static_cast<uint32_t>(length == 2 ? pairs_.size() : links_.size());
}

Chain ChainList::at(unsigned length, uint32_t number) const {
  if (length == 1) return {{{{&links_[number]}}}, 1};
  const size_t which =
      length == 2 ? number : std::ranges::upper_bound(triples_before_, number) - triples_before_.begin() - 1;
  const Pair& pair = pairs_[which];
  Chain chain{{{{&links_[pair.outer]}, {&links_[pair.inner], 0, pair.place}}}, static_cast<uint8_t>(length)};
  if (length == 2) return chain;
  number -= triples_before_[which];
  for (const Opening& opening : openings(pair)) {
    const std::vector<uint8_t>& candidates = makers(opening.kind);
    if (number < candidates.size()) {
      chain.nodes[2] = {&links_[candidates[number]], opening.node, opening.place};
      break;
    }
    number -= static_cast<uint32_t>(candidates.size());
  }
  return chain;
}

const ChainList& all_chains() {
  static const ChainList list = [] {
    std::vector<Op> operations{Op::iclamp, Op::uclamp, Op::fclamp, Op::fmix, Op::fstep, Op::bitcast};
    for (auto op = Op::select; ir::is_alu(op); op = static_cast<Op>(index_of(op) + 1)) {
      if (is_exact_operation(op)) operations.push_back(op);
    }
    return ChainList(operations, true);
  }();
  return list;
}

std::span<const ChainList> topic_chains() {
  using enum Op;
  static const std::vector<ChainList> lists = [] {
    const std::vector<Op> topics[] = {
        {ishl, ishr, ushr, iand, ior},                             // Fields.
        {iand, ior, ixor, inot, ineg, iabs, iadd},                 // Bits and signs.
        {iadd, isub, imul, ineg, ishl},                            // Polynomials.
        {udiv, umod, idiv, irem, imod, imul, ineg},                // Quotients.
        {ieq, ine, ilt, ige, ult, uge, iadd, isub, select},        // Order and sums.
        {imin, imax, umin, umax, ilt, uge, iabs, ineg, select},    // Bounds.
        {ieq, ine, ult, iand, ior, inot, b2i, select},             // Truth.
        {i2i, u2u, i2f, u2f, f2f, f2i, f2u, ineg, fneg, bitcast},  // Widths.
        {fadd, fsub, fmul, fneg, fabs, fsat},                      // Sums, products and their modifiers.
        {feq, fneu, flt, fge, fadd, fsub, fsat, select},           // Order of floats.
        {fmin, fmax, fneg, fabs, fsat, b2f, flt, select},          // Bounds of floats.
        {ffloor, fceil, ftrunc, ffract, fneg, fadd, f2i, i2f},     // Whole numbers.
    };
    return std::vector<ChainList>(std::begin(topics), std::end(topics));
  }();
  return lists;
}

std::vector<Chain> chains_of_turn(uint64_t turn) {
  std::vector<Chain> chains;
  for (unsigned length = 1; length <= 3; ++length)
    take_turn(all_chains(), length, odds::chains::of_all_operations[length - 1], turn, chains);
  for (const ChainList& topic : topic_chains()) {
    for (unsigned length = 2; length <= 3; ++length)
      take_turn(topic, length, odds::chains::of_each_topic[length - 2], turn, chains);
  }
  return chains;
}

std::vector<Chain> folds_of_turn(uint64_t turn) {
  std::vector<Chain> chains;
  take_turn(all_chains(), 1, odds::chains::folded, turn, chains);
  return chains;
}

}  // namespace lockstep::gen
