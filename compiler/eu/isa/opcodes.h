// The Gen9 opcodes, declared once. Integer sources are extended by their own type, the result is computed exactly and
// then truncated to the destination, or clamped if it saturates. There is no subtraction: negate a source.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace lockstep::eu {

// How the operands are encoded.
enum class Format : uint8_t { bare, basic, ternary, send, split_send, jip, jip_uip, jump, call, ret, wait, plane };

// The source types that an opcode takes.
enum class Domain : uint8_t { any, integer, real };

// clang-format off
// The last column says what the hardware takes: a conditional modifier (c), saturation (s), source modifiers (m).
//  name    mnemonic code  format sources domain
#define LOCKSTEP_EU_OPCODES(X)                                                                                        \
  X(nop,    "nop",   0x7E, bare,       0, any,     "")                                                                 \
  X(mov,    "mov",   0x01, basic,      1, any,     "csm")                                                              \
  X(smov,   "smov",  0x0A, basic,      1, any,     "")    /* A mov in the channels that the immediate src1 has. */     \
  X(sel,    "sel",   0x02, basic,      2, any,     "csm") /* src0 if the predicate or `src0 condition src1` holds. */  \
  X(not_,   "not",   0x04, basic,      1, integer, "cm")  /* On these four, `negate` is a bitwise NOT. */              \
  X(and_,   "and",   0x05, basic,      2, integer, "cm")                                                               \
  X(or_,    "or",    0x06, basic,      2, integer, "cm")                                                               \
  X(xor_,   "xor",   0x07, basic,      2, integer, "cm")                                                               \
  X(shr,    "shr",   0x08, basic,      2, integer, "csm") /* Counts have 6 bits if dst or src0 has 64, otherwise 5. */ \
  X(shl,    "shl",   0x09, basic,      2, integer, "csm")                                                              \
  X(asr,    "asr",   0x0C, basic,      2, integer, "csm")                                                              \
  X(cmp,    "cmp",   0x10, basic,      2, any,     "cm")  /* Writes the flag, and all ones or zero. */                 \
  X(csel,   "csel",  0x12, ternary,    3, real,    "csm") /* src0 where `src2 condition 0` holds, else src1. */        \
  X(bfrev,  "bfrev", 0x17, basic,      1, integer, "")                                                                 \
  X(bfe,    "bfe",   0x18, ternary,    3, integer, "")    /* Width, offset, value. */                                  \
  X(bfi1,   "bfi1",  0x19, basic,      2, integer, "")    /* Width, offset: a mask. */                                 \
  X(bfi2,   "bfi2",  0x1A, ternary,    3, integer, "")    /* Mask, field, base. */                                     \
  X(jmpi,   "jmpi",  0x20, jump,       0, any,     "")                                                                 \
  X(if_,    "if",    0x22, jip_uip,    0, any,     "")    /* JIP: after the else, or the endif. UIP: the endif. */     \
  X(else_,  "else",  0x24, jip_uip,    0, any,     "")    /* Both: the endif. */                                       \
  X(endif,  "endif", 0x25, jip,        0, any,     "")    /* JIP: the next place where channels could wake. */         \
  X(while_, "while", 0x27, jip,        0, any,     "")    /* JIP: the first instruction of the body. */                \
  X(break_, "break", 0x28, jip_uip,    0, any,     "")    /* JIP: the innermost block's end. UIP: the while. */        \
  X(cont,   "cont",  0x29, jip_uip,    0, any,     "")                                                                 \
  X(halt,   "halt",  0x2A, jip_uip,    0, any,     "")                                                                 \
  X(call,   "call",  0x2C, call,       0, any,     "")    /* Saves the way back in the two dwords at dst. */           \
  X(ret,    "ret",   0x2D, ret,        0, any,     "")    /* src0 is those dwords. */                                  \
  X(goto_,  "goto",  0x2E, jip_uip,    0, any,     "")    /* To UIP: forward the FALSE channels, backward the true. */ \
  X(join,   "join",  0x2F, jip,        0, any,     "")                                                                 \
  X(wait,   "wait",  0x30, wait,       0, any,     "")    /* For the barrier, on n0.0. */                              \
  X(send,   "send",  0x31, send,       1, any,     "")                                                                 \
  X(sendc,  "sendc", 0x32, send,       1, any,     "")    /* Waits for earlier threads on the same pixels. */           \
  X(sends,  "sends", 0x33, split_send, 2, any,     "")                                                                 \
  X(math,   "math",  0x38, basic,      2, any,     "sm")  /* `function` says which, and how many sources. */           \
  X(add,    "add",   0x40, basic,      2, any,     "csm")                                                              \
  X(mul,    "mul",   0x41, basic,      2, any,     "csm")                                                              \
  X(avg,    "avg",   0x42, basic,      2, integer, "csm")                                                              \
  X(frc,    "frc",   0x43, basic,      1, real,    "cm")                                                               \
  X(rndu,   "rndu",  0x44, basic,      1, real,    "csm")                                                              \
  X(rndd,   "rndd",  0x45, basic,      1, real,    "csm")                                                              \
  X(rnde,   "rnde",  0x46, basic,      1, real,    "csm")                                                              \
  X(rndz,   "rndz",  0x47, basic,      1, real,    "csm")                                                              \
  X(mac,    "mac",   0x48, basic,      2, any,     "csm") /* src0 * src1 + the accumulator. */                         \
  X(mach,   "mach",  0x49, basic,      2, integer, "sm")  /* The high half, after `mul acc0 src0 src1:uw`. */          \
  X(lzd,    "lzd",   0x4A, basic,      1, integer, "csm")                                                              \
  X(fbh,    "fbh",   0x4B, basic,      1, integer, "")    /* Counts from the top. */                                   \
  X(fbl,    "fbl",   0x4C, basic,      1, integer, "")                                                                 \
  X(cbit,   "cbit",  0x4D, basic,      1, integer, "")                                                                 \
  X(addc,   "addc",  0x4E, basic,      2, integer, "c")   /* With AccWrEn, the carry or borrow goes to acc0. */        \
  X(subb,   "subb",  0x4F, basic,      2, integer, "cs")                                                               \
  X(pln,    "pln",   0x5A, plane,      2, real,    "")    /* p * u + q * v + r; see `plane_bytes`. */                  \
  X(mad,    "mad",   0x5B, ternary,    3, real,    "csm") /* src0 + src1 * src2, fused. */                             \
  X(madm,   "madm",  0x5D, ternary,    3, real,    "m")   /* The mad that refines math.invm and math.rsqtm. */         \
  X(lrp,    "lrp",   0x5C, ternary,    3, real,    "csm") /* src0 * src1 + (1 - src0) * src2. */
