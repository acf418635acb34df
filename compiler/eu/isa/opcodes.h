// The opcodes, declared once; each generation numbers them in its own folder. Integer sources are extended by their own
// type, the result is computed exactly and then truncated to the destination, or clamped if it saturates. There is no
// subtraction: negate a source.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace lockstep::eu {

// How the operands are encoded.
enum class Format : uint8_t {
  bare,
  basic,
  ternary,
  send,
  split_send,
  jip,
  jip_uip,
  jump,
  call,
  ret,
  wait,
  plane,
  sync
};

// The source types that an opcode takes.
enum class Domain : uint8_t { any, integer, real };

// clang-format off
// The last column says what the hardware takes: a conditional modifier (c), saturation (s), source modifiers (m).
//  name    mnemonic format sources domain
#define LOCKSTEP_EU_OPCODES(X)                                                                                   \
  X(nop,    "nop",   bare,       0, any,     "")                                                                 \
  X(mov,    "mov",   basic,      1, any,     "csm")                                                              \
  X(smov,   "smov",  basic,      1, any,     "")    /* A mov in the channels that the immediate src1 has. */     \
  X(sel,    "sel",   basic,      2, any,     "csm") /* src0 if the predicate or `src0 condition src1` holds. */  \
  X(not_,   "not",   basic,      1, integer, "cm")  /* On these four, `negate` is a bitwise NOT. */              \
  X(and_,   "and",   basic,      2, integer, "cm")                                                               \
  X(or_,    "or",    basic,      2, integer, "cm")                                                               \
  X(xor_,   "xor",   basic,      2, integer, "cm")                                                               \
  X(shr,    "shr",   basic,      2, integer, "csm") /* Counts have 6 bits if dst or src0 has 64, otherwise 5. */ \
  X(shl,    "shl",   basic,      2, integer, "csm")                                                              \
  X(asr,    "asr",   basic,      2, integer, "csm")                                                              \
  X(cmp,    "cmp",   basic,      2, any,     "cm")  /* Writes the flag, and all ones or zero. */                 \
  X(csel,   "csel",  ternary,    3, real,    "csm") /* src0 where `src2 condition 0` holds, else src1. */        \
  X(bfrev,  "bfrev", basic,      1, integer, "")                                                                 \
  X(bfe,    "bfe",   ternary,    3, integer, "")    /* Width, offset, value. */                                  \
  X(bfi1,   "bfi1",  basic,      2, integer, "")    /* Width, offset: a mask. */                                 \
  X(bfi2,   "bfi2",  ternary,    3, integer, "")    /* Mask, field, base. */                                     \
  X(jmpi,   "jmpi",  jump,       0, any,     "")                                                                 \
  X(if_,    "if",    jip_uip,    0, any,     "")    /* JIP: after the else, or the endif. UIP: the endif. */     \
  X(else_,  "else",  jip_uip,    0, any,     "")    /* Both: the endif. */                                       \
  X(endif,  "endif", jip,        0, any,     "")    /* JIP: the next place where channels could wake. */         \
  X(while_, "while", jip,        0, any,     "")    /* JIP: the first instruction of the body. */                \
  X(break_, "break", jip_uip,    0, any,     "")    /* JIP: the innermost block's end. UIP: the while. */        \
  X(cont,   "cont",  jip_uip,    0, any,     "")                                                                 \
  X(halt,   "halt",  jip_uip,    0, any,     "")                                                                 \
  X(call,   "call",  call,       0, any,     "")    /* Saves the way back in the two dwords at dst. */           \
  X(ret,    "ret",   ret,        0, any,     "")    /* src0 is those dwords. */                                  \
  X(goto_,  "goto",  jip_uip,    0, any,     "")    /* To UIP: forward the FALSE channels, backward the true. */ \
  X(join,   "join",  jip,        0, any,     "")                                                                 \
  X(wait,   "wait",  wait,       0, any,     "")    /* For the barrier, on n0.0. */                              \
  X(send,   "send",  send,       1, any,     "")                                                                 \
  X(sendc,  "sendc", send,       1, any,     "")    /* Waits for earlier threads on the same pixels. */           \
  X(sends,  "sends", split_send, 2, any,     "")                                                                 \
  X(math,   "math",  basic,      2, any,     "sm")  /* `function` says which, and how many sources. */           \
  X(add,    "add",   basic,      2, any,     "csm")                                                              \
  X(mul,    "mul",   basic,      2, any,     "csm")                                                              \
  X(avg,    "avg",   basic,      2, integer, "csm")                                                              \
  X(frc,    "frc",   basic,      1, real,    "cm")                                                               \
  X(rndu,   "rndu",  basic,      1, real,    "csm")                                                              \
  X(rndd,   "rndd",  basic,      1, real,    "csm")                                                              \
  X(rnde,   "rnde",  basic,      1, real,    "csm")                                                              \
  X(rndz,   "rndz",  basic,      1, real,    "csm")                                                              \
  X(mac,    "mac",   basic,      2, any,     "csm") /* src0 * src1 + the accumulator. */                         \
  X(mach,   "mach",  basic,      2, integer, "sm")  /* The high half, after `mul acc0 src0 src1:uw`. */          \
  X(lzd,    "lzd",   basic,      1, integer, "csm")                                                              \
  X(fbh,    "fbh",   basic,      1, integer, "")    /* Counts from the top. */                                   \
  X(fbl,    "fbl",   basic,      1, integer, "")                                                                 \
  X(cbit,   "cbit",  basic,      1, integer, "")                                                                 \
  X(addc,   "addc",  basic,      2, integer, "c")   /* With AccWrEn, the carry or borrow goes to acc0. */        \
  X(subb,   "subb",  basic,      2, integer, "cs")                                                               \
  X(pln,    "pln",   plane,      2, real,    "")    /* p * u + q * v + r; see `plane_bytes`. */                  \
  X(mad,    "mad",   ternary,    3, real,    "csm") /* src0 + src1 * src2, fused. */                             \
  X(madm,   "madm",  ternary,    3, real,    "m")   /* The mad that refines math.invm and math.rsqtm. */         \
  X(lrp,    "lrp",   ternary,    3, real,    "csm") /* src0 * src1 + (1 - src0) * src2. */                     \
  X(rol,    "rol",   basic,      2, integer, "c")   /* This one and those after it are not on Gen9. */           \
  X(ror,    "ror",   basic,      2, integer, "c")                                                                \
  X(macl,   "macl",  basic,      2, integer, "sm")  /* The low half of what mach computes. */                    \
  X(add3,   "add3",  ternary,    3, integer, "csm")                                                              \
  X(bfn,    "bfn",   ternary,    3, integer, "c")   /* Bit src0 + 2 * src1 + 4 * src2 of `truth_table`. */       \
  X(dp4a,   "dp4a",  ternary,    3, integer, "cs")  /* src0 + the dot product of the bytes of src1 and src2. */  \
  X(sync,   "sync",  sync,       0, any,     "")    /* See `SyncFunction`. */
