// The macros that one formula defines for every width and number of components. The formulas are those from which
// Vulkan says an operation inherits its accuracy, and they give `undef` where SPIR-V leaves the result open: the
// reference run learns the legal results by executing them.
#include <fmt/format.h>

#include <optional>

#include "compiler/ir/macros_parts.h"

namespace lockstep::ir {
namespace {

struct Definition {
  Op op;
  std::string_view text;
};

// `ballot` is the operand as one integer with a bit for each lane. Our own compiler's subgroups fit into 32 bits; those
// of a captured dispatch may need 64.
constexpr std::array<std::string_view, 2> widths{
    "one = 1@32; lanes = ushr(-1@32, isub(32, subgroup_size())); ballot = a.x;",
    "one = 1@64; lanes = -1@64; ballot = ior(u2u@64(a.x), ishl(u2u@64(a.y), 32));"};
constexpr std::array<std::string_view, 2> mask_as_vector{"vec(mask, 0, 0, 0)",
                                                         "vec(u2u@32(mask), u2u@32(ushr(mask, 32)), 0, 0)"};
constexpr std::string_view prelude = R"(
    own = ishl(one, lane);
    below = isub(own, 1);
    up_to = ior(own, below);
)";

// clang-format off
constexpr Definition definitions[] = {
    {Op::iclamp, "select(ilt(c, b), undef, imin(imax(a, b), c))"},
    {Op::uclamp, "select(ult(c, b), undef, umin(umax(a, b), c))"},
    {Op::fclamp, "select(flt(c, b), undef, fmin(fmax(a, b), c))"},
    // A tie may go either way.
    {Op::fround, R"(t = fround_even(a);
                    select(feq(fabs(fsub(select(fisinf(a), 0, a), select(fisinf(a), 0, t))), 0.5),
                           select(undef, ffloor(a), fceil(a)), t))"},
    {Op::fradians, "fmul(a, 0.017453292519943295)"},
    {Op::fdegrees, "fmul(a, 57.29577951308232)"},
    {Op::fmix, "fadd(fmul(a, fsub(1, c)), fmul(b, c))"},
    {Op::fstep, "select(flt(b, a), 0, 1)"},
    {Op::fsmoothstep, R"(t = fsat(fdiv(fsub(c, a), fsub(b, a)));
                         select(fge(a, b), undef, fmul(fmul(t, t), fsub(3, fmul(2, t)))))"},
    // The fraction of a whole number, infinity included, is a zero of its sign.
    {Op::fmodf_fraction, "t = ftrunc(a); select(feq(a, t), fmul(select(fisinf(a), fsign(a), a), 0), fsub(a, t))"},

    {Op::ftan, "fdiv(fsin(a), fcos(a))"},
    {Op::fasin, "fatan2(a, fsqrt(fsub(1, fmul(a, a))))"},
    {Op::facos, "fatan2(fsqrt(fsub(1, fmul(a, a))), a)"},
    {Op::fsinh, "fmul(fsub(fexp(a), fexp(fneg(a))), 0.5)"},
    {Op::fcosh, "fmul(fadd(fexp(a), fexp(fneg(a))), 0.5)"},
    {Op::ftanh, "fdiv(fsinh(a), fcosh(a))"},
    {Op::fasinh, "flog(fadd(a, fsqrt(fadd(fmul(a, a), 1))))"},
    {Op::facosh, "flog(fadd(a, fsqrt(fsub(fmul(a, a), 1))))"},
    {Op::fatanh, "fmul(flog(fdiv(fadd(1, a), fsub(1, a))), 0.5)"},

    {Op::flength, "fsqrt(fdot(a, a))"},
    {Op::fdistance, "t = fsub(a, b); fsqrt(fdot(t, t))"},
    {Op::fcross, "fsub(fmul(a.yzx, b.zxy), fmul(a.zxy, b.yzx))"},
    {Op::fnormalize, "fmul(a, frsq(fdot(a, a)))"},
    {Op::ffaceforward, "select(flt(fdot(c, b), 0), a, fneg(a))"},
    {Op::freflect, "fsub(a, fmul(fmul(2, fdot(b, a)), b))"},
    {Op::frefract, R"(cosine = fdot(b, a);
                      eta = f2f(c);
                      k = fsub(1, fmul(fmul(eta, eta), fsub(1, fmul(cosine, cosine))));
                      select(flt(k, 0), 0, fsub(fmul(eta, a), fmul(fadd(fmul(eta, cosine), fsqrt(k)), b))))"},

    {Op::pack_snorm4x8, R"(t = iand(f2i@32(fround_even(fmul(fmin(fmax(a, -1), 1), 127))), 0xff);
                           ior(ior(t.x, ishl(t.y, 8)), ior(ishl(t.z, 16), ishl(t.w, 24))))"},
    {Op::pack_unorm4x8, R"(t = f2u@32(fround_even(fmul(fsat(a), 255)));
                           ior(ior(t.x, ishl(t.y, 8)), ior(ishl(t.z, 16), ishl(t.w, 24))))"},
    {Op::pack_snorm2x16, R"(t = f2i@32(fround_even(fmul(fmin(fmax(a, -1), 1), 32767)));
                            ior(iand(t.x, 0xffff), ishl(t.y, 16)))"},
    {Op::pack_unorm2x16, "t = f2u@32(fround_even(fmul(fsat(a), 65535))); ior(t.x, ishl(t.y, 16))"},
    {Op::pack_half2x16, "t = u2u@32(bitcast(f2f@16(a))); ior(t.x, ishl(t.y, 16))"},
    {Op::unpack_snorm4x8, "fmin(fmax(fdiv(i2f(ishr(ishl(a, vec(24, 16, 8, 0)), 24)), 127), -1), 1)"},
    {Op::unpack_unorm4x8, "fdiv(u2f(iand(ushr(a, vec(0, 8, 16, 24)), 0xff)), 255)"},
    {Op::unpack_snorm2x16, "fmin(fmax(fdiv(i2f(ishr(ishl(a, vec(16, 0)), 16)), 32767), -1), 1)"},
    {Op::unpack_unorm2x16, "fdiv(u2f(iand(ushr(a, vec(0, 16)), 0xffff)), 65535)"},
    {Op::unpack_half2x16, "f2f(bitcast(u2u@16(ushr(a, vec(0, 16)))))"},

    {Op::broadcast, "shuffle(a, u2u(b))"},
    {Op::shuffle_xor, "shuffle(a, ixor(lane, u2u(b)))"},
    {Op::shuffle_up, "shuffle(a, isub(lane, u2u(b)))"},
    {Op::shuffle_down, "shuffle(a, iadd(lane, u2u(b)))"},
    {Op::quad_broadcast, "select(uge(b, 4), undef, shuffle(a, ior(iand(lane, -4), u2u(b))))"},
    {Op::quad_swap, "shuffle(a, ixor(lane, iadd(u2u(b), 1)))"},
    // Only the bits of the lane's number within a cluster change.
    {Op::rotate, R"(within = isub(select(ieq(c, 0), subgroup_size(), c), 1);
                    shuffle(a, ixor(iand(ixor(iadd(lane, b), lane), within), lane)))"},
    {Op::inverse_ballot, "ine(iand(ballot, own), 0)"},
    {Op::ballot_bit_extract, "i = u2u@32(b); select(uge(i, subgroup_size()), undef, ine(iand(ushr(ballot, i), 1), 0))"},
    {Op::ballot_find_lsb, "t = iand(ballot, lanes); select(ieq(t, 0), undef, u2u(find_lsb(t)))"},
    {Op::ballot_find_msb, "t = iand(ballot, lanes); select(ieq(t, 0), undef, u2u(ufind_msb(t)))"},
    {Op::ballot_bit_count, "u2u(bit_count(iand(ballot, lanes)))"},
    {Op::ballot_inclusive_count, "u2u(bit_count(iand(ballot, up_to)))"},
    {Op::ballot_exclusive_count, "u2u(bit_count(iand(ballot, below)))"},
    // One that ends with a `mask` gives that as a vector.
    {Op::subgroup_eq_mask, "mask = own;"},
    {Op::subgroup_ge_mask, "mask = iand(inot(below), lanes);"},
    {Op::subgroup_gt_mask, "mask = iand(inot(up_to), lanes);"},
    {Op::subgroup_le_mask, "mask = up_to;"},
    {Op::subgroup_lt_mask, "mask = below;"},
};
// clang-format on

std::vector<std::optional<Formula>> parse_definitions(bool is_wide) {
  std::vector<std::optional<Formula>> parsed(op_count);
  for (const Definition& row : definitions) {
    parsed[index_of(row.op)].emplace(fmt::format("lane = subgroup_lane(); {}{}{}{}", widths[is_wide], prelude, row.text,
                                                 row.text.ends_with(';') ? mask_as_vector[is_wide] : ""));
  }
  return parsed;
}

}  // namespace

const Formula* macro_formula(Op op, uint32_t subgroup_size) {
  static const auto narrow = parse_definitions(false);
  if (subgroup_size > 32) {
    static const auto wide = parse_definitions(true);
    return wide[index_of(op)] ? &*wide[index_of(op)] : nullptr;
  }
  const std::optional<Formula>& formula = narrow[index_of(op)];
  return formula ? &*formula : nullptr;
}

}  // namespace lockstep::ir
