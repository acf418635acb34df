#include "interpreter/accuracy/opencl.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "interpreter/accuracy/opencl_functions.h"

namespace lockstep::interpreter {
namespace {

using enum Shape;
using enum Edges;

constexpr Real pi = std::numbers::pi_v<Real>;
constexpr Ulps exact{}, no_bound{Ulps::unbounded, Ulps::unbounded, Ulps::unbounded};
constexpr Ulps singles(float ulps) { return {Ulps::unbounded, ulps, Ulps::unbounded}; }

bool is_modest_angle(const OpenclArguments& a) { return std::fabs(a.x()) <= 65536; }

Real log_gamma(const OpenclArguments& a) {
  int sign = 0;
  return lgammal_r(a.x(), &sign);
}

#define VALUE(...) []([[maybe_unused]] const OpenclArguments& a) -> Real { return __VA_ARGS__; }
#define DOMAIN(...) [](const OpenclArguments& a) { return __VA_ARGS__; }

// The columns: name, real result, ulps for halves, floats and doubles, shape, edges, domain, absolute tolerance,
// whether it is geometric, and ulps for each component.
// clang-format off
constexpr OpenclBound opencl_table[] = {
    // Division and square roots, which are operations of the IR.
    {"divide",           opencl::divide,                       {1, 2.5, 0}, by_divisor},
    {"sqrt",             opencl::root,                         {1.5, 3, 0}, monotonic},
    {"rsqrt",            VALUE(1 / std::sqrt(a.x())),          {1, 2, 2}, each_side},

    {"acos",             VALUE(std::acos(a.x())),              {2, 4, 4}, monotonic},
    {"acosh",            VALUE(std::acosh(a.x())),             {2, 4, 4}, monotonic},
    {"asin",             VALUE(std::asin(a.x())),              {2, 4, 4}, monotonic},
    {"asinh",            VALUE(std::asinh(a.x())),             {2, 4, 4}, monotonic},
    {"atan",             VALUE(std::atan(a.x())),              {2, 5, 5}, monotonic},
    {"atanh",            VALUE(std::atanh(a.x())),             {2, 5, 5}, monotonic},
    {"cbrt",             VALUE(std::cbrt(a.x())),              {2, 2, 2}, monotonic},
    {"cos",              VALUE(std::cos(a.x())),               {2, 4, 4}, wave, all},
    {"cosh",             VALUE(std::cosh(a.x())),              {2, 4, 4}, each_side, all},
    {"exp",              VALUE(std::exp(a.x())),               {2, 3, 3}, monotonic, all},
    {"exp2",             VALUE(std::exp2(a.x())),              {2, 3, 3}, monotonic, all},
    {"expm1",            VALUE(std::expm1(a.x())),             {2, 3, 3}, monotonic, all},
    {"log",              VALUE(std::log(a.x())),               {2, 3, 3}, monotonic},
    {"log2",             VALUE(std::log2(a.x())),              {2, 3, 3}, monotonic},
    {"log10",            VALUE(std::log10(a.x())),             {2, 3, 3}, monotonic},
    {"log1p",            VALUE(std::log1p(a.x())),             {2, 2, 2}, monotonic},
    {"sin",              VALUE(std::sin(a.x())),               {2, 4, 4}, wave},
    {"sinh",             VALUE(std::sinh(a.x())),              {2, 4, 4}, monotonic},
    {"tanh",             VALUE(std::tanh(a.x())),              {2, 5, 5}, monotonic, all},
    {"tan",              VALUE(std::tan(a.x())),               {2.5, 5, 5}},
    {"erf",              VALUE(std::erf(a.x())),               {4, 16, 16}, monotonic, all},
    {"erfc",             VALUE(std::erfc(a.x())),              {4, 16, 16}, monotonic},
    {"tgamma",           VALUE(std::tgamma(a.x())),            {4, 16, 16}},
    {"exp10",            VALUE(std::pow(10.0L, a.x())),        {2, 3, 3}, monotonic, all},
    {"acospi",           VALUE(std::acos(a.x()) / pi),         {2, 5, 5}, monotonic},
    {"asinpi",           VALUE(std::asin(a.x()) / pi),         {2, 5, 5}, monotonic},
    {"atanpi",           VALUE(std::atan(a.x()) / pi),         {2, 5, 5}, monotonic, all},
    {"atan2",            VALUE(std::atan2(a.x(), a.y())),      {2, 6, 6}, each_side},
    {"atan2pi",          VALUE(std::atan2(a.x(), a.y()) / pi), {2, 6, 6}, each_side, all},
    {"cospi",            opencl::cospi,                        {2, 4, 4}, wave, all},
    {"sinpi",            opencl::sinpi,                        {2, 4, 4}, wave},
    {"tanpi",            opencl::tanpi,                        {2, 6, 6}},
    {"sincos",           VALUE(std::sin(a.x())),               {2, 4, 4}, wave},
    {"sincos_cosine",    VALUE(std::cos(a.x())),               {2, 4, 4}, wave, all},
    {"hypot",            VALUE(std::hypot(a.x(), a.y())),      {2, 4, 4}, each_side, all},
    {"pow",              VALUE(std::pow(a.x(), a.y())),        {4, 16, 16}, positive, all},
    {"pown",             VALUE(std::pow(a.x(), a.y())),        {4, 16, 16}, each_side, all},
    {"powr",             opencl::powr,                         {4, 16, 16}, positive, all},
    {"rootn",            opencl::rootn,                        {4, 16, 16}, each_side},
    {"lgamma",           VALUE(log_gamma(a)),                  no_bound},
    {"lgamma_r",         VALUE(log_gamma(a)),                  no_bound},

    {"lgamma_r_sign",    opencl::gamma_sign,                   exact, rough, poles,
                         DOMAIN(a.x() > 0 || std::isfinite(a.x()))},
    {"copysign",         VALUE(std::copysign(a.x(), a.y())),   exact, each_side, poles, DOMAIN(!std::isnan(a.y()))},
    {"fdim",             opencl::fdim,                         exact, monotonic},
    {"fmod",             VALUE(std::fmod(a.x(), a.y())),       exact},
    {"remainder",        VALUE(std::remainder(a.x(), a.y())),  exact},
    {"remquo",           VALUE(std::remainder(a.x(), a.y())),  exact},
    {"remquo_quotient",  opencl::remquo_quotient,              exact, rough, poles, opencl::has_short_quotient},
    {"fract",            opencl::fract,                        exact},
    {"fract_floor",      VALUE(std::floor(a.x())),             exact, monotonic},
    {"frexp",            opencl::frexp_significand,            exact},
    {"frexp_exponent",   opencl::frexp_exponent,               exact, each_side},
    {"ilogb",            opencl::ilogb,                        exact, each_side, poles,
                         DOMAIN(a.x() != 0 && !std::isnan(a.x()))},
    {"logb",             VALUE(std::logb(a.x())),              exact, each_side},
    {"maxmag",           opencl::maxmag,                       exact, rough, none},
    {"minmag",           opencl::minmag,                       exact, rough, none},
    {"modf",             opencl::modf_fraction,                exact},
    {"modf_whole",       VALUE(std::trunc(a.x())),             exact, monotonic},
    {"nan",              VALUE(std::nanl("")),                 exact},
    // Neither OpenCL nor C says which zero comes after the smallest denormal.
    {"nextafter",        opencl::nextafter,                    exact, rough, poles,
                         DOMAIN(a.x() == 0 || opencl::nextafter(a) != 0)},
    {"round",            VALUE(std::round(a.x())),             exact, monotonic},

    // The common functions.
    {"degrees",          VALUE(a.x() * 180 / pi),              {2, 2, 2}, monotonic, none},
    {"radians",          VALUE(a.x() * pi / 180),              {2, 2, 2}, monotonic, none},
    {"fclamp",           VALUE(std::fmin(std::fmax(a.x(), a.y()), a.z())), exact, monotonic, none,
                         DOMAIN(!(a.y() > a.z()))},
    {"fmax_common",      VALUE(std::fmax(a.x(), a.y())),       exact, monotonic, none, opencl::all_finite},
    {"fmin_common",      VALUE(std::fmin(a.x(), a.y())),       exact, monotonic, none, opencl::all_finite},
    {"sign",             opencl::sign,                         exact, monotonic},
    {"step",             VALUE(a.y() < a.x() ? 0 : 1),         exact, monotonic},
    {"mix",              VALUE(a.x() + (a.y() - a.x()) * a.z()), singles(0), monotonic, none,
                         opencl::can_mix, opencl::mix_tolerance},
    {"smoothstep",       opencl::smoothstep,                   singles(0), monotonic, none,
                         opencl::can_smoothstep, VALUE(1e-5L)},

    // The geometric functions.
    {"dot",              opencl::dot,                          exact, monotonic, none,
                         opencl::products_fit, opencl::dot_tolerance, true},
    {"cross",            opencl::cross,                        exact, monotonic, none,
                         opencl::products_fit, opencl::cross_tolerance, true},
    {"length",           opencl::length,                       {0.25, 2.75, 5.5}, each_side, none,
                         opencl::all_finite, nullptr, true, {0.5, 0.5, 1}},
    {"distance",         opencl::distance,                     {0, 2.5, 5.5}, rough, none,
                         opencl::all_finite, nullptr, true, {2, 2, 2}},
    {"normalize",        opencl::normalize,                    {1, 2, 4.5}, each_side, none,
                         nullptr, nullptr, true, {1, 1, 1}},
    {"fast_length",      opencl::length,                       singles(8191.5), each_side, none,
                         opencl::squares_fit, nullptr, true, {0, 1, 0}},
    {"fast_distance",    opencl::distance,                     singles(8191.5), rough, none,
                         opencl::squared_differences_fit, nullptr, true, {0, 2, 0}},
    {"fast_normalize",   opencl::normalize,                    singles(8192), each_side, none,
                         opencl::squares_fit, nullptr, true, {0, 1, 0}},

    {"half_cos",         VALUE(std::cos(a.x())),               singles(8192), wave, poles, is_modest_angle},
    {"half_divide",      opencl::divide,                       singles(8192), by_divisor},
    {"half_exp",         VALUE(std::exp(a.x())),               singles(8192), monotonic},
    {"half_exp2",        VALUE(std::exp2(a.x())),              singles(8192), monotonic},
    {"half_exp10",       VALUE(std::pow(10.0L, a.x())),        singles(8192), monotonic},
    {"half_log",         VALUE(std::log(a.x())),               singles(8192), monotonic},
    {"half_log2",        VALUE(std::log2(a.x())),              singles(8192), monotonic},
    {"half_log10",       VALUE(std::log10(a.x())),             singles(8192), monotonic},
    {"half_powr",        opencl::powr,                         singles(8192), positive, poles, DOMAIN(a.x() >= 0)},
    {"half_recip",       VALUE(1 / a.x()),                     singles(8192), each_side},
    {"half_rsqrt",       VALUE(1 / std::sqrt(a.x())),          singles(8192), each_side},
    {"half_sin",         VALUE(std::sin(a.x())),               singles(8192), wave, poles, is_modest_angle},
    {"half_sqrt",        opencl::root,                         singles(8192), monotonic},
    {"half_tan",         VALUE(std::tan(a.x())),               singles(8192), rough, poles, is_modest_angle},

    {"native_cos",       VALUE(std::cos(a.x())),               no_bound},
    {"native_divide",    opencl::divide,                       no_bound},
    {"native_exp",       VALUE(std::exp(a.x())),               no_bound},
    {"native_exp2",      VALUE(std::exp2(a.x())),              no_bound},
    {"native_exp10",     VALUE(std::pow(10.0L, a.x())),        no_bound},
    {"native_log",       VALUE(std::log(a.x())),               no_bound},
    {"native_log2",      VALUE(std::log2(a.x())),              no_bound},
    {"native_log10",     VALUE(std::log10(a.x())),             no_bound},
    {"native_powr",      opencl::powr,                         no_bound},
    {"native_recip",     VALUE(1 / a.x()),                     no_bound},
    {"native_rsqrt",     VALUE(1 / std::sqrt(a.x())),          no_bound},
    {"native_sin",       VALUE(std::sin(a.x())),               no_bound},
    {"native_sqrt",      opencl::root,                         no_bound},
    {"native_tan",       VALUE(std::tan(a.x())),               no_bound},
};
// clang-format on

#undef VALUE
#undef DOMAIN

}  // namespace

std::span<const OpenclBound> opencl_bounds() { return opencl_table; }

const OpenclBound* opencl_bound(std::string_view name) {
  const auto* found = std::ranges::find(opencl_table, name, &OpenclBound::name);
  return found == std::end(opencl_table) ? nullptr : found;
}

}  // namespace lockstep::interpreter
