// Every operation of the IR, declared once.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

// clang-format off

// ALU operations work on each component alone, and their sources take swizzles and modifiers.
//
// The signature is the result's type, a colon, and each source's type:
//   i  integer    f  float    l  integer or boolean    x  any type     (the same type wherever a letter recurs)
//   I  F  an integer or float of its own width          b  boolean    w  32-bit integer    q  64-bit integer
//
// The last column is the meaning, in the terms of semantics.h: a, b, c and d are the sources (unsigned, or float if
// the signature says so), sa and sb their signed readings, ra the first one's raw bits, N its width and D the
// result's. The result is cut or rounded to D bits.
//
// `Flag::partial` marks an instruction whose source language leaves it undefined outside the domain noted here.
// Without the flag the column holds for all operands, except that a division by zero gives an undefined value.
#define LOCKSTEP_ALU_OPS(X)                                                                                           \
  X(mov,          "x:x",    none,        a)                                                                           \
  X(select,       "x:bxx",  none,        a ? b : c)                                                                   \
  X(iadd,         "i:ii",   associative, a + b)                                                                       \
  X(isub,         "i:ii",   none,        a - b)                                                                       \
  X(imul,         "i:ii",   associative, a * b)                                                                       \
  X(ineg,         "i:i",    none,        0 - a)                                                                       \
  X(iabs,         "i:i",    none,        sa < 0 ? 0 - a : a)                                                          \
  X(isign,        "i:i",    none,        (sa > 0) - (sa < 0))                                                         \
  X(imin,         "i:ii",   associative, sa < sb ? a : b)                                                             \
  X(imax,         "i:ii",   associative, sa < sb ? b : a)                                                             \
  X(umin,         "i:ii",   associative, a < b ? a : b)                                                               \
  X(umax,         "i:ii",   associative, a < b ? b : a)                                                               \
  /* Partial: undefined behaviour for a divisor of 0, and for the most negative number by -1. */                      \
  X(udiv,         "i:ii",   none,        b ? a / b : 0)                                                               \
  X(umod,         "i:ii",   none,        b ? a % b : 0)                                                               \
  X(idiv,         "i:ii",   none,        signed_quotient(sa, sb))                                                     \
  X(irem,         "i:ii",   none,        signed_remainder(sa, sb))  /* The dividend's sign. */                        \
  X(imod,         "i:ii",   none,        signed_modulo(sa, sb))     /* The divisor's sign. */                         \
  X(umul_high,    "i:ii",   commutative, unsigned_high_product(a, b, N))                                              \
  X(imul_high,    "i:ii",   commutative, signed_high_product(sa, sb, N))                                              \
  X(uadd_carry,   "i:ii",   commutative, ((a + b) & low_mask(N)) < a)                                                 \
  X(usub_borrow,  "i:ii",   none,        a < b)                                                                       \
  X(iand,         "l:ll",   associative, a & b)                                                                       \
  X(ior,          "l:ll",   associative, a | b)                                                                       \
  X(ixor,         "l:ll",   associative, a ^ b)                                                                       \
  X(inot,         "l:l",    none,        ~a)                                                                          \
  /* Partial: poison for a count of N or more. */                                                                     \
  X(ishl,         "i:iw",   none,        a << (b & (N - 1)))                                                          \
  X(ishr,         "i:iw",   none,        sa >> (b & (N - 1)))                                                         \
  X(ushr,         "i:iw",   none,        a >> (b & (N - 1)))                                                          \
  /* The last two sources are offset and count. Poison, flagged or not, if their sum exceeds N. */                    \
  X(ubfe,         "i:iww",  none,        extract_field(a, b, c, N))                                                   \
  X(ibfe,         "i:iww",  none,        extract_signed_field(a, b, c, N))                                            \
  X(bfi,          "i:iiww", none,        insert_field(a, b, c, d, N))  /* Puts b into a. */                           \
  X(bit_reverse,  "i:i",    none,        reverse_bits(a, N))                                                          \
  X(bit_count,    "w:i",    none,        std::popcount(a))                                                            \
  X(find_lsb,     "w:i",    none,        a ? std::countr_zero(a) : -1)                                                \
  X(ufind_msb,    "w:i",    none,        highest_bit(a))                                                              \
  X(ifind_msb,    "w:i",    none,        highest_bit(static_cast<uint64_t>(sa < 0 ? ~sa : sa)))                       \
  X(ieq,          "b:ll",   commutative, a == b)                                                                      \
  X(ine,          "b:ll",   commutative, a != b)                                                                      \
  X(ilt,          "b:ii",   none,        sa < sb)                                                                     \
  X(ige,          "b:ii",   none,        sa >= sb)                                                                    \
  X(ult,          "b:ii",   none,        a < b)                                                                       \
  X(uge,          "b:ii",   none,        a >= b)                                                                      \
  X(pack64,       "q:ww",   none,        uint64_t{a} | uint64_t{b} << 32)                                             \
  X(unpack64_lo,  "w:q",    none,        a)                                                                           \
  X(unpack64_hi,  "w:q",    none,        uint64_t{a} >> 32)                                                           \
  /* These two change the sign bit and nothing else, of a NaN too, whatever the flags and float controls. */          \
  X(fneg,         "f:f",    none,        Raw{ra ^ sign_bit(N)})                                                       \
  X(fabs,         "f:f",    none,        Raw{ra & ~sign_bit(N)})                                                      \
  /* Correctly rounded. A NaN that an operation computes may be any NaN. */                                           \
  X(fadd,         "f:ff",   commutative, a + b)                                                                       \
  X(fsub,         "f:ff",   none,        a - b)                                                                       \
  X(fmul,         "f:ff",   commutative, a * b)                                                                       \
  X(ffma,         "f:fff",  commutative, fused_multiply_add(a, b, c, N))  /* Only the first two commute. */           \
  X(ffloor,       "f:f",    none,        std::floor(a))                                                               \
  X(fceil,        "f:f",    none,        std::ceil(a))                                                                \
  X(ftrunc,       "f:f",    none,        std::trunc(a))                                                               \
  X(fround_even,  "f:f",    none,        round_to_even(a))                                                            \
  X(ffract,       "f:f",    none,        a - std::floor(a))  /* For a tiny negative a, 1 or the float below it. */    \
  X(fsat,         "f:f",    none,        a > 0 ? (a < 1 ? a : 1) : 0)  /* NaN gives 0; -0 gives either zero. */       \
  X(fsign,        "f:f",    none,        a > 0 ? 1 : a < 0 ? -1 : 0)   /* Either zero; undefined for a NaN. */        \
  /* One NaN gives the other operand, or if partial either operand. Opposite zeros give either. */                    \
  X(fmin,         "f:ff",   commutative, a != a || b < a ? b : a)                                                     \
  X(fmax,         "f:ff",   commutative, a != a || b > a ? b : a)                                                     \
  /* Partial: undefined on overflow or for an exponent above the format's, and may give 0 for one below it. */        \
  X(fldexp,       "f:fw",   none,        scale_by_power_of_two(a, sb))                                                \
  /* Undefined for infinities and NaNs. */                                                                            \
  X(frexp_sig,    "f:f",    none,        significand_of(a))                                                           \
  X(frexp_exp,    "w:f",    none,        exponent_of(a))                                                              \
  X(fquantize16,  "f:f",    none,        quantize_to_half(a))  /* Either neighbour; below the normals, a zero. */     \
  /* Approximate: any result within the bound that Vulkan sets for the operation is right. */                         \
  X(fdiv,         "f:ff",   none,        a / b)                                                                       \
  X(frcp,         "f:f",    none,        1 / a)                                                                       \
  X(fsqrt,        "f:f",    none,        std::sqrt(a))                                                                \
  X(frsq,         "f:f",    none,        1 / std::sqrt(double{a}))                                                    \
  X(fmod,         "f:ff",   none,        a - b * std::floor(a / b))                                                   \
  X(frem,         "f:ff",   none,        a - b * std::trunc(a / b))                                                   \
  X(fexp2,        "f:f",    none,        std::exp2(double{a}))                                                        \
  X(flog2,        "f:f",    none,        std::log2(double{a}))                                                        \
  X(fexp,         "f:f",    none,        std::exp(double{a}))                                                         \
  X(flog,         "f:f",    none,        std::log(double{a}))                                                         \
  X(fpow,         "f:ff",   none,        std::pow(double{a}, double{b}))                                              \
  X(fsin,         "f:f",    none,        std::sin(double{a}))                                                         \
  X(fcos,         "f:f",    none,        std::cos(double{a}))                                                         \
  X(fatan,        "f:f",    none,        std::atan(double{a}))                                                        \
  X(fatan2,       "f:ff",   none,        std::atan2(double{a}, double{b}))                                            \
  /* With a NaN, only fneu is true. */                                                                                \
  X(feq,          "b:ff",   commutative, a == b)                                                                      \
  X(fneu,         "b:ff",   commutative, a != b)                                                                      \
  X(flt,          "b:ff",   none,        a < b)                                                                       \
  X(fge,          "b:ff",   none,        a >= b)                                                                      \
  X(fisnan,       "b:f",    none,        a != a)                                                                      \
  X(fisinf,       "b:f",    none,        std::isinf(a))                                                               \
  X(b2i,          "I:b",    none,        a)                                                                           \
  X(b2f,          "F:b",    none,        a)                                                                           \
  X(i2i,          "I:i",    none,        sa)                                                                          \
  X(u2u,          "I:i",    none,        a)                                                                           \
  /* These three take a `Rounding` in `mode`, which overrides the float controls. */                                  \
  X(i2f,          "F:i",    none,        sa)                                                                          \
  X(u2f,          "F:i",    none,        a)                                                                           \
  X(f2f,          "F:f",    none,        a)                                                                           \
  /* Toward zero, clamped to the result's range, NaN giving 0. Partial: undefined behaviour where that clamps. */     \
  X(f2i,          "I:f",    none,        truncate_to_signed(a, D))                                                    \
  X(f2u,          "I:f",    none,        truncate_to_unsigned(a, D))

