// Chains of operations, as the lists of chain_lists.h number them. A chain's types and its free operands are drawn:
// each of those is a constant, a variable, or a value that the chain has used already.
#include <algorithm>

#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/chain_lists.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

using ir::TypeClass;

// Some chains that have their main types and their variables in common.
class ChainGroup {
 public:
  // `only_constants` makes work for a constant folder, in vectors where it can so that each operation is tried thrice.
  explicit ChainGroup(Context& c, bool only_constants = false)
      : c_(c),
        only_constants_(only_constants),
        integer_(some_integer(c)),
        floating_(c.profile.floats.empty() ? Type() : some_float(c)),
        components_(draw_components()),
        small_(!c.profile.is_strict() || (c.has(Feature::relaxed_floats) && c.random.percent(35))) {}

  // False if the test's types or operations do not allow it.
  bool build(const Chain& chain, uint32_t modified_percent) {
    chain_ = chain;
    modified_percent_ = modified_percent;
    for (unsigned i = 0; i < chain.length; ++i) {
      const Link& link = *chain.nodes[i].link;
      if (c_.profile.avoids(link.op) || (link.signature().has_floats() && floating_.is_none())) return false;
    }
    constexpr uint32_t most_tries = 24;
    for (uint32_t tries = 0; !draw_types(tries < 2); ++tries) {
      if (tries == most_tries) return false;
    }
    for (Key& key : keys_) key = draw_key(c_, integer_.bits);
    has_one_key_ = components_ == 1 || c_.random.percent(30);
    has_one_count_ = c_.random.percent(odds::chains::one_count);
    pairs_constants_ = c_.random.percent(odds::chains::paired_constants);
    partner_ = {};
    used_.clear();
    last_operands_ = {};
    is_literal_ = only_constants_ || c_.random.percent(odds::chains::literal);
    c_.offer(node(0));
    return true;
  }

 private:
  unsigned draw_components() {
    if (only_constants_ && c_.has(Feature::vectors)) return c_.random.pick({1U, 3U, 3U});
    return c_.random.percent(c_.profile.vector_percent) ? c_.random.between(2, 3) : 1;
  }

  Type some_type(TypeClass of, bool prefers_main) {
    if (const Type fixed = ir::fixed_type(of); !fixed.is_none()) return fixed;
    const bool is_main = prefers_main && ir::is_generic(of);
    if (ir::is_floating(of)) return is_main ? floating_ : some_float(c_);
    return is_main ? integer_ : some_integer(c_);
  }

  bool draw_types(bool prefers_main) {
    for (unsigned i = 0; i < chain_.length; ++i) {
      const auto& [link, user, place] = chain_.nodes[i];
      const ir::AluSignature signature = link->signature();
      const Type result = results_[i] = i == 0 ? some_type(signature.result(), prefers_main) : sources_[user][place];
      if (!ir::admits(signature.result(), result) || !is_available(result)) return false;
      for (size_t k = 0; k < signature.arity(); ++k) {
        const size_t first = signature.find_source(signature.source(k));
        Type& source = sources_[i][k];
        if (signature.source(k) == signature.result()) {
          source = result;
        } else {
          source = first < k ? sources_[i][first] : some_type(signature.source(k), prefers_main);
        }
        if (!is_available(source)) return false;
      }
      if (!is_worthwhile(link->op, result, sources_[i][0])) return false;
    }
    return true;
  }

  bool is_available(Type scalar) const { return scalar.is_bool() || c_.profile.has_type(scalar); }

  bool is_worthwhile(Op op, Type result, Type source) {
    if (op == Op::bitcast) return source.bits == result.bits && c_.profile.allows_any_bits(result.bits);
    if (op >= Op::i2i && op <= Op::f2f) return source != result;
    return !ir::is_alu(op) || suits(c_, op, result.vector(components_));
  }

