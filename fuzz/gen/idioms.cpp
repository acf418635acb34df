// Builds a row of the idiom table over values of the program. Now and then it changes one detail, since a wrong
// rewrite usually fires on what only resembles its pattern.
#include <algorithm>
#include <charconv>

#include "compiler/ir/signature.h"
#include "fuzz/gen/approximate.h"
#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/idiom_table.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

struct Term {
  Op op = Op::none;
  char letter = 0;  // With no operation either, it is a number.
  double number = 0;
  bool has_point = false;
  unsigned bits = 0;  // A conversion's suffix.
  std::vector<Term> operands;

  bool takes_its_type_from_others() const { return op == Op::none && letter < 'a'; }
};

struct Idiom {
  Term root;
  unsigned integer_bits = 0;
  uint32_t terms = 0;
  std::vector<Op> operations;
  std::vector<Type> needs;  // Types that it names.
  bool has_bitcast = false, has_transcendental = false;
};

template <class Number>
Number take_number(std::string_view& text) {
  Number number{};
  text.remove_prefix(
      static_cast<size_t>(std::from_chars(text.data(), text.data() + text.size(), number).ptr - text.data()));
  return number;
}

bool take(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

Term take_term(std::string_view& text, Idiom& idiom) {
  Term term;
  ++idiom.terms;
  if (text[0] < 'A') {
    term.has_point = text.substr(0, text.find_first_of(",)")).find('.') != text.npos;
    term.number = take_number<double>(text);
    return term;
  }
  const std::string_view name = text.substr(0, text.find_first_of("(.,)"));
  text.remove_prefix(name.size());
  if (name.size() == 1) {
    term.letter = name[0];
    return term;
  }
  term.op = ir::op_named(name).value();
  idiom.operations.push_back(term.op);
  if (take(text, '.')) {
    term.bits = take_number<unsigned>(text);
    idiom.needs.push_back(term.op == Op::f2f ? ir::float_type(term.bits) : ir::int_type(term.bits));
  }
  if (term.op >= Op::pack64 && term.op <= Op::unpack64_hi) idiom.needs.push_back(ir::u64);
  idiom.has_bitcast |= term.op == Op::bitcast;
  idiom.has_transcendental |= term.op >= Op::fexp2 && term.op <= Op::fatan2;
  while (take(text, '(') || take(text, ',')) term.operands.push_back(take_term(text, idiom));
  LOCKSTEP_CHECK(take(text, ')') && std::ssize(term.operands) == ir::info(term.op).sources);
  return term;
}

std::vector<Idiom> parse(std::span<const std::string_view> lines) {
  std::vector<Idiom> idioms;
  for (std::string_view text : lines) {
    do {
      Idiom& idiom = idioms.emplace_back();
      idiom.integer_bits = take_number<unsigned>(text);
      take(text, ':');
      idiom.root = take_term(text, idiom);
    } while (take(text, ' '));
  }
  return idioms;
}

class Instance {
 public:
  Instance(Context& c, Type integer, Type floating, bool approximate)
      : c_(c),
        integer_(integer),
        floating_(floating),
        approximate_(approximate),
        key_(draw_key(c, integer.bits)),
        small_(!c.profile.is_strict() || (c.has(Feature::relaxed_floats) && c.random.percent(45))) {}

  // The letters keep their values from one idiom to the next.
  Value build(const Idiom& idiom, uint32_t miss_percent) {
    until_miss_ = c_.random.percent(miss_percent) ? c_.random.between(1, idiom.terms) : 0;
    return build(idiom.root, Type());
  }

 private:
  // `hint` is the scalar type for a constant.
  Value build(const Term& term, Type hint) {
    const bool misses = until_miss_ == 1;
    if (until_miss_ > 0) --until_miss_;
    if (term.op != Op::none) return operation(term, misses);
    if (term.letter >= 'a') return misses ? variable(term.letter) : remembered(term.letter, Type());
    if (term.letter != 0 && !misses) return remembered(term.letter, hint);
    if (term.letter != 0) return lettered_constant(term.letter, hint, c_.random.pick({-1, 1}));
    const double number = term.number + (misses ? c_.random.pick({-1.0, 1.0}) : 0);
    if (hint.is_float()) return c_.b().number(hint, misses ? number : term.number);
    return c_.b().constant(hint, static_cast<uint64_t>(static_cast<int64_t>(number)) & low_mask(hint.bits));
  }

  Value remembered(char letter, Type hint) {
    Value& value = values_[static_cast<size_t>(letter - 'A')];
    if (value != Value::none && (hint.is_none() || c_.type(value).scalar() == hint)) return value;
    value = hint.is_none() ? variable(letter) : lettered_constant(letter, hint, 0);
    return value;
  }

  Type variable_type(char letter) const {
    if (letter >= 'x') return floating_;
    if (letter >= 's') return integer_.of(ir::u32);
    if (letter >= 'p') return integer_.of(ir::b1);
    return integer_;
  }

  Value variable(char letter) {
    if (letter >= 'x' && approximate_) return operand_within(c_, floating_, {0.25, 3});
    const Type type = variable_type(letter);
    if (letter == 's' || letter == 't') return varying(c_, ir::u32, 0);
    if (type == ir::b1) return condition(c_);
    if (type.is_float() && small_ && c_.random.percent(70)) return small_operand(c_, type);
    const Value value = varying(c_, type, 0);
    // Two letters for one value would hide which of them a rewrite picks.
    const bool is_taken = std::find(values_.begin(), values_.end(), value) != values_.end();
    return is_taken && !type.is_bool() ? c_.share(input(c_, type)) : value;
  }

  Value lettered_constant(char letter, Type type, int error) {
    if (letter == 'C' || letter == 'D' || !type.is_int()) {
      if (approximate_) return literal(c_, type, {Fill::Kind::domain, {0.25, 3}});
      return constant(c_, c_.random.percent(50) ? integer_.of(type) : type);
    }
    const unsigned width = key_.width;
    const uint64_t power = uint64_t{1} << key_.count;
    uint64_t bits = 0;
    switch (letter) {
      case 'P': bits = uint64_t{1} << c_.random.below(c_.random.percent(60) ? 6 : width); break;
      case 'M': bits = low_mask(c_.random.between(1, width - 1)); break;
      case 'S': bits = sign_bit(width); break;
      case 'K': bits = key_.count; break;
      // Where shifts are total, a count may exceed the width.
      case 'L': bits = c_.random.between(1, c_.random.pick({7U, width - 1, width + 8})); break;
      case 'B': bits = uint64_t{8} * c_.random.between(1, std::max(width / 8, 2U) - 1); break;
      case 'N': bits = width; break;
      case 'H': bits = width - 1; break;
      case 'W': bits = width - key_.count; break;
      case 'U': bits = power; break;
      case 'J': bits = power - 1; break;
      case 'V': bits = 0 - power; break;
      default: LOCKSTEP_UNREACHABLE("an idiom has an unknown letter");
    }
    return c_.b().constant(type, (bits + static_cast<uint64_t>(int64_t{error})) & low_mask(type.bits));
  }

  // A neighbour in the opcode table with the same types: min for max, signed for unsigned.
  Op sibling(Op op) {
    const auto other = static_cast<Op>(static_cast<int>(op) + c_.random.pick({-2, -1, -1, 1, 1, 2}));
    const bool fits = ir::is_alu(op) && ir::is_alu(other) && is_exact_operation(other);
    return fits && ir::alu_signature(other) == ir::alu_signature(op) ? other : op;
  }

  Type default_type(const Term& parent, size_t i) const {
    if (parent.operands[i].has_point) return floating_.scalar();
    // A macro has no signature, but the names of those on floats start with an f.
    if (!ir::is_alu(parent.op)) return ir::name_of(parent.op).starts_with('f') ? floating_.scalar() : integer_.scalar();
    switch (ir::alu_signature(parent.op).source(i)) {
      case ir::TypeClass::floating: return floating_.scalar();
      case ir::TypeClass::boolean: return ir::b1;
      case ir::TypeClass::int32: return ir::u32;
      default: return integer_.scalar();
    }
  }

  // The scalar type that a conversion gives. None for other operations.
  Type converted_type(Op op) const {
    if (!ir::is_alu(op)) return Type();
    switch (ir::alu_signature(op).result()) {
      case ir::TypeClass::converted_float: return floating_.scalar();
      case ir::TypeClass::converted_integer: return integer_.scalar();
      default: return Type();
    }
  }

  Value operation(const Term& term, bool misses) {
    const auto same_type = [&](size_t i, size_t j) {
      return !ir::is_alu(term.op) || ir::alu_signature(term.op).source(i) == ir::alu_signature(term.op).source(j);
    };
    Arguments arguments{};
    for (size_t i = 0; i < term.operands.size(); ++i) {
      if (!term.operands[i].takes_its_type_from_others()) arguments[i] = build(term.operands[i], Type());
    }
    for (size_t i = 0; i < term.operands.size(); ++i) {
      if (arguments[i] != Value::none) continue;
      Type hint = default_type(term, i);
      for (size_t j = 0; j < term.operands.size(); ++j) {
        if (arguments[j] != Value::none && same_type(i, j)) hint = c_.type(arguments[j]).scalar();
      }
      arguments[i] = build(term.operands[i], hint);
    }
    if (approximate_) return emit_operation(c_, term.op, arguments);
    const Type first = c_.type(arguments[0]);
    if (term.op == Op::bitcast) return reinterpret(c_, arguments[0], first.of(first.is_float() ? integer_ : floating_));

    const Op op = misses ? sibling(term.op) : term.op;
    const bool commutes = ir::is_commutative(op) && c_.random.percent(35);
    if (commutes || (misses && op == term.op && term.operands.size() == 2 && same_type(0, 1)))
      std::swap(arguments[0], arguments[1]);
    Type to = converted_type(term.op);
    if (term.bits != 0) to.bits = static_cast<uint8_t>(term.bits);
    const Value result = apply(c_, op, arguments, to);
    // A rewrite must often hold for a part that has other users.
    return c_.random.percent(25) ? c_.share(result) : result;
  }

  Context& c_;
  const Type integer_, floating_;
  const bool approximate_;
  const Key key_;
  uint32_t until_miss_ = 0;  // Counts terms down to the one that deviates from the idiom; 0 if none will.
  const bool small_;
  std::array<Value, 'z' - 'A' + 1> values_{};
};

bool is_avoided(const Profile& profile, const Idiom& idiom) {
  return std::any_of(idiom.operations.begin(), idiom.operations.end(), [&](Op op) { return profile.avoids(op); });
}

bool can_build(const Profile& profile, const Idiom& idiom, Type integer, Type floating) {
  const auto is_available = [&](Type type) { return profile.has_type(type); };
  if (!is_available(integer) || !std::all_of(idiom.needs.begin(), idiom.needs.end(), is_available)) return false;
  if (idiom.has_bitcast && (integer.bits != floating.bits || !profile.allows_any_bits(floating.bits))) return false;
  return (idiom.integer_bits == 0 || idiom.integer_bits == integer.bits) && !is_avoided(profile, idiom);
}

}  // namespace