// Macro operations mean what `expand_macro` (macros.h) makes of them. They keep a shader's own vocabulary through the
// IR, so that SPIR-V comes out as it went in. Operands are those of the SPIR-V instruction of the same name, except
// that a scalar is never implicitly spread over a vector. Columns: name, sources, traits.
#define LOCKSTEP_MACRO_OPS(X)                                                                                         \
  /* Sources take swizzles and modifiers; `mode` is the number of components read. */                                 \
  X(fdot, 2, swizzles) X(all, 1, swizzles) X(any, 1, swizzles)                                                        \
  X(extract_dynamic, 2, pure) X(insert_dynamic, 3, pure)  /* vector, index; vector, value, index */                   \
  X(iclamp, 3, pure) X(uclamp, 3, pure) X(fclamp, 3, pure)  /* fclamp is FClamp if partial, else NClamp. */           \
  X(fround, 1, pure) X(fradians, 1, pure) X(fdegrees, 1, pure)                                                        \
  X(ftan, 1, pure) X(fasin, 1, pure) X(facos, 1, pure)                                                                \
  X(fsinh, 1, pure) X(fcosh, 1, pure) X(ftanh, 1, pure) X(fasinh, 1, pure) X(facosh, 1, pure) X(fatanh, 1, pure)      \
  X(fmix, 3, pure) X(fstep, 2, pure) X(fsmoothstep, 3, pure)                                                          \
  X(fmodf_fraction, 1, pure)  /* The whole part is ftrunc. */                                                         \
  X(flength, 1, pure) X(fdistance, 2, pure) X(fcross, 2, pure) X(fnormalize, 1, pure)                                 \
  X(ffaceforward, 3, pure) X(freflect, 2, pure) X(frefract, 3, pure)                                                  \
  X(pack_snorm4x8, 1, pure) X(pack_unorm4x8, 1, pure) X(pack_snorm2x16, 1, pure) X(pack_unorm2x16, 1, pure)           \
  X(unpack_snorm4x8, 1, pure) X(unpack_unorm4x8, 1, pure) X(unpack_snorm2x16, 1, pure) X(unpack_unorm2x16, 1, pure)   \
  X(pack_half2x16, 1, pure) X(unpack_half2x16, 1, pure)                                                               \
  X(matrix_times_scalar, 2, pure) X(matrix_times_vector, 2, pure) X(vector_times_matrix, 2, pure)                     \
  X(matrix_times_matrix, 2, pure) X(outer_product, 2, pure) X(transpose, 1, pure)                                     \
  X(determinant, 1, pure) X(matrix_inverse, 1, pure)                                                                  \
  X(broadcast, 2, convergent) X(shuffle_xor, 2, convergent)                                                           \
  X(shuffle_up, 2, convergent) X(shuffle_down, 2, convergent)                                                         \
  X(quad_broadcast, 2, convergent) X(quad_swap, 2, convergent) X(vote_equal, 1, convergent)                           \
  X(inverse_ballot, 1, pure) X(ballot_bit_extract, 2, pure) X(ballot_find_lsb, 1, pure) X(ballot_find_msb, 1, pure)   \
  X(ballot_bit_count, 1, pure) X(ballot_inclusive_count, 1, pure) X(ballot_exclusive_count, 1, pure)                  \
  X(subgroup_eq_mask, 0, pure) X(subgroup_ge_mask, 0, pure) X(subgroup_gt_mask, 0, pure)                              \
  X(subgroup_le_mask, 0, pure) X(subgroup_lt_mask, 0, pure)                                                           \
  X(rotate, 3, convergent)  /* value, 32-bit distance, and the cluster size or 0 as a 32-bit constant. */             \
  X(quad_all, 1, convergent) X(quad_any, 1, convergent)                                                               \
  /* Of two vectors, or of the bytes of two 32-bit scalars; signed, unsigned, and signed by unsigned. The last three */ \
  /* add the third source with saturation, and are undefined if the dot product itself overflows. */                  \
  X(sdot, 2, pure) X(udot, 2, pure) X(sudot, 2, pure) X(sdot_sat, 3, pure) X(udot_sat, 3, pure) X(sudot_sat, 3, pure)