  Value variable(Type scalar) {
    std::vector<Value> known;
    for (const Value value : variables_) {
      const bool is_spare = std::ranges::find(used_, value) == used_.end();
      if (is_spare && c_.type(value).scalar() == scalar) known.push_back(value);
    }
    if (!known.empty()) return c_.random.pick(known);
    const Type type = scalar.vector(components_);
    if (type.is_bool()) {
      const Value zero = c_.b().constant(integer_, 0);
      return variables_.emplace_back(compared(c_, variable(integer_), zero));
    }
    const Fill fill{type.is_float() && small_ ? Fill::Kind::small : Fill::Kind::stored};
    const bool is_input = c_.profile.aim.sweeps_chains || fill.kind == Fill::Kind::small;
    return variables_.emplace_back(is_input ? input(c_, type, fill) : varying(c_, type, 0));
  }

  Value count(const Key& key) { return has_one_count_ ? c_.b().word(key.count) : keyed_count(c_, key); }

  // A compiler that splits vectors gets another chain from each component.
  Value fixed_operand(Op user, Type scalar, bool is_count) {
    std::vector<Value> parts;
    if (only_constants_) {
      while (parts.size() < components_)
        parts.push_back(is_count ? shift_count(c_, integer_.bits) : constant(c_, scalar));
      return components_ == 1 ? parts[0] : gather(c_, parts);
    }
    for (unsigned i = 0; i < (has_one_key_ ? 1 : components_); ++i)
      parts.push_back(is_count ? count(keys_[i]) : keyed_constant(c_, user, scalar, keys_[i]));
    return has_one_key_ ? parts[0] : gather(c_, parts);
  }

  Value paired_constant(Type scalar) {
    if (partner_.type == scalar) return c_.b().constant(scalar, std::exchange(partner_, {}).bits);
    const auto [first, second] = related_pair(c_, scalar);
    partner_ = {scalar, second};
    return c_.b().constant(scalar, first);
  }

  Value modified(Value value) {
    const Type type = c_.type(value);
    if (type.is_float()) return apply(c_, one_of(c_, {Op::fneg, Op::fneg, Op::fabs, Op::fsat, Op::fsat}), {value});
    return apply(c_, type.is_int() && c_.random.percent(60) ? Op::ineg : Op::inot, {value});
  }

  Value free_operand(Op user, Type scalar, bool is_count, bool may_be_constant) {
    if (pairs_constants_ && may_be_constant && !is_count && !scalar.is_bool()) return paired_constant(scalar);
    uint32_t constant_percent = is_count ? odds::chains::constant_count : odds::chains::constant;
    if (scalar.is_bool()) constant_percent /= 2;
    if (is_literal_ || (may_be_constant && c_.random.percent(constant_percent)))
      return fixed_operand(user, scalar, is_count);
    if (is_count) return input(c_, ir::u32);  // Its guard may narrow the input itself, so it is not shared.
    std::vector<Value> alike;
    for (const Value value : used_) {
      if (c_.type(value).scalar() == scalar) alike.push_back(value);
    }
    if (!alike.empty() && c_.random.percent(odds::chains::repeated_operand)) return c_.random.pick(alike);
    return used_.emplace_back(variable(scalar));
  }

  // Two operations side by side often have the same operands.
  bool repeats_operands(unsigned i, Arguments& arguments) {
    const size_t arity = chain_.nodes[i].link->signature().arity();
    const size_t first = chain_.nodes[i].link->op == Op::select;
    if (arity != first + 2 || last_operands_[1] == Value::none) return false;
    for (size_t k = 0; k < 2; ++k) {
      if (arguments[first + k] != Value::none || c_.type(last_operands_[k]).scalar() != sources_[i][first + k])
        return false;
    }
    if (!c_.random.percent(odds::chains::repeated_operands)) return false;
    const bool swaps = sources_[i][first] == sources_[i][first + 1] && c_.random.percent(35);
    arguments[first] = last_operands_[swaps];
    arguments[first + 1] = last_operands_[!swaps];
    return true;
  }

