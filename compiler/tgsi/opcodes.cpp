#include "compiler/tgsi/opcodes.h"

namespace lockstep::tgsi {
namespace {

using enum ir::Op;

// clang-format off
constexpr AluOpcode alu_rows[] = {
    {"ADD", "f:ff", fadd}, {"MUL", "f:ff", fmul}, {"DIV", "f:ff", fdiv}, {"FMA", "f:fff", ffma},
    {"MIN", "f:ff", fmin}, {"MAX", "f:ff", fmax}, {"FLR", "f:f", ffloor}, {"CEIL", "f:f", fceil},
    {"TRUNC", "f:f", ftrunc}, {"ROUND", "f:f", fround_even}, {"FRC", "f:f", ffract}, {"SSG", "f:f", fsign},
    {"LDEXP", "f:fu", fldexp},
    {"RCP", "f:f", frcp, {}, true}, {"RSQ", "f:f", frsq, {}, true}, {"SQRT", "f:f", fsqrt, {}, true},
    {"EX2", "f:f", fexp2, {}, true}, {"LG2", "f:f", flog2, {}, true}, {"POW", "f:ff", fpow, {}, true},
    {"SIN", "f:f", fsin, {}, true}, {"COS", "f:f", fcos, {}, true},
    {"FSEQ", "b:ff", feq}, {"FSNE", "b:ff", fneu}, {"FSLT", "b:ff", flt}, {"FSGE", "b:ff", fge},
    {"DDX", "f:f", ddx_coarse}, {"DDY", "f:f", ddy_coarse},
    {"DDX_FINE", "f:f", ddx_fine}, {"DDY_FINE", "f:f", ddy_fine},

    {"UADD", "u:uu", iadd}, {"UMUL", "u:uu", imul}, {"INEG", "u:u", ineg}, {"IABS", "u:u", iabs},
    {"ISSG", "u:u", isign}, {"IMIN", "u:uu", imin}, {"IMAX", "u:uu", imax}, {"UMIN", "u:uu", umin},
    {"UMAX", "u:uu", umax}, {"UDIV", "u:uu", udiv}, {"UMOD", "u:uu", umod}, {"IDIV", "u:uu", idiv},
    {"MOD", "u:uu", irem}, {"UMUL_HI", "u:uu", umul_high}, {"IMUL_HI", "u:uu", imul_high},
    {"AND", "u:uu", iand}, {"OR", "u:uu", ior}, {"XOR", "u:uu", ixor}, {"NOT", "u:u", inot},
    {"SHL", "u:uu", ishl}, {"ISHR", "u:uu", ishr}, {"USHR", "u:uu", ushr},
    {"UBFE", "u:uuu", ubfe}, {"IBFE", "u:uuu", ibfe}, {"BFI", "u:uuuu", bfi}, {"BREV", "u:u", bit_reverse},
    {"POPC", "u:u", bit_count}, {"LSB", "u:u", find_lsb}, {"UMSB", "u:u", ufind_msb}, {"IMSB", "u:u", ifind_msb},
    {"USEQ", "b:uu", ieq}, {"USNE", "b:uu", ine}, {"ISLT", "b:uu", ilt}, {"ISGE", "b:uu", ige},
    {"USLT", "b:uu", ult}, {"USGE", "b:uu", uge}, {"UCMP", "u:buu", select},
    {"VOTE_ALL", "b:b", vote_all, {}, true}, {"VOTE_ANY", "b:b", vote_any, {}, true},
    {"READ_FIRST", "u:u", broadcast_first},

    {"DADD", "d:dd", fadd}, {"DMUL", "d:dd", fmul}, {"DDIV", "d:dd", fdiv}, {"DFMA", "d:ddd", ffma},
    {"DMIN", "d:dd", fmin}, {"DMAX", "d:dd", fmax}, {"DNEG", "d:d", fneg}, {"DABS", "d:d", fabs},
    {"DFLR", "d:d", ffloor}, {"DCEIL", "d:d", fceil}, {"DTRUNC", "d:d", ftrunc}, {"DROUND", "d:d", fround_even},
    {"DFRAC", "d:d", ffract}, {"DSSG", "d:d", fsign}, {"DLDEXP", "d:du", fldexp},
    {"DRCP", "d:d", frcp}, {"DRSQ", "d:d", frsq}, {"DSQRT", "d:d", fsqrt},
    {"DSEQ", "b:dd", feq}, {"DSNE", "b:dd", fneu}, {"DSLT", "b:dd", flt}, {"DSGE", "b:dd", fge},

    {"U64ADD", "q:qq", iadd}, {"U64MUL", "q:qq", imul}, {"I64NEG", "q:q", ineg}, {"I64ABS", "q:q", iabs},
    {"I64SSG", "q:q", isign}, {"I64MIN", "q:qq", imin}, {"I64MAX", "q:qq", imax}, {"U64MIN", "q:qq", umin},
    {"U64MAX", "q:qq", umax}, {"U64DIV", "q:qq", udiv}, {"U64MOD", "q:qq", umod}, {"I64DIV", "q:qq", idiv},
    {"I64MOD", "q:qq", irem}, {"U64SHL", "q:qu", ishl}, {"I64SHR", "q:qu", ishr}, {"U64SHR", "q:qu", ushr},
    {"U64SEQ", "b:qq", ieq}, {"U64SNE", "b:qq", ine}, {"I64SLT", "b:qq", ilt}, {"I64SGE", "b:qq", ige},
    {"U64SLT", "b:qq", ult}, {"U64SGE", "b:qq", uge},

    {"I2F", "f:u", i2f}, {"U2F", "f:u", u2f}, {"F2I", "u:f", f2i}, {"F2U", "u:f", f2u},
    {"I2D", "d:u", i2f}, {"U2D", "d:u", u2f}, {"D2I", "u:d", f2i}, {"D2U", "u:d", f2u},
    {"F2D", "d:f", f2f}, {"D2F", "f:d", f2f}, {"I2I64", "q:u", i2i}, {"U2I64", "q:u", u2u},
    {"I642F", "f:q", i2f}, {"U642F", "f:q", u2f}, {"F2I64", "q:f", f2i}, {"F2U64", "q:f", f2u},
    {"I642D", "d:q", i2f}, {"U642D", "d:q", u2f}, {"D2I64", "q:d", f2i}, {"D2U64", "q:d", f2u},

    {"MAD", "f:fff", none, "fadd(fmul(a, b), c)"}, {"DMAD", "d:ddd", none, "fadd(fmul(a, b), c)"},
    {"UMAD", "u:uuu", none, "iadd(imul(a, b), c)"},
    {"LRP", "f:fff", none, "fadd(fmul(a, b), fmul(fsub(1, a), c))"},
    {"CMP", "f:fff", none, "select(flt(a, 0), b, c)"},
    {"SEQ", "f:ff", none, "b2f(feq(a, b))"}, {"SNE", "f:ff", none, "b2f(fneu(a, b))"},
    {"SLT", "f:ff", none, "b2f(flt(a, b))"}, {"SGE", "f:ff", none, "b2f(fge(a, b))"},
    {"SGT", "f:ff", none, "b2f(flt(b, a))"}, {"SLE", "f:ff", none, "b2f(fge(b, a))"},
    {"ARL", "u:f", none, "f2i(ffloor(a))"}, {"ARR", "u:f", none, "f2i(fround_even(a))"}, {"UARL", "u:u", mov},
};

constexpr NamedOp system_value_rows[] = {
    {"THREAD_ID", local_id}, {"BLOCK_ID", workgroup_id}, {"GRID_SIZE", num_workgroups},
    {"SUBGROUP_SIZE", subgroup_size}, {"SUBGROUP_INVOCATION", subgroup_lane},
    {"POSITION", frag_coord}, {"FACE", front_facing}, {"SAMPLEID", sample_id}, {"SAMPLEPOS", sample_position},
    {"SAMPLEMASK", sample_mask}, {"HELPER_INVOCATION", is_helper}, {"PRIMID", primitive_id},
};

constexpr NamedOp atomic_rows[] = {
    {"ATOMXCHG", mov}, {"ATOMUADD", iadd}, {"ATOMAND", iand}, {"ATOMOR", ior}, {"ATOMXOR", ixor},
    {"ATOMUMIN", umin}, {"ATOMUMAX", umax}, {"ATOMIMIN", imin}, {"ATOMIMAX", imax}, {"ATOMCAS", none},
};

constexpr std::string_view format_rows[] = {
    "NONE", "R32G32B32A32_FLOAT", "R16G16B16A16_FLOAT", "R32_FLOAT", "R8G8B8A8_UNORM", "R8G8B8A8_SNORM",
    "R32G32_FLOAT", "R16G16_FLOAT", "R11G11B10_FLOAT", "R16_FLOAT", "R16G16B16A16_UNORM", "R10G10B10A2_UNORM",
    "R16G16_UNORM", "R8G8_UNORM", "R16_UNORM", "R8_UNORM", "R16G16B16A16_SNORM", "R16G16_SNORM", "R8G8_SNORM",
    "R16_SNORM", "R8_SNORM", "R32G32B32A32_SINT", "R16G16B16A16_SINT", "R8G8B8A8_SINT", "R32_SINT", "R32G32_SINT",
    "R16G16_SINT", "R8G8_SINT", "R16_SINT", "R8_SINT", "R32G32B32A32_UINT", "R16G16B16A16_UINT", "R8G8B8A8_UINT",
    "R32_UINT", "R10G10B10A2_UINT", "R32G32_UINT", "R16G16_UINT", "R8G8_UINT", "R16_UINT", "R8_UINT",
};
// clang-format on

}  // namespace

std::span<const AluOpcode> alu_opcodes() { return alu_rows; }
std::span<const NamedOp> system_values() { return system_value_rows; }
std::span<const NamedOp> atomics() { return atomic_rows; }
std::span<const std::string_view> image_formats() { return format_rows; }

ir::Type type_of(char letter) {
  switch (letter) {
    case 'f': return ir::f32;
    case 'u': return ir::u32;
    case 'd': return ir::f64;
    case 'q': return ir::u64;
    default: return ir::b1;
  }
}

}  // namespace lockstep::tgsi