// Everything else. Columns: name, sources (-1: it varies), traits. Comments give the sources, then other fields.
#define LOCKSTEP_OTHER_OPS(X)                                                                                         \
  /* These three belong to no block and can be used anywhere in their function. */                                    \
  X(constant, 0, pure)         /* imm: the bits of a scalar, or 0 for a null pointer. */                              \
  X(undef, 0, pure)            /* Of any type. */                                                                     \
  X(param, 0, pure)            /* imm: its position. */                                                               \
  X(phi, -1, pinned)           /* One source for each predecessor, which `Src::pred` names. */                        \
  X(vec, -1, swizzles)         /* One scalar source for each component. */                                            \
  X(bitcast, 1, pure)          /* Integers and floats of equal total size; component 0 holds the lowest bits. */      \
  X(construct, -1, pure)       /* An aggregate from its elements. */                                                  \
  X(extract, 1, pure)          /* aggregate; imm: the element. */                                                     \
  X(insert, 2, pure)           /* aggregate, new element; imm: the element. */                                        \
  X(call, -1, call)            /* The arguments; imm: the FunctionId. There is no recursion. */                       \
  X(deref_var, -1, pure)       /* For an array of descriptors, the index; imm: the Variable. */                       \
  X(deref_struct, 1, pure)     /* pointer; imm: the member. */                                                        \
  X(deref_array, 2, pure)      /* pointer to array, matrix or vector, signed index. If partial, out of range is */    \
                               /* undefined behaviour at once; otherwise only an access outside memory is. */         \
  X(deref_wildcard, 1, pure)   /* pointer to array: every element. Only a `copy` may use the chain. */                \
  X(deref_offset, 2, pure)     /* pointer, signed index; imm: the stride in bytes. Pointer arithmetic. */             \
  X(deref_cast, 1, pure)       /* A pointer or a 64-bit integer, as a pointer of another type. */                     \
  X(pointer_to_int, 1, pure)   /* The 64-bit address. Outside global memory only differences are meaningful. */       \
  X(array_length, 1, pure)     /* Pointer to a run-time array in a bound buffer. */                                   \
  X(load, 1, reads)            /* pointer. Gives the `value_type` of what it points to, aggregates included. */       \
  X(store, 2, writes)          /* pointer, value */                                                                   \
  X(copy, 2, updates)          /* to, from: the same shape, with wildcards pairing up in order. */                    \
  X(atomic, 2, updates)        /* pointer, operand; combine (mov exchanges). Gives the old value. */                  \
  X(atomic_cmpxchg, 3, updates) /* pointer, expected, new */                                                          \
  /* The same after I/O lowering, on scalars and vectors other than booleans. The first source is a 32-bit byte */    \
  /* offset, or a 64-bit address in global memory; space; imm: for a bound buffer, which of Module::resources. */     \
  X(load_at, 1, reads) X(store_at, 2, writes) X(atomic_at, 2, updates) X(atomic_cmpxchg_at, 3, updates)               \
  X(resource_address, 0, pure) /* imm: the resource. Its 64-bit address, or 0 if nothing is bound. */                 \
  X(resource_size, 0, pure)    /* imm: the resource. In bytes. */                                                     \
  X(constants_address, 0, pure) /* The 64-bit address of Module::constants. */                                        \
  X(load_reg, -1, reads)       /* For an array, the 32-bit index; imm: the Reg. */                                    \
  X(store_reg, -1, writes)     /* value, and for an array the index; imm: the Reg; write_mask. The value has one */   \
                               /* component for each bit set in the mask. */                                          \
  X(barrier, 0, sync)          /* All of the workgroup meets here; mode: the MemoryKinds that it orders. */           \
  X(subgroup_barrier, 0, sync) /* mode: the same. */                                                                  \
  X(memory_barrier, 0, sync)   /* mode: the MemoryKinds that the next barrier orders too. */                          \
  /* System values: 32-bit integers, the first four with three components. Lanes fill subgroups by local_index. */    \
  X(workgroup_id, 0, pure) X(num_workgroups, 0, pure) X(local_id, 0, pure) X(global_id, 0, pure)                      \
  X(local_index, 0, pure) X(subgroup_id, 0, pure) X(subgroup_lane, 0, pure)                                           \
  X(subgroup_size, 0, pure) X(num_subgroups, 0, pure)                                                                 \
  /* Among the active lanes of a subgroup. Lanes that parted meet again after the node where they parted. */          \
  X(elect, 0, convergent) X(vote_all, 1, convergent) X(vote_any, 1, convergent)                                       \
  X(ballot, 1, convergent)     /* Four 32-bit integers. */                                                            \
  X(broadcast_first, 1, convergent)                                                                                   \
  X(shuffle, 2, convergent)    /* value, 32-bit lane. Undefined for a lane that is inactive or out of range. */       \
  X(reduce, 1, convergent)     /* combine; imm: the cluster size, or 0 for the whole subgroup. */                     \
  X(inclusive_scan, 1, convergent) X(exclusive_scan, 1, convergent)  /* combine */                                    \
  /* System values of a vertex, and of a fragment: f32x4, a boolean, u32, f32x2, u32. A pixel has one sample. */      \
  X(vertex_index, 0, pure) X(instance_index, 0, pure) X(base_vertex, 0, pure) X(base_instance, 0, pure)               \
  X(frag_coord, 0, pure) X(front_facing, 0, pure) X(sample_id, 0, pure) X(sample_position, 0, pure)                   \
  X(sample_mask, 0, pure)                                                                                             \
  X(primitive_id, 0, pure)     /* u32: the number of the fragment's triangle or point within its instance. */         \
  X(is_helper, 0, reads)       /* A helper runs only for derivatives. Its writes to buffers and images vanish. */     \
  X(discard, 0, writes)        /* The invocation ends, and has no outputs. */                                         \
  X(demote, 0, writes)         /* It becomes a helper. */                                                             \
  /* A pointer to an input or to a constant part of one; then the sample, or the offset from the centre. */           \
  X(interpolate_at_centroid, 1, pure) X(interpolate_at_sample, 2, pure) X(interpolate_at_offset, 2, pure)             \
  /* The same after lowering, without the pointer. imm: the first slot; mode: the Interpolation. */                   \
  X(load_input, 0, pure) X(input_at_sample, 1, pure) X(input_at_offset, 1, pure)                                      \
  X(store_output, 1, writes)   /* imm: the first slot. */                                                             \
  /* Differences within a 2x2 quad, and undefined unless all four are active. A coarse one takes the top row or */    \
  /* the left column. */                                                                                              \
  X(ddx_fine, 1, convergent) X(ddy_fine, 1, convergent) X(ddx_coarse, 1, convergent) X(ddy_coarse, 1, convergent)     \
  /* `ImageOperands` (graphics.h) names the sources of these. imm: `TexelOffsets`. They give four components, but */  \
  /* a comparison one. The first two take the derivatives of their coordinates. */                                    \
  X(sample, -1, convergent) X(sample_bias, -1, convergent) X(sample_lod, -1, pure) X(sample_grad, -1, pure)           \
  X(gather, -1, pure)          /* mode: the component. */                                                             \
  X(fetch, -1, pure)           /* Undefined outside the image, like `image_load`. */                                  \
  X(image_size, -1, pure) X(image_levels, 1, pure)                                                                    \
  X(attachment_load, 1, pure)  /* The texel of an input attachment at the fragment's own pixel. */                    \
  X(image_load, 2, reads) X(image_store, 3, writes)                                                                   \
  X(image_atomic, -1, updates) /* combine; or with two operands, compare and exchange. */                             \
  /* A `branch` ends the block before an if: condition. Before a switch: selector, then a constant for each case */   \
  /* with its `Src::target`; imm: the default Arm, or none to skip the switch. */                                     \
  X(branch, -1, terminator)                                                                                           \
  X(jump_break, 0, terminator)    /* To the block after the innermost loop. */                                        \
  X(jump_continue, 0, terminator) /* To the innermost loop's continue arm, from its body. */                          \
  X(jump_leave, 0, terminator)    /* To the block after the innermost switch or region; never out of a loop. */       \
  X(jump_goto, 0, terminator)     /* imm: an Arm of the innermost region; never out of a loop or a switch. */         \
  X(jump_return, -1, terminator)  /* The result, if the function has one. */                                          \
  X(unreachable, 0, terminator)   /* Undefined behaviour. */

