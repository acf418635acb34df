// Replaces variables and pointers with offsets and addresses, and splits each access into the sizes that the back end
// has messages for. Waits until there is one function, with no copy and no aggregate value. Leaves control flow intact.
#include <algorithm>

#include "compiler/ir/query.h"
#include "compiler/passes/structure.h"
#include "compiler/passes/variables/addresses.h"
#include "compiler/passes/variables/locals.h"

namespace lockstep::passes {

using namespace ir;

namespace {

// A run of components that one message moves.
struct Chunk {
  unsigned first, count;
  uint32_t offset;
};

class IoLowering {
 public:
  IoLowering(Module& module, const Plants& plants)
      : module_(module),
        fn_(module.main()),
        builder_(module, fn_),
        addresses_(builder_, plants),
        escapes_(fn_.instrs.size()) {}

  void run(const analysis::Cfg& cfg) {
    std::vector<Value> old;
    for (Value id : instrs(fn_)) {
      for (unsigned i = 0; i < fn_[id].num_srcs; ++i) escapes_[fn_.operand(id, i)] |= !follows_pointer(fn_, id, i);
      if (!uses_derefs(id)) continue;
      old.push_back(id);
      if (!cfg.reachable(fn_[id].block) && !fn_.type(id).is_none()) replacements_.add(id, fn_.undef(fn_.type(id)));
    }
    for (Block block : cfg.order()) {
      for (Value id : instrs_safe(fn_, block)) {
        if (uses_derefs(id)) lower(id);
      }
    }
    for (Value id : old) remove(fn_, id);
    replacements_.apply(fn_);
    retype_pointers();
    module_.variables = {};
  }

 private:
  bool uses_derefs(Value id) const { return fn_.op(id) >= Op::deref_var && fn_.op(id) <= Op::atomic_cmpxchg; }
  Type pointee(Value id) const { return module_.types.pointee(fn_.type(fn_.operand(id, 0))); }

  void lower(Value id) {
    builder_.replace_at(id);
    builder_.flags = 0;
    if (is_deref(fn_.op(id))) {
      addresses_.compute(id);
      if (escapes_[id]) replacements_.add(id, addresses_.bits(addresses_.of(id)));
      return;
    }
    const Value pointer = fn_.operand(id, 0);
    switch (fn_.op(id)) {
      case Op::pointer_to_int: return replacements_.add(id, pointer);
      case Op::array_length: return replacements_.add(id, array_length(pointer, pointee(id)));
      case Op::load: return replacements_.add(id, load(id, addresses_.of(pointer)));
      case Op::store: return store(id, addresses_.of(pointer));
      default: return replacements_.add(id, atomic(id, addresses_.of(pointer)));
    }
  }

  Value array_length(Value pointer, Type array) {
    if (module_.types.length(array) != 0) return builder_.word(module_.types.length(array));
    return builder_.alu_imm(Op::udiv, addresses_.bytes_to_end(pointer), module_.types.stride(array));
  }

  static Type in_memory(Type type) { return type.is_pointer() ? u64 : type.is_bool() ? type.of(u32) : type; }

  // As in a packed structure.
  static bool is_misaligned(const Address& address, Type type, uint32_t stride) {
    return (static_cast<uint64_t>(address.offset) | address.strides | stride) % std::min(4U, type.component_bytes()) !=
           0;
  }

  static std::vector<Chunk> chunks(Type type, uint32_t stride, bool by_bytes) {
    const unsigned size = type.component_bytes(), most = by_bytes || stride != size || size < 4 ? 1 : 16 / size;
    std::vector<Chunk> all;
    for (unsigned i = 0; i < type.components; i += most)
      all.push_back({i, std::min(most, type.components - i), i * stride});
    return all;
  }

  Instr access(Op op, Type type, Value original, const Address& address) const {
    return {.op = op,
            .flags = fn_[original].flags,
            .type = type,
            .combine = fn_[original].combine,
            .space = address.space,
            .imm = address.resource};
  }

  Value load_at(Value id, Type type, const Address& address, uint32_t offset) {
    return builder_.emit(access(Op::load_at, type, id, address), {addresses_.operand(address, offset)});
  }

  void store_at(Value id, Value value, const Address& address, uint32_t offset) {
    builder_.emit(access(Op::store_at, no_type, id, address), {addresses_.operand(address, offset), value});
  }

  Value load_bytes(Value id, Type scalar, const Address& address, uint32_t offset) {
    std::vector<Value> bytes;
    for (unsigned i = 0; i < scalar.component_bytes(); ++i) bytes.push_back(load_at(id, u8, address, offset + i));
    return builder_.bitcast(scalar, builder_.vec(bytes));
  }