bool idiom(Context& c, uint32_t) {
  static const std::vector<Idiom> integers = parse(integer_idioms()), floats = parse(float_idioms());
  const bool on_floats = prefers_floats(c);
  const std::vector<Idiom>& table = on_floats ? floats : integers;
  const size_t row = c.random.below(table.size());
  const Idiom& chosen = table[row];
  const Type floating = on_floats ? some_float(c) : ir::f32;
  Type integer = chosen.integer_bits != 0 ? ir::int_type(chosen.integer_bits) : some_integer(c);
  if (chosen.has_bitcast) integer = ir::int_type(floating.bits);
  if (!can_build(c.profile, chosen, integer, floating)) return false;
  const unsigned components =
      integer.bits < 64 && c.random.percent(c.profile.vector_percent / 2) ? c.random.between(2, 3) : 1;
  Instance instance(c, integer.vector(components), floating.vector(components), false);
  const Value first = instance.build(chosen, odds::expressions::idiom_near_miss);
  if (c.random.percent(odds::expressions::second_idiom)) {
    // Over the same values, a row nearby or this one with a detail changed has parts in common with it.
    size_t other_row = row;
    if (!c.random.percent(35)) other_row = (row + table.size() + c.random.below(21) - 10) % table.size();
    const Idiom& other = table[other_row];
    if (can_build(c.profile, other, integer, floating)) c.offer(instance.build(other, &other == &chosen ? 90 : 10));
  }
  c.offer(first);
  return true;
}

bool approximate_idiom(Context& c, uint32_t) {
  static const std::vector<Idiom> idioms = parse(approximate_idioms());
  if (c.profile.floats.empty()) return false;
  const Idiom& chosen = c.random.pick(idioms);
  if (is_avoided(c.profile, chosen)) return false;
  const Type floating = some_float(c);
  if (floating.bits == 64 && (chosen.has_transcendental || c.random.percent(60))) return false;
  const unsigned components = floating.bits != 64 && c.random.percent(c.profile.vector_percent / 2) ? 2 : 1;
  output(c, Instance(c, ir::u32, floating.vector(components), true).build(chosen, 0));
  return true;
}

}  // namespace lockstep::gen
