#include "compiler/spirv/opencl_calls.h"

#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>
#include <spirv/unified1/spirv.hpp11>
#include <string>
#include <vector>

namespace lockstep::spirv {
namespace {

using namespace OpenCLLIB;
using ir::Type;

constexpr std::string_view prefix = "__opencl_";

constexpr OpenclCall core(std::string_view name, spv::Op op, std::string_view signature) {
  return {name, static_cast<uint32_t>(op), signature, 0, false, OpenclCall::Set::core};
}

// clang-format off
constexpr OpenclCall table[] = {
    {"acos", Acos, "f:f"}, {"acosh", Acosh, "f:f"}, {"acospi", Acospi, "f:f"}, {"asin", Asin, "f:f"},
    {"asinh", Asinh, "f:f"}, {"asinpi", Asinpi, "f:f"}, {"atan", Atan, "f:f"}, {"atanh", Atanh, "f:f"},
    {"atanpi", Atanpi, "f:f"}, {"cbrt", Cbrt, "f:f"}, {"cos", Cos, "f:f"}, {"cosh", Cosh, "f:f"},
    {"cospi", Cospi, "f:f"}, {"degrees", Degrees, "f:f"}, {"erf", Erf, "f:f"}, {"erfc", Erfc, "f:f"},
    {"exp", Exp, "f:f"}, {"exp2", Exp2, "f:f"}, {"exp10", Exp10, "f:f"}, {"expm1", Expm1, "f:f"},
    {"lgamma", Lgamma, "f:f"}, {"log", Log, "f:f"}, {"log2", Log2, "f:f"}, {"log10", Log10, "f:f"},
    {"log1p", Log1p, "f:f"}, {"logb", Logb, "f:f"}, {"radians", Radians, "f:f"}, {"round", Round, "f:f"},
    {"sign", Sign, "f:f"}, {"sin", Sin, "f:f"}, {"sinh", Sinh, "f:f"}, {"sinpi", Sinpi, "f:f"}, {"tan", Tan, "f:f"},
    {"tanh", Tanh, "f:f"}, {"tanpi", Tanpi, "f:f"}, {"tgamma", Tgamma, "f:f"}, {"atan2", Atan2, "f:ff"},
    {"atan2pi", Atan2pi, "f:ff"}, {"copysign", Copysign, "f:ff"}, {"fdim", Fdim, "f:ff"}, {"fmod", Fmod, "f:ff"},
    {"hypot", Hypot, "f:ff"}, {"maxmag", Maxmag, "f:ff"}, {"minmag", Minmag, "f:ff"}, {"nextafter", Nextafter, "f:ff"},
    {"pow", Pow, "f:ff"}, {"powr", Powr, "f:ff"}, {"remainder", Remainder, "f:ff"}, {"step", Step, "f:ff"},
    {"mad", Mad, "f:fff"}, {"mix", Mix, "f:fff"}, {"smoothstep", Smoothstep, "f:fff"}, {"fclamp", FClamp, "f:fff"},
    {"fmax_common", FMax_common, "f:ff"}, {"fmin_common", FMin_common, "f:ff"}, {"ilogb", Ilogb, "w:f"},
    {"nan", Nan, "f:I"}, {"pown", Pown, "f:fw"}, {"rootn", Rootn, "f:fw"}, {"half_cos", Half_cos, "f:f"},
    {"half_divide", Half_divide, "f:ff"}, {"half_exp", Half_exp, "f:f"}, {"half_exp2", Half_exp2, "f:f"},
    {"half_exp10", Half_exp10, "f:f"}, {"half_log", Half_log, "f:f"}, {"half_log2", Half_log2, "f:f"},
    {"half_log10", Half_log10, "f:f"}, {"half_powr", Half_powr, "f:ff"}, {"half_recip", Half_recip, "f:f"},
    {"half_rsqrt", Half_rsqrt, "f:f"}, {"half_sin", Half_sin, "f:f"}, {"half_sqrt", Half_sqrt, "f:f"},
    {"half_tan", Half_tan, "f:f"}, {"native_cos", Native_cos, "f:f"}, {"native_divide", Native_divide, "f:ff"},
    {"native_exp", Native_exp, "f:f"}, {"native_exp2", Native_exp2, "f:f"}, {"native_exp10", Native_exp10, "f:f"},
    {"native_log", Native_log, "f:f"}, {"native_log2", Native_log2, "f:f"}, {"native_log10", Native_log10, "f:f"},
    {"native_powr", Native_powr, "f:ff"}, {"native_recip", Native_recip, "f:f"}, {"native_rsqrt", Native_rsqrt, "f:f"},
    {"native_sin", Native_sin, "f:f"}, {"native_sqrt", Native_sqrt, "f:f"}, {"native_tan", Native_tan, "f:f"},
    {"distance", Distance, "s:ff"}, {"length", Length, "s:f"}, {"normalize", Normalize, "f:f"},
    {"fast_distance", Fast_distance, "s:ff"}, {"fast_length", Fast_length, "s:f"},
    {"fast_normalize", Fast_normalize, "f:f"}, {"cross", Cross, "f:ff"}, {"s_clamp", SClamp, "i:iii"},
    {"u_clamp", UClamp, "i:iii"}, {"s_mad24", SMad24, "i:iii"}, {"u_mad24", UMad24, "i:iii"},
    {"s_mul24", SMul24, "i:ii"}, {"u_mul24", UMul24, "i:ii"}, {"s_mad_hi", SMad_hi, "i:iii"},

    {"fract", Fract, "f:f", 'f'},       {"fract_floor", Fract, "f:f", 'f', true},
    {"frexp", Frexp, "f:f", 'w'},       {"frexp_exponent", Frexp, "w:f", 'w', true},
    {"lgamma_r", Lgamma_r, "f:f", 'w'}, {"lgamma_r_sign", Lgamma_r, "w:f", 'w', true},
    {"modf", Modf, "f:f", 'f'},         {"modf_whole", Modf, "f:f", 'f', true},
    {"remquo", Remquo, "f:ff", 'w'},    {"remquo_quotient", Remquo, "w:ff", 'w', true},
    {"sincos", Sincos, "f:f", 'f'},     {"sincos_cosine", Sincos, "f:f", 'f', true},

    core("dot", spv::Op::OpDot, "s:ff"),
    core("convert_signed", spv::Op::OpConvertFToS, "I:f"),  // These two are the forms that do not saturate.
    core("convert_unsigned", spv::Op::OpConvertFToU, "I:f"),
    core("dimension", spv::Op::OpCopyObject, "i:i"),  // The argument of get_global_id and its kin.
};
// clang-format on

std::vector<Type> parameter_types(const ir::Function& fn) {
  std::vector<Type> types;
  for (const ir::Value parameter : fn.params) types.push_back(fn.type(parameter));
  return types;
}

}  // namespace

bool OpenclCall::admits(Type result, std::span<const Type> arguments) const {
  if (arguments.size() != arity()) return false;
  const Type main = signature[2] == 'I' ? result : arguments[0];
  const auto fits = [&](char letter, Type type) {
    switch (letter) {
      case 'f': return type == main && type.is_float();
      case 's': return type == main.scalar();
      case 'i': return type == main && type.is_int();
      case 'w': return type == main.of(ir::u32);
      default: return type.is_int() && type.components == main.components;
    }
  };
  for (unsigned i = 0; i < arity(); ++i) {
    if (!fits(signature[2 + i], arguments[i])) return false;
  }
  const bool is_geometric = signature[0] == 's' || name.ends_with("normalize") || name == "cross";
  if (is_geometric && main.components > 4) return false;
  return fits(signature[0], result) && (name != "cross" || main.components >= 3) &&
         (!name.ends_with("24") || main.bits == 32);
}

std::span<const OpenclCall> opencl_calls() { return table; }

const OpenclCall* opencl_call_named(std::string_view name) {
  const auto* found = std::ranges::find(table, name, &OpenclCall::name);
  return found == std::end(table) ? nullptr : found;
}

const OpenclCall* opencl_call_for(uint32_t code, bool is_stored) {
  const auto* found = std::ranges::find_if(table, [&](const OpenclCall& call) {
    return call.set == OpenclCall::Set::opencl_std && call.code == code && call.is_stored == is_stored;
  });
  return found == std::end(table) ? nullptr : found;
}

const OpenclCall* opencl_call_of(const ir::Function& callee) {
  if (!callee.name.starts_with(prefix)) return nullptr;
  const OpenclCall* call = opencl_call_named(std::string_view(callee.name).substr(prefix.size()));
  return call && call->admits(callee.result, parameter_types(callee)) ? call : nullptr;
}

OpenclFunction opencl_function(ir::Module& module, const OpenclCall& call, Type result,
                               std::span<const Type> arguments) {
  const std::string name = std::string(prefix).append(call.name);
  for (const ir::FunctionId id : module.functions.ids()) {
    const ir::Function& fn = module.functions[id];
    if (fn.name == name && fn.result == result && std::ranges::equal(parameter_types(fn), arguments)) return {id};
  }
  ir::Function fn;
  fn.name = name;
  fn.result = result;
  for (const Type type : arguments) fn.add_param(type);
  ir::Builder(module, fn).emit(ir::Op::jump_return, ir::no_type, {fn.undef(result)});
  return {module.functions.add(std::move(fn)), true};
}

}  // namespace lockstep::spirv
