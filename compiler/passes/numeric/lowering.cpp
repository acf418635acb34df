// Parses tables of lowerings, and holds the definitions that several of them share.
#include "compiler/passes/numeric/lowering.h"

#include <fmt/format.h>

#include "compiler/ir/floats.h"

namespace lockstep::passes {

using namespace ir;

namespace {

constexpr unsigned width_count = 4;

size_t slot(Op op, unsigned bits) { return index_of(op) * width_count + std::countr_zero(bits / 8); }

}  // namespace

LoweringTable::LoweringTable(std::span<const Lowering> rows, std::string (*prelude)(unsigned bits))
    : formulas_(size_t{op_count} * width_count), has_rows_(op_count) {
  for (const Lowering& row : rows) {
    has_rows_[index_of(row.op)] = 1;
    for (unsigned bits = 8; bits <= 64; bits *= 2) {
      if (row.widths & bits) formulas_[slot(row.op, bits)].emplace((prelude ? prelude(bits) : "").append(row.text));
    }
  }
}

const Formula* LoweringTable::find(const Function& fn, Value id) const {
  if (!has_rows_[index_of(fn.op(id))]) return nullptr;
  const Type source = source_type(fn, id);
  if (source.bits < 8) return nullptr;
  const std::optional<Formula>& formula = formulas_[slot(fn.op(id), source.bits)];
  return formula ? &*formula : nullptr;
}

Value LoweringTable::lower(Builder& builder, Value id) const {
  const Formula* formula = find(builder.fn, id);
  return formula ? lower_with(*formula, builder, id) : Value::none;
}

Value lower_with(const Formula& formula, Builder& builder, Value id) {
  builder.allow(0);  // What the source promises of its own operands does not hold of the steps between.
  const BuildOptions options{.fold = true, .rounding = static_cast<Rounding>(builder.fn[id].mode)};
  return with_saturate_of(builder, id, formula.build_for(builder, id, options));
}

std::string float_parts(unsigned bits) {
  // Beyond these exponents every significand overflows or rounds to zero; within them, half of one is a normal's.
  std::string text =
      fmt::format("fraction_bits = {}; bias = {}; lowest_exponent = {}; highest_exponent = {};", fraction_bits(bits),
                  max_exponent(bits), min_exponent(bits) - fraction_bits(bits) - 3, max_exponent(bits) + 2);
  for (char name : {'a', 'b'}) {
    // A denormal is first scaled to a normal number. If it is flushed, that makes it a zero.
    text += fmt::format(R"(
        {0}_size = fabs({0});
        {0}_finite = flt({0}_size, inf);
        {0}_tiny = flt({0}_size, 0x1p{1});
        {0}_normal = fmul({0}, select({0}_tiny, 0x1p{2}, 1));
        {0}_zero = feq({0}_normal, 0);
        {0}_regular = iand({0}_finite, inot({0}_zero));
        {0}_bits = bitcast({0}_normal);
        {0}_significand = select({0}_zero, {0}_normal, bitcast(ior(iand({0}_bits, {3}), {4})));
        {0}_field = u2u@32(ushr(iand({0}_bits, smax), fraction_bits));
        {0}_exponent = iadd({0}_field, select({0}_tiny, {5}, {1}));)",
                        name, min_exponent(bits), fraction_bits(bits), ~infinity_bits(bits), from_double(0.5, bits),
                        min_exponent(bits) - fraction_bits(bits));
  }
  return text;
}

}  // namespace lockstep::passes