  void store_bytes(Value id, Value scalar, const Address& address, uint32_t offset) {
    const unsigned size = fn_.type(scalar).component_bytes();
    const Value bytes = builder_.bitcast(u8.vector(size), scalar);
    for (unsigned i = 0; i < size; ++i) store_at(id, builder_.component(bytes, i), address, offset + i);
  }

  // Only the messages that take an address have 64-bit atomics.
  Address for_atomic(const Address& address, Type type) {
    return type.bits == 64 && address.space == Space::storage ? addresses_.as_global(address) : address;
  }

  Value load(Value id, Address address) {
    const Type type = in_memory(fn_.type(id));
    if (fn_[id].has(Flag::atomic)) address = for_atomic(address, type);
    const uint32_t stride = module_.types.stride(pointee(id));
    const bool by_bytes = is_misaligned(address, type, stride);
    std::vector<Src> components;
    for (const Chunk& chunk : chunks(type, stride, by_bytes)) {
      const Src part = by_bytes ? load_bytes(id, type.scalar(), address, chunk.offset)
                                : load_at(id, type.vector(chunk.count), address, chunk.offset);
      for (unsigned i = 0; i < chunk.count; ++i) components.push_back(part.channel(i));
    }
    const Value value = fn_.type(components[0].value) == type ? components[0].value : builder_.vec(components);
    return fn_.type(id).is_bool() ? builder_.alu_imm(Op::ine, value, 0) : value;
  }

  void store(Value id, Address address) {
    Value value = fn_.operand(id, 1);
    const Type type = in_memory(fn_.type(value));
    if (fn_[id].has(Flag::atomic)) address = for_atomic(address, type);
    if (fn_.type(value).is_bool()) value = builder_.convert(Op::b2i, u32, value);
    const uint32_t stride = module_.types.stride(pointee(id));
    const bool by_bytes = is_misaligned(address, type, stride);
    for (const Chunk& chunk : chunks(type, stride, by_bytes)) {
      Src src = value;
      src.swizzle >>= 4 * chunk.first;
      const Value part = builder_.read(src, chunk.count);
      by_bytes ? store_bytes(id, part, address, chunk.offset) : store_at(id, part, address, chunk.offset);
    }
  }

  Value atomic(Value id, Address address) {
    address = for_atomic(address, fn_.type(id));
    const Op op = fn_.op(id) == Op::atomic ? Op::atomic_at : Op::atomic_cmpxchg_at;
    const Value at = addresses_.operand(address);
    const Value made = builder_.emit(access(op, fn_.type(id), id, address), fn_.srcs(id));
    fn_.srcs(made)[0] = at;
    return made;
  }

  void retype_pointers() {
    for (Value id : instrs(fn_)) {
      if (fn_.type(id).is_pointer()) fn_[id].type = u64;
      for (unsigned i = 0; i < fn_[id].num_srcs; ++i) {
        const Value source = fn_.operand(id, i);
        if (!fn_.type(source).is_pointer() || !is_blockless(fn_.op(source))) continue;
        const Value bits = fn_.op(source) == Op::undef ? fn_.undef(u64) : fn_.constant(u64, 0);
        fn_.srcs(id)[i].value = bits;
      }
    }
    for (Reg reg : fn_.regs.ids()) {
      if (fn_.regs[reg].type.is_pointer()) fn_.regs[reg].type = u64;
    }
  }

  Module& module_;
  Function& fn_;
  Builder builder_;
  Addresses addresses_;
  Arena<Value, uint8_t> escapes_;  // Its 64 bits are needed.
  Replacements replacements_;
};

}  // namespace

bool lower_io(Module& module, const PassContext& ctx) {
  if (module.functions.size() != 2) return false;
  const Function& fn = module.main();
  bool has_pointers = module.variables.size() > 1;
  for (Value id : instrs(fn)) {
    if (fn.op(id) == Op::copy || fn.op(id) == Op::deref_wildcard || fn.type(id).is_aggregate()) return false;
    has_pointers |= fn.type(id).is_pointer();
    for (const Src& src : fn.srcs(id)) {
      if (fn.type(src.value).is_aggregate()) return false;
      has_pointers |= fn.type(src.value).is_pointer();
    }
  }
  if (has_pointers) IoLowering(module, ctx.plants).run(ctx.analyses.cfg());
  return has_pointers;
}

}  // namespace lockstep::passes