  // The same operations again, for the operand beside theirs.
  void mirror(unsigned i, Arguments& arguments) {
    const size_t arity = chain_.nodes[i].link->signature().arity();
    for (unsigned k = i + 1; k < chain_.length && arity >= 2; ++k) {
      const size_t place = chain_.nodes[k].place, beside = place + 1 == arity ? place - 1 : place + 1;
      const bool is_free = chain_.nodes[k].user == i && arguments[beside] == Value::none;
      const ir::AluSignature signature = chain_.nodes[i].link->signature();
      const bool is_unary = chain_.nodes[k].link->signature().arity() == 1;
      const uint32_t percent = is_unary ? odds::chains::mirrored_unary : odds::chains::mirrored;
      if (is_free && signature.source(beside) == signature.source(place) && c_.random.percent(percent))
        arguments[beside] = node(k);
    }
  }

  Value node(unsigned i) {
    const Link& link = *chain_.nodes[i].link;
    const ir::AluSignature signature = link.signature();
    Arguments arguments{};
    for (unsigned k = i + 1; k < chain_.length; ++k) {
      if (chain_.nodes[k].user == i) arguments[chain_.nodes[k].place] = node(k);
    }
    mirror(i, arguments);
    bool varies = repeats_operands(i, arguments) || arguments != Arguments{};
    // An innermost operation has a variable, mostly in the first place.
    const size_t lead = c_.random.percent(80) ? 0 : c_.random.below(signature.arity());
    for (size_t n = 0; n < signature.arity(); ++n) {
      const size_t k = (lead + n) % signature.arity();
      if (arguments[k] != Value::none) continue;
      const bool is_count = k > 0 && signature.source(k) == TypeClass::int32 && link.op != Op::pack64;
      arguments[k] = free_operand(link.op, sources_[i][k], is_count, std::exchange(varies, true));
    }
    if (signature.arity() == 2) last_operands_ = {arguments[0], arguments[1]};
    if (ir::is_commutative(link.op) && c_.random.percent(35)) std::swap(arguments[0], arguments[1]);
    const Value result = link.op == Op::bitcast ? reinterpret(c_, arguments[0], c_.type(arguments[0]).of(results_[i]))
                                                : apply(c_, link.op, arguments, results_[i]);
    // Most patterns want an inner result to have one use, but a rewrite must also be right if it has more.
    if (i != 0 && c_.random.percent(odds::chains::inner_result_used_again)) used_.push_back(result);
    if (i != 0 && c_.random.percent(odds::chains::inner_result_checked)) c_.offer(result);
    return c_.random.percent(modified_percent_) ? modified(result) : result;
  }

  Context& c_;
  const bool only_constants_;
  const Type integer_, floating_;
  const unsigned components_;
  const bool small_;
  std::vector<Value> variables_;

  // Of the chain that is being built.
  Chain chain_;
  std::array<Type, 3> results_;  // These are scalars.
  std::array<std::array<Type, 4>, 3> sources_;
  uint32_t modified_percent_ = 0;
  std::array<Key, 3> keys_;  // For each component.
  bool has_one_key_ = true, has_one_count_ = false, is_literal_ = false, pairs_constants_ = false;
  Constant partner_;  // Of the last paired constant, if it is still to come.
  std::vector<Value> used_;
  std::array<Value, 2> last_operands_{};
};

void build_in_groups(Context& c, const std::vector<Chain>& chains, bool only_constants, uint32_t start,
                     uint32_t most_size) {
  for (size_t next = 0; next < chains.size() && c.size() - start < most_size;) {
    Nested nested(c);
    ChainGroup group(c, only_constants);
    for (uint32_t n = 0; n < odds::chains::group_size && next < chains.size(); ++n) group.build(chains[next++], 0);
    nested.close();
  }
}

}  // namespace

void sweep_chains(Context& c, uint32_t most_size) {
  const uint32_t start = c.size();
  build_in_groups(c, chains_of_turn(c.profile.aim.turn), false, start, most_size);
  build_in_groups(c, folds_of_turn(c.profile.aim.turn), true, start, most_size);
}

bool some_chains(Context& c, uint32_t room) {
  const ChainList& list = c.random.pick(topic_chains());
  ChainGroup group(c);
  bool any = false;
  for (uint32_t n = room < 20 ? 1 : c.random.between(1, 3); n > 0; --n) {
    const unsigned length = c.random.between(2, 3);
    any |= group.build(list.at(length, c.random.below(list.size(length))), odds::chains::modified);
  }
  return any;
}

}  // namespace lockstep::gen
