// Operations with more than one legal result. Each goes straight to an output of its own and never into the pool.
#include "fuzz/gen/approximate.h"

#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

constexpr Domain any_positive{1, 2, true}, moderate{-4, 4}, positive{0.25, 4}, angle{-3.1, 3.1};
constexpr Domain unit{-0.9, 0.9}, fraction{0, 1}, above_one{1.25, 8}, negative{-4, -0.25};

enum class Takes : uint8_t { any_float, no_double, vector, three_components };

struct Row {
  Op op;
  Takes takes;
  std::array<Domain, 3> domains;
};

constexpr Row rows[] = {
    {Op::fadd, Takes::any_float, {any_sign, any_sign}},
    {Op::fmul, Takes::any_float, {any_sign, any_sign}},
    {Op::ffma, Takes::any_float, {moderate, moderate, moderate}},
    {Op::fdiv, Takes::any_float, {any_sign, any_positive}},
    {Op::fdiv, Takes::any_float, {moderate, negative}},
    {Op::frcp, Takes::any_float, {any_positive}},
    {Op::frcp, Takes::any_float, {negative}},
    {Op::fsqrt, Takes::any_float, {any_positive}},
    {Op::frsq, Takes::any_float, {any_positive}},
    {Op::fmod, Takes::any_float, {moderate, positive}},
    {Op::fmod, Takes::any_float, {moderate, negative}},
    {Op::frem, Takes::any_float, {moderate, positive}},
    {Op::fexp2, Takes::no_double, {moderate}},
    {Op::fexp, Takes::no_double, {moderate}},
    {Op::flog2, Takes::no_double, {any_positive}},
    {Op::flog, Takes::no_double, {any_positive}},
    {Op::fpow, Takes::no_double, {positive, moderate}},
    {Op::fsin, Takes::no_double, {angle}},
    {Op::fcos, Takes::no_double, {angle}},
    {Op::ftan, Takes::no_double, {unit}},
    {Op::fatan, Takes::no_double, {moderate}},
    {Op::fatan2, Takes::no_double, {moderate, positive}},
    {Op::fatan2, Takes::no_double, {positive, negative}},
    {Op::fatan2, Takes::no_double, {negative, negative}},
    {Op::fasin, Takes::no_double, {unit}},
    {Op::facos, Takes::no_double, {unit}},
    {Op::fsinh, Takes::no_double, {moderate}},
    {Op::fcosh, Takes::no_double, {moderate}},
    {Op::ftanh, Takes::no_double, {moderate}},
    {Op::fasinh, Takes::no_double, {moderate}},
    {Op::facosh, Takes::no_double, {above_one}},
    {Op::fatanh, Takes::no_double, {unit}},
    {Op::fradians, Takes::no_double, {moderate}},
    {Op::fdegrees, Takes::no_double, {moderate}},
    {Op::fmix, Takes::any_float, {moderate, moderate, fraction}},
    {Op::fsmoothstep, Takes::any_float, {negative, positive, moderate}},
    {Op::flength, Takes::vector, {positive}},
    {Op::fdistance, Takes::vector, {positive, negative}},
    {Op::fnormalize, Takes::vector, {negative}},
    {Op::fcross, Takes::three_components, {moderate, moderate}},
    {Op::ffaceforward, Takes::vector, {moderate, moderate, moderate}},
    {Op::freflect, Takes::vector, {moderate, unit}},
    {Op::frefract, Takes::vector, {unit, unit, fraction}},
};

}  // namespace

Value operand_within(Context& c, Type type, const Domain& domain) {
  const Fill fill{Fill::Kind::domain, domain};
  return c.random.percent(12) ? literal(c, type, fill) : input(c, type, fill);
}

bool approximate(Context& c, uint32_t) {
  if (c.profile.floats.empty()) return false;
  const Row& row = c.random.pick(rows);
  if (c.profile.avoids(row.op)) return false;
  Type type = some_float(c);
  // Division and square root of doubles are long sequences.
  if (type.bits == 64 && (row.takes == Takes::no_double || c.random.percent(row.takes == Takes::any_float ? 35 : 80)))
    return false;
  if (row.takes >= Takes::vector) {
    type = type.vector(row.takes == Takes::three_components ? 3 : c.random.between(2, type.bits == 64 ? 2 : 4));
  } else if (type.bits != 64 && c.random.percent(c.profile.vector_percent)) {
    type = type.vector(2);
  }
  Arguments arguments{};
  for (int i = 0; i < ir::info(row.op).sources; ++i) {
    arguments[i] = operand_within(c, row.op == Op::frefract && i == 2 ? type.scalar() : type, row.domains[i]);
  }
  if (ir::is_alu(row.op)) {
    output(c, emit_operation(c, row.op, arguments));
  } else {
    const std::vector<ir::Src> srcs(arguments.begin(), arguments.begin() + ir::info(row.op).sources);
    output(c,
           c.b().emit({.op = row.op, .type = row.op == Op::flength || row.op == Op::fdistance ? type.scalar() : type},
                      srcs));
  }
  return true;
}

}  // namespace lockstep::gen
