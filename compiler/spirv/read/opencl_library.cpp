// The OpenCL.std built-ins that libclc implements, called by their mangled names. Only a function's scalar form is
// called, in a loop over the components: every call gets inlined, and sixteen sines are a long program. Halves are
// computed as floats.
#include <fmt/format.h>
#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>

#include "compiler/spirv/read/instructions.h"

namespace lockstep::spirv::reading {
namespace {

using namespace OpenCLLIB;
using ir::Builder;

struct LibraryFunction {
  Entrypoints code;
  std::string_view name;
};

// clang-format off
constexpr LibraryFunction library_functions[] = {
    {Acos, "acos"}, {Acosh, "acosh"}, {Acospi, "acospi"}, {Asin, "asin"}, {Asinh, "asinh"}, {Asinpi, "asinpi"},
    {Atan, "atan"}, {Atan2, "atan2"}, {Atanh, "atanh"}, {Atanpi, "atanpi"}, {Atan2pi, "atan2pi"}, {Cbrt, "cbrt"},
    {Cos, "cos"}, {Cosh, "cosh"}, {Cospi, "cospi"}, {Erfc, "erfc"}, {Erf, "erf"}, {Exp, "exp"}, {Exp2, "exp2"},
    {Exp10, "exp10"}, {Expm1, "expm1"}, {Fmod, "fmod"}, {Fract, "fract"}, {Frexp, "frexp"}, {Hypot, "hypot"},
    {Ilogb, "ilogb"}, {Lgamma, "lgamma"}, {Lgamma_r, "lgamma_r"}, {Log, "log"}, {Log2, "log2"}, {Log10, "log10"},
    {Log1p, "log1p"}, {Logb, "logb"}, {Modf, "modf"}, {Pow, "pow"}, {Pown, "pown"}, {Powr, "powr"},
    {Remainder, "remainder"}, {Remquo, "remquo"}, {Rootn, "rootn"}, {Sin, "sin"}, {Sincos, "sincos"}, {Sinh, "sinh"},
    {Sinpi, "sinpi"}, {Tan, "tan"}, {Tanh, "tanh"}, {Tanpi, "tanpi"}, {Tgamma, "tgamma"},
    {Half_cos, "cos"}, {Half_exp, "exp"}, {Half_exp2, "exp2"}, {Half_exp10, "exp10"}, {Half_log, "log"},
    {Half_log2, "log2"}, {Half_log10, "log10"}, {Half_powr, "powr"}, {Half_sin, "sin"}, {Half_tan, "tan"},
    {Native_exp10, "exp10"}, {Native_log10, "log10"},
    {Degrees, "degrees"}, {Radians, "radians"}, {Mix, "mix"}, {Smoothstep, "smoothstep"},
    {Distance, "distance"}, {Length, "length"}, {Normalize, "normalize"},
    {Fast_distance, "fast_distance"}, {Fast_length, "fast_length"}, {Fast_normalize, "fast_normalize"},
};
// clang-format on

Type widened(Type type) { return type.scalar() == ir::f16 ? type.of(ir::f32) : type; }

// The Itanium C++ mangling, as far as these functions need it: the vectors in one signature are all of one type.
std::string mangle(Body& body, std::string_view name, std::span<const Value> arguments) {
  std::string mangled = fmt::format("_Z{}{}", name.size(), name);
  bool had_vector = false;
  for (const Value argument : arguments) {
    Type type = body.fn.type(argument);
    if (type.is_pointer()) {
      mangled += 'P';
      type = body.types.pointee(type);
    }
    const char letter = !type.is_float() ? 'i' : type.bits == 64 ? 'd' : 'f';
    if (type.components == 1) {
      mangled += letter;
    } else {
      mangled += std::exchange(had_vector, true) ? "S_" : fmt::format("Dv{}_{}", type.components, letter);
    }
  }
  return mangled;
}

// A pointer among the arguments takes a second result, in any address space; the library gets a variable of ours.
Value call_once(Body& body, std::string_view name, std::vector<Value> arguments, Type result_type) {
  Builder& b = body.b;
  const Value last = arguments.back();
  for (Value& argument : arguments) {
    const Type type = b.fn.type(argument);
    argument = type.is_pointer() ? body.temporary(widened(body.pointee(argument)), "result")
                                 : b.convert(Op::f2f, widened(type), argument);
  }
  const Value result =
      call(body, body.translation.library_callee(mangle(body, name, arguments), body.function_id), arguments);
  if (b.fn.type(last).is_pointer()) b.store(last, b.convert(Op::f2f, body.pointee(last), b.load(arguments.back())));
  return b.convert(Op::f2f, result_type, result);
}

Value component_of(Body& body, Value argument, Value i) {
  const Type type = body.fn.type(argument);
  if (type.is_pointer()) return body.b.deref_array(argument, i);
  return type.components == 1 ? argument : body.b.emit(Op::extract_dynamic, type.scalar(), {argument, i});
}

}  // namespace

Value call_library(Body& body, uint32_t code, Type result, const std::vector<Value>& arguments) {
  Builder& b = body.b;
  const auto* function = std::find_if(std::begin(library_functions), std::end(library_functions),
                                      [&](const LibraryFunction& one) { return one.code == code; });
  if (function == std::end(library_functions)) unsupported(fmt::format("OpenCL.std instruction {}", code));
  const bool is_geometric = code >= Distance && code <= Fast_normalize;
  if (result.components == 1 || is_geometric) return call_once(body, function->name, arguments, result);

  const Value first = b.word(0), end = b.word(result.components), step = b.word(1), zeros = b.constant(result, 0);
  const Value whole = build_loop(b, first, end, step, zeros, [&](Value i, Value so_far) {
    std::vector<Value> components;
    for (const Value argument : arguments) components.push_back(component_of(body, argument, i));
    const Value one = call_once(body, function->name, components, result.scalar());
    return b.emit(Op::insert_dynamic, result, {so_far, one, i});
  });
  b.fn[b.fn[b.cursor.block].before].hint = ir::Hint::avoid;
  return whole;
}

}  // namespace lockstep::spirv::reading
