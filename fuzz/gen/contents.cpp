// Beside edge values, an input takes those at which a comparison tips: the constants that it meets in the code, the
// input before it, and their neighbours.
#include "fuzz/gen/contents.h"

#include <algorithm>
#include <numeric>

#include "compiler/ir/floats.h"
#include "fuzz/gen/edges.h"

namespace lockstep::gen {
namespace {

constexpr uint8_t filler_byte = 0xA5;  // Not zero, so that a lost store of zero shows.
constexpr uint32_t nearby_instructions = 24;

std::vector<uint64_t> constants_near(const Context& c, const Fill& fill, Type type) {
  std::vector<uint64_t> found;
  if (fill.load == Value::none) return found;
  const ir::Function& fn = c.module.functions[fill.function];
  const uint32_t end = std::min(index_of(fill.load) + nearby_instructions, fn.instrs.size());
  for (uint32_t i = index_of(fill.load); i < end; ++i) {
    const auto id = static_cast<Value>(i);
    if (!ir::takes_swizzles(fn.op(id)) && !ir::is_macro(fn.op(id)) && fn.op(id) != Op::branch) continue;
    for (ir::Src src : fn.srcs(id)) {
      if (fn.op(src.value) == Op::constant && fn.type(src.value) == type) found.push_back(fn[src.value].imm);
    }
  }
  return found;
}

bool takes_any_bits(const Profile& profile, Type type, const Fill& fill) {
  return type.is_int() || (type.is_float() && fill.kind == Fill::Kind::stored && profile.is_strict());
}

uint64_t kept_to(const Fill& fill, uint64_t integer, unsigned bits) {
  if (integer > fill.max) integer %= fill.max + 1;
  if (fill.above_lowest && integer == sign_bit(bits)) --integer;
  return fill.nonzero && integer == 0 ? 1 : integer;
}

// In every structure.
void draw_leaf(Context& c, const Fill& fill, ir::Leaf leaf, ir::Leaf previous, Bytes& bytes, uint32_t stride) {
  const Type type = leaf.type;
  const unsigned size = type.component_bytes();
  const bool is_free = takes_any_bits(c.profile, type, fill);
  const bool may_repeat = fill.kind == Fill::Kind::stored && previous.type == type;
  const std::vector<uint64_t> constants = is_free ? constants_near(c, fill, type) : std::vector<uint64_t>();
  for (uint8_t* base = bytes.data(); base != bytes.data() + bytes.size(); base += stride) {
    const uint32_t roll = c.bulk.below(100);
    uint64_t bits = 0;
    if (roll < 10 && may_repeat) {
      bits = read_bytes(base + previous.offset, size);
      if (is_free) bits = beside(c.bulk, type, bits);
    } else if (roll >= 82 && !constants.empty()) {
      bits = beside(c.bulk, type, c.bulk.pick(constants));
    } else {
      bits = draw_scalar(c.bulk, c.profile, type, fill);
    }
    if (type.is_int()) bits = kept_to(fill, bits, type.bits);
    write_bytes(base + leaf.offset, size, type.is_float() && is_free ? c.profile.admitted(bits, type.bits) : bits);
  }
}

}  // namespace

uint64_t draw_scalar(Random& random, const Profile& profile, Type type, const Fill& fill) {
  if (type.is_bool()) return random.below(2);
  if (type.is_int()) return input_integer(random, type.bits);
  if (fill.kind == Fill::Kind::domain) return float_within(random, type.bits, fill.domain);
  if (takes_any_bits(profile, type, fill)) return profile.admitted(input_float(random, type.bits), type.bits);
  return small_float(random, type.bits, small_input_max(type.bits), small_input_scale);
}

bool is_allowed(const Profile& profile, Type type, const Fill& fill, uint64_t bits) {
  if (!type.is_float()) return type.is_bool() || kept_to(fill, bits, type.bits) == bits;
  if (takes_any_bits(profile, type, fill)) return profile.admitted(bits, type.bits) == bits;
  return fill.kind != Fill::Kind::domain &&
         is_within(constant_facts(type, bits), small_facts(small_input_max(type.bits), small_input_scale));
}

Bytes contents(Context& c, RecordKind kind, uint32_t count) {
  const Record& record = c.record(kind);
  const uint32_t stride = record.stride();
  Bytes bytes(size_t{stride} * count, filler_byte);
  // The first of these are steered afterwards, and the others hold each input's extremes.
  std::vector<uint32_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  c.bulk.shuffle(rows);
  const uint32_t steered = count * odds::inputs::steered / 100;
  std::vector<ir::Leaf> leaves;
  ir::Leaf previous;
  for (size_t m = 0; m < record.members.size(); ++m) {
    const Fill& fill = record.fills[m];
    if (fill.kind >= Fill::Kind::filler) continue;
    leaves.clear();
    c.module.types.append_leaves(record.members[m].type, record.members[m].offset, leaves);
    for (const ir::Leaf& leaf : leaves) {
      draw_leaf(c, fill, leaf, previous, bytes, stride);
      if (fill.kind == Fill::Kind::stored) previous = leaf;
      if (count == 1) continue;
      uint32_t next = c.bulk.below(count - steered);
      for (const uint64_t extreme : extremes_of(leaf.type)) {
        const size_t base = size_t{rows[steered + next++ % (count - steered)]} * stride;
        if (is_allowed(c.profile, leaf.type, fill, extreme))
          write_bytes(&bytes[base + leaf.offset], leaf.type.component_bytes(), extreme);
      }
    }
  }
  if (kind == RecordKind::input) steer_to_edges(c, bytes, {rows.data(), steered});
  return bytes;
}

}  // namespace lockstep::gen
