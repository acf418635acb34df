// Operations with more than one legal result. Each goes straight to an output of its own and never into the pool.
#include "fuzz/gen/approximate.h"

#include <algorithm>

#include "compiler/spirv/opencl_calls.h"
#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

constexpr Domain any_positive{1, 2, true}, moderate{-4, 4}, positive{0.25, 4}, angle{-3.1, 3.1};
constexpr Domain unit{-0.9, 0.9}, zero_to_one{0, 1}, above_one{1.25, 8}, negative{-4, -0.25};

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
    {Op::fmix, Takes::any_float, {moderate, moderate, zero_to_one}},
    {Op::fsmoothstep, Takes::any_float, {negative, positive, moderate}},
    {Op::flength, Takes::vector, {positive}},
    {Op::fdistance, Takes::vector, {positive, negative}},
    {Op::fnormalize, Takes::vector, {negative}},
    {Op::fcross, Takes::three_components, {moderate, moderate}},
    {Op::ffaceforward, Takes::vector, {moderate, moderate, moderate}},
    {Op::freflect, Takes::vector, {moderate, unit}},
    {Op::frefract, Takes::vector, {unit, unit, zero_to_one}},
};

// Outside its domain a built-in gives a NaN or is free, so a few domains serve them all.
bool built_in_call(Context& c) {
  const spirv::OpenclCall& call = c.random.pick(spirv::opencl_calls());
  const bool is_for_floats = call.name.starts_with("half_") || call.name.starts_with("fast_");
  Type type = some_float(c);
  if (call.signature[2] != 'f' || call.name.starts_with("native_") || (is_for_floats && type != ir::f32)) return false;
  if (c.module.functions.size() > max_functions) return false;
  if (call.name == "cross" || call.name == "dot" || c.random.percent(c.profile.vector_percent)) type = type.vector(3);
  const auto type_of = [&](char letter) {
    if (letter == 'f') return type;
    return letter == 's' ? type.scalar() : type.of(ir::u32);
  };
  std::vector<Type> types;
  std::vector<ir::Src> arguments;
  for (const char letter : call.signature.substr(2)) {
    types.push_back(type_of(letter));
    const Domain domain = c.random.pick({moderate, positive, unit, zero_to_one, any_sign});
    arguments.emplace_back(letter == 'f' ? operand_within(c, type, domain)
                                         : c.b().constant(types.back(), c.random.between(0, 12) - 4U));
  }
  const Type result = type_of(call.signature[0]);
  const ir::FunctionId callee = opencl_function(c.module, call, result, types).id;
  output(c, c.b().emit({.op = Op::call, .type = result, .imm = index_of(callee)}, arguments));
  return true;
}

// Other targets take such a remainder for poison, so it must not reach the pool.
bool negative_remainder(Context& c) {
  const Op op = one_of(c, {Op::irem, Op::imod});
  if (c.profile.avoids(op)) return false;
  const Type type = some_integer(c);
  const Value dividend = operand(c, type, 0);
  const Value size = apply_constant(c, Op::iadd, at_most(c, operand(c, type, 0), 63), 2);
  const Value divisor = c.random.percent(50) ? size : apply(c, Op::ineg, {size});
  output(c, c.b().flagged(c.b().alu(op, dividend, divisor), ir::Flag::partial));
  return true;
}

}  // namespace

Value operand_within(Context& c, Type type, const Domain& domain) {
  const Fill fill{Fill::Kind::domain, domain};
  return c.random.percent(12) ? literal(c, type, fill) : input(c, type, fill);
}

bool approximate(Context& c, uint32_t) {
  if (c.profile.limits->dialect.negative_remainders && c.random.percent(15)) return negative_remainder(c);
  if (c.profile.floats.empty()) return false;
  // A built-in has no meaning but in SPIR-V.
  if (c.profile.rules == Rules::opencl && c.profile.limits->needs_spirv && c.random.percent(60) && built_in_call(c)) {
    return true;
  }
  // A kernel has most of these as formulas, and of the geometric ones only this as a built-in.
  const bool crosses = c.has(Feature::kernel_spirv) && c.random.percent(15);
  const Row& row = crosses ? *std::ranges::find(rows, Op::fcross, &Row::op) : c.random.pick(rows);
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
