#include "compiler/eu/isa/message.h"

#include "support/check.h"

namespace lockstep::eu {

std::string_view name(MessageKind kind) {
  using enum MessageKind;
  switch (kind) {
    case untyped_read: return "untyped read";
    case untyped_write: return "untyped write";
    case atomic: return "atomic";
    case byte_read: return "byte read";
    case byte_write: return "byte write";
    case dword_read: return "dword read";
    case dword_write: return "dword write";
    case a64_untyped_read: return "A64 untyped read";
    case a64_untyped_write: return "A64 untyped write";
    case a64_atomic: return "A64 atomic";
    case a64_scattered_read: return "A64 scattered read";
    case a64_scattered_write: return "A64 scattered write";
    case scratch_read: return "scratch read";
    case scratch_write: return "scratch write";
    case block_read: return "block read";
    case block_write: return "block write";
    case unaligned_block_read: return "unaligned block read";
    case constant_block_read: return "constant block read";
    case constant_unaligned_block_read: return "constant unaligned block read";
    case a64_block_read: return "A64 block read";
    case a64_block_write: return "A64 block write";
    case fence: return "fence";
    case barrier: return "barrier";
    case end_of_thread: return "end of thread";
    case sampler_load: return "sampler ld";
    case sampler_size: return "sampler resinfo";
    case sample: return "sampler sample";
    case sample_bias: return "sampler sample_b";
    case sample_lod: return "sampler sample_l";
    case sample_compare: return "sampler sample_c";
    case sample_bias_compare: return "sampler sample_b_c";
    case sample_lod_compare: return "sampler sample_l_c";
    case sample_grad: return "sampler sample_d";
    case sample_grad_compare: return "sampler sample_d_c";
    case gather: return "sampler gather4";
    case gather_compare: return "sampler gather4_c";
    case typed_read: return "typed read";
    case typed_write: return "typed write";
    case typed_atomic: return "typed atomic";
    case interpolate_at_sample: return "interpolation at a sample";
    case interpolate_at_offset: return "interpolation at an offset";
    case render_target_write: return "render target write";
    case urb_read: return "URB read";
    case urb_write: return "URB write";
    case load: return "load";
    case store: return "store";
    case lsc_atomic: return "LSC atomic";
  }
  LOCKSTEP_UNREACHABLE("a message has no kind");
}

bool has_wide_addresses(MessageKind kind) {
  using enum MessageKind;
  return (kind >= a64_untyped_read && kind <= a64_scattered_write) || kind == a64_block_read || kind == a64_block_write;
}

unsigned operand_count(AtomicOp op) {
  if (op == AtomicOp::compare_exchange || op == AtomicOp::fcompare_exchange) return 2;
  if (op == AtomicOp::load) return 0;
  return op == AtomicOp::increment || op == AtomicOp::decrement || op == AtomicOp::predecrement ? 0 : 1;
}

}  // namespace lockstep::eu