// clang-format on

namespace lockstep::ir {

#define LOCKSTEP_ENUMERATOR(name, ...) name,
enum class Op : uint16_t {
  none,
  LOCKSTEP_ALU_OPS(LOCKSTEP_ENUMERATOR) LOCKSTEP_MACRO_OPS(LOCKSTEP_ENUMERATOR) LOCKSTEP_OTHER_OPS(LOCKSTEP_ENUMERATOR)
      count
};
#undef LOCKSTEP_ENUMERATOR

inline constexpr unsigned op_count = static_cast<unsigned>(Op::count);

enum class Family : uint8_t { alu, macro, other };
enum class Algebra : uint8_t { none, commutative, associative /* and commutative */ };

enum class Traits : uint8_t {
  pure,        // The result depends on the sources and the invocation alone.
  swizzles,    // Pure, and the sources take swizzles and modifiers.
  pinned,      // No effect, but the position gives the meaning.
  convergent,  // No effect, but the result depends on which lanes execute it together.
  reads,
  writes,
  updates,  // Reads and writes.
  sync,
  call,
  terminator,
};

struct OpInfo {
  std::string_view name;
  std::string_view signature;  // Of an ALU operation.
  int sources = 0;
  Family family = Family::other;
  Traits traits = Traits::pinned;
  Algebra algebra = Algebra::none;
};

extern const std::array<OpInfo, op_count> op_table;

inline const OpInfo& info(Op op) { return op_table[static_cast<unsigned>(op)]; }
inline std::string_view name_of(Op op) { return info(op).name; }
std::optional<Op> op_named(std::string_view name);

inline bool is_alu(Op op) { return info(op).family == Family::alu; }
inline bool is_macro(Op op) { return info(op).family == Family::macro; }
inline bool is_commutative(Op op) { return info(op).algebra != Algebra::none; }
inline bool takes_swizzles(Op op) { return info(op).traits == Traits::swizzles; }
inline bool is_pure(Op op) { return info(op).traits <= Traits::swizzles; }
inline bool is_convergent(Op op) { return info(op).traits == Traits::convergent; }
inline bool is_terminator(Op op) { return info(op).traits == Traits::terminator; }
inline bool is_jump(Op op) { return is_terminator(op) && op != Op::branch; }
inline bool is_subgroup_operation(Op op) { return is_convergent(op) && op < Op::vertex_index; }
// Whether it must stay even if nothing uses its result.
inline bool has_effect(Op op) { return info(op).traits >= Traits::writes; }
constexpr bool is_blockless(Op op) { return op >= Op::constant && op <= Op::param; }
constexpr bool is_deref(Op op) { return op >= Op::deref_var && op <= Op::deref_cast; }
constexpr bool is_system_value(Op op) { return op >= Op::workgroup_id && op <= Op::num_subgroups; }
constexpr bool is_graphics(Op op) { return op >= Op::vertex_index && op <= Op::image_atomic; }
constexpr bool is_vertex_value(Op op) { return op >= Op::vertex_index && op <= Op::base_instance; }
constexpr bool is_derivative(Op op) { return op >= Op::ddx_fine && op <= Op::ddy_coarse; }
constexpr bool is_image_access(Op op) { return op >= Op::sample && op <= Op::image_atomic; }
constexpr bool is_approximate(Op op) { return op >= Op::fdiv && op <= Op::fatan2; }
constexpr bool is_integer_dot(Op op) { return op >= Op::sdot && op <= Op::sudot_sat; }
constexpr bool is_integer_division(Op op) { return op >= Op::udiv && op <= Op::imod; }

}  // namespace lockstep::ir