// clang-format on

enum class Opcode : uint8_t {
#define X(name, ...) name,
  LOCKSTEP_EU_OPCODES(X)
#undef X
};

struct OpcodeInfo {
  std::string_view mnemonic;
  uint8_t code;
  Format format;
  uint8_t sources;
  Domain domain;
  bool takes_condition, takes_saturation, takes_source_modifiers;
};

constexpr bool has_letter(std::string_view letters, char letter) { return letters.find(letter) != letters.npos; }

inline constexpr std::array opcode_table{
#define X(name, mnemonic, code, format, sources, domain, takes) \
  OpcodeInfo{mnemonic,                                          \
             code,                                              \
             Format::format,                                    \
             sources,                                           \
             Domain::domain,                                    \
             has_letter(takes, 'c'),                            \
             has_letter(takes, 's'),                            \
             has_letter(takes, 'm')},
    LOCKSTEP_EU_OPCODES(X)
#undef X
};

constexpr const OpcodeInfo& info(Opcode op) { return opcode_table[static_cast<size_t>(op)]; }
constexpr bool is_send(Opcode op) { return op >= Opcode::send && op <= Opcode::sends; }
constexpr bool is_alu(Opcode op) { return info(op).format == Format::basic || info(op).format == Format::ternary; }
constexpr bool has_uip(Opcode op) { return info(op).format == Format::jip_uip; }
// Whether it has a JIP.
constexpr bool is_branch(Opcode op) { return info(op).format >= Format::jip && info(op).format <= Format::call; }
constexpr bool is_logic(Opcode op) { return op >= Opcode::not_ && op <= Opcode::xor_; }
constexpr bool is_shift(Opcode op) { return op >= Opcode::shr && op <= Opcode::asr; }

// The values of these enums are their encodings.
enum class MathFunction : uint8_t {
  none,
  inv,
  log,
  exp,
  sqt,
  rsqt,
  sin,
  cos,
  fdiv = 9,
  pow,
  iqot = 12,
  irem,
  invm,
  rsqtm
};
// These two start the IEEE macros: they give a first estimate, or the final result and set the flag.
constexpr bool starts_macro(MathFunction function) { return function >= MathFunction::invm; }
enum class Condition : uint8_t { none, eq, ne, gt, ge, lt, le, unordered = 9 };
// `normal` is the channel's own flag bit. The `v` forms combine it in f0 and f1, the `h` forms over an aligned group.
enum class Predicate : uint8_t {
  none,
  normal,
  anyv,
  allv,
  any2h,
  all2h,
  any4h,
  all4h,
  any8h,
  all8h,
  any16h,
  all16h,
  any32h,
  all32h,
};
enum class ThreadControl : uint8_t { none, atomic, switch_ };

}  // namespace lockstep::eu
