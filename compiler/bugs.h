// Planted bugs: miscompiles that `--plant` switches on, to measure the fuzzer. Only the compiler may ask about them.
#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace lockstep {

enum class Bug : uint8_t {
  fneg64_keeps_nan,
  reverse_walk_skips_loop,
  phi_swap,
  structurizer_merges_barrier,
  and_after_shift_64,
  shr_shl_mask_64,
  shift_merge_mask,
  imod_neg_pow2,
  minmax_neg_b2f,
  select_to_minmax,
  sat_compare_nan,
  exact_root_only,
  abs_into_dot,
  bfi_full_width,
  idiv_pow2_negative,
  fold_bitfield_insert,
  fold_msb_of_one,
  fold_borrow_swapped,
  fold_f64_f16_twice,
  copyprop_vec_modifier,
  cse_reduction_swizzle,
  forward_across_atomic,
  merge_stores_over_load,
  last_continue_vs_break,
  undef_poisons_alu,
  dead_cf_if_use,
  return_nested_loop,
  unroll_tied_exits,
  unroll_break_misplaced,
  swap_temp_32_bit,
  coalesce_sibling_order,
  imod64_sign,
  find_lsb64_zero,
  range_mul_underflow,
  range_across_bitcast,
  cmod_int_cmp_to_add,
  cmod_onto_saturated_add,
  cmod_type_mismatch,
  cmod_into_cmp,
  cmod_wrong_flag,
  sat_onto_integer_sel,
  sat_past_negated_use,
  cse_negated_sat_mul,
  csel_drops_saturate,
  copyprop_ud_negate,
  copyprop_abs_into_logic,
  copyprop_stride_offset,
  coalesce_drops_cmod,
  coalesce_nomask_source,
  ra_compressed_overlap,
  spill_wrong_mask,
  mul_imm_16_sign,
  structurizer_false_self_loop,
  live_range_loop_exit,
  uniform_after_loop,
  barrier_duplicated,
  sched_implicit_acc,
  sched_across_endif,
  negate_into_udiv,
  licm_hoists_load,
  adce_outer_loop,
  derivative_sunk,
  demote_halts_helpers,
  coarse_for_fine,
  linear_for_perspective,
  texture_index_uniform,
  cmpxchg_swapped,
  convert_sign_from_type,
  all_equal_by_bits,
  empty_case_falls_through,
  fmod_by_one,
  de_morgan_nan,
  widened_compare_bound,
  range_min_max_nan,
  range_vector_phi,
  promote_despite_indirect,
  shared_block_unread,
  phi_of_equal_moves,
  interference_misses_if,
  trip_count_inverted,
  scratch_member_offset,
  i64_to_float_rounds_up,
  small_mul_high,
  cse_double_negation,
  cmod_signedness,
  sched_shared_atomic,
  unordered_as_ordered,
  case_label_32_bit,
  row_major_stride,
  ushr_by_zero,
  negate_out_of_idiv,
  clamp_to_saturate,
  range_compare_nan,
  exp2_is_whole,
  return_loop_in_if,
  unroll_drops_arm,
  trip_count_32_bit,
  indirect_load_speculated,
  forward_across_alias,
  forward_across_component,
  lane_mask_unbounded,
  ldexp_of_zero,
  udiv_signed_compare,
  mad_drops_saturate,
  cse_copy_masked,
  sel_swap_keeps_predicate,
  smod_as_umod,
  vector_times_matrix_swapped,
  callee_initializer_lost,
  negate_out_of_udiv,
  identity_keeps_denormal,
  range_phi_of_select,
  fold_ibfe_shift,
  fold_unpack_top_word,
  trip_count_unlike_steps,
  default_ignores_later_cases,
  continue_twice_after_switch,
  forward_across_atomic_store,
  shift64_count_unmasked,
  quantize_keeps_denormal,
  byte_shift_unmasked,
  register_index_unscaled,
  copyprop_second_copy_stale,
  csel_inverts_nan,
  sched_write_after_write,
  spill_clobbers_idle_lanes,
  atomic_decrement_32_bit,
  merge_integer_division,
  copysign_of_zero,
  range_shift_unmasked,
  fold_bitcast_sign_bits,
  fold_reduction_first_only,
  trip_count_ignores_swizzle,
  trip_count_first_round,
  forward_across_address,
  component_stride_4,
  index_zero_extended,
  modf_of_infinity,
  ballot_beyond_subgroup,
  half_scan_truncated,
  mul_high64_same_index,
  vote_16_lanes,
  while_predicated_past_continue,
  copyprop_clamped_constant,
  copyprop_modifier_onto_part,
  spill_offset_in_bytes,
  count,
};

enum class BugOrigin : uint8_t { historical, analogue, synthetic };

struct BugInfo {
  Bug bug;
  std::string_view id;    // As on the command line. Its witness is corpus/witnesses/ID.*.
  std::string_view pass;  // The stage that a finding must blame.
  BugOrigin origin;
  std::string_view source;  // Where the real bug was, unless it is synthetic.
  std::string_view summary;
  bool held_out = false;  // The generator was not tuned on it.
};

std::span<const BugInfo> bug_catalogue();
std::optional<Bug> bug_named(std::string_view id);
std::string_view name_of(BugOrigin origin);

class Plants {
 public:
  void add(Bug bug) { bugs_.set(static_cast<size_t>(bug)); }
  bool planted(Bug bug) const { return bugs_.test(static_cast<size_t>(bug)); }

 private:
  std::bitset<static_cast<size_t>(Bug::count)> bugs_;
};

}  // namespace lockstep