// clang-format on

enum class Opcode : uint8_t {
#define X(name, ...) name,
  LOCKSTEP_EU_OPCODES(X)
#undef X
};

struct OpcodeInfo {
  std::string_view mnemonic;
  Format format;
  uint8_t sources;
  Domain domain;
  bool takes_condition, takes_saturation, takes_source_modifiers;
};

constexpr bool has_letter(std::string_view letters, char letter) { return letters.find(letter) != letters.npos; }

inline constexpr std::array opcode_table{
#define X(name, mnemonic, format, sources, domain, takes) \
  OpcodeInfo{mnemonic,                                    \
             Format::format,                              \
             sources,                                     \
             Domain::domain,                              \
             has_letter(takes, 'c'),                      \
             has_letter(takes, 's'),                      \
             has_letter(takes, 'm')},
    LOCKSTEP_EU_OPCODES(X)
#undef X
};

constexpr const OpcodeInfo& info(Opcode op) { return opcode_table[static_cast<size_t>(op)]; }
constexpr bool is_send(Opcode op) { return op >= Opcode::send && op <= Opcode::sends; }
constexpr bool is_alu(Opcode op) { return info(op).format == Format::basic || info(op).format == Format::ternary; }
constexpr bool has_uip(Opcode op) { return info(op).format == Format::jip_uip; }
// A branch is an instruction with a JIP, so `ret` is not one.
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
  any,  // These two are from Xe2, and have other codes. Their group is the instruction's channels.
  all,
};
// allrd and allwr wait for the tokens in the immediate src0, or for all if it is null. bar waits for the barrier.
enum class SyncFunction : uint8_t { nop, allrd = 2, allwr, bar = 14 };
enum class ThreadControl : uint8_t { none, atomic, switch_ };

}  // namespace lockstep::eu
