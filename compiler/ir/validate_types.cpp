#include "compiler/ir/validate_types.h"

#include <algorithm>
#include <array>

#include "compiler/ir/graphics.h"
#include "compiler/ir/query.h"
#include "compiler/ir/signature.h"

namespace lockstep::ir {
namespace {

bool is_scalar_int(Type type) { return type.is_int() && type.components == 1; }
bool is_ballot(Type type) { return type == u32.vector(4); }

class InstructionChecker {
 public:
  InstructionChecker(const Module& module, FunctionId owner, Value id)
      : module_(module),
        types_(module.types),
        owner_(owner),
        fn_(module.functions[owner]),
        id_(id),
        instr_(fn_[id]),
        srcs_(fn_.srcs(id)),
        type_(instr_.type) {}

  const char* check() {
    const Op op = instr_.op;
    require(info(op).sources < 0 || info(op).sources == instr_.num_srcs, "wrong number of sources");
    if (problem_) return problem_;
    require(!instr_.has(Flag::saturate) || (is_alu(op) && type_.is_float()), "only a float ALU result can saturate");
    sources();
    if (is_alu(op)) {
      alu();
    } else if (is_macro(op)) {
      macro();
    } else if (op <= Op::call) {
      values();
    } else if (op <= Op::array_length) {
      derefs();
    } else if (op <= Op::store_reg) {
      memory();
    } else {
      if (!problem_) problem_ = check_graphics(module_, fn_, id_);
      if (!is_graphics(op)) the_rest();
    }
    return problem_;
  }

 private:
  bool require(bool condition, const char* problem) {
    if (!condition && !problem_) [[unlikely]]
      problem_ = problem;
    return condition;
  }
  void expect(bool condition) { require(condition, "the types do not fit the operation"); }
  Type src(size_t i) const { return i < srcs_.size() ? fn_.type(srcs_[i].value) : no_type; }
  bool all_sources_are(Type type) const {
    return std::all_of(srcs_.begin(), srcs_.end(), [&](const Src& one) { return fn_.type(one.value) == type; });
  }

  void sources() {
    if (takes_swizzles(instr_.op)) return swizzled_sources();
    const bool tagged = instr_.op == Op::phi || instr_.op == Op::branch;
    for (const Src& one : srcs_) {
      const Type& type = fn_[one.value].type;
      require(!type.is_none(), "a source has no value");
      if (one.tag == 0 && one.swizzle == identity_swizzle) continue;
      require(tagged || one.tag == 0, "this operation takes no source modifiers");
      require(((one.swizzle ^ identity_swizzle) & low_mask(4U * type.components)) == 0,
              "this operation takes no swizzles");
    }
  }

  void swizzled_sources() {
    for (unsigned i = 0; i < srcs_.size(); ++i) {
      const Src one = srcs_[i];
      const Type& type = fn_[one.value].type;
      require(!type.is_none(), "a source has no value");
      require(one.tag == 0 || (one.tag <= (Src::abs | Src::negate) && type.is_float()), "a modifier on no float");
      const unsigned count = is_alu(instr_.op) ? type_.components : components_read(fn_, id_, i);
      if (one.swizzle == identity_swizzle && count <= type.components) continue;
      for (unsigned c = 0; c < std::min(count, max_components); ++c)
        require(one.component(c) < type.components, "a swizzle is out of range");
    }
  }

  // Equal for two types exactly if their components have one type. An aggregate counts as its own component.
  static uint64_t element_of(const Type& type) {
    return std::bit_cast<uint64_t>(type) & ~std::bit_cast<uint64_t>(Type{.components = UINT8_MAX});
  }

  // The conditions vary from one instruction to the next, so they are gathered without a branch for each.
  void alu() {
    const AluSignature signature = alu_signature(instr_.op);
    const uint64_t result = element_of(instr_.type), first = element_of(fn_[srcs_[0].value].type);
    unsigned misfits = !admits(signature.result(), instr_.type);
    for (size_t i = 0; i < srcs_.size(); ++i) {
      const TypeClass of = signature.source(i);
      const Type& type = fn_[srcs_[i].value].type;
      misfits |= unsigned{!admits(of, type)};
      misfits |= unsigned{of == signature.result()} & unsigned{element_of(type) != result};
      misfits |= unsigned{of == signature.source(0)} & unsigned{element_of(type) != first};
    }
    expect(misfits == 0);
    if (instr_.mode == 0) return;
    const bool rounds = instr_.op >= Op::i2f && instr_.op <= Op::f2f;
    require(rounds && instr_.mode <= static_cast<uint8_t>(Rounding::down), "a rounding mode that does not apply");
  }

  void macro() {
    const Op op = instr_.op;
    if (op <= Op::any) {
      require(instr_.mode >= 1 && instr_.mode <= max_components, "the number of components is out of range");
      expect(type_.components == 1 && (op == Op::fdot ? type_.is_float() : type_.is_bool()));
      for (size_t i = 0; i < srcs_.size(); ++i) expect(src(i).scalar() == type_);
    } else if (op == Op::extract_dynamic) {
      expect(type_.is_numeric() && src(0).scalar() == type_ && is_scalar_int(src(1)));
    } else if (op == Op::insert_dynamic) {
      expect(type_.is_numeric() && src(0) == type_ && src(1) == type_.scalar() && is_scalar_int(src(2)));
    } else if (op == Op::iclamp || op == Op::uclamp) {
      expect(type_.is_int() && all_sources_are(type_));
    } else if (op == Op::flength || op == Op::fdistance) {
      expect(type_.is_float() && src(0).scalar() == type_ && all_sources_are(src(0)));
    } else if (op == Op::frefract) {
      expect(type_.is_float() && src(0) == type_ && src(1) == type_ && src(2).is_float() && src(2).components == 1);
    } else if (op < Op::frefract) {
      expect(type_.is_float() && all_sources_are(type_) && (op != Op::fcross || type_.components == 3));
    } else if (op <= Op::unpack_half2x16) {
      packing();
    } else if (op <= Op::matrix_inverse) {
      matrix_macro();
    } else if (is_integer_dot(op)) {
      integer_dot();
    } else {
      subgroup_macro();
    }
  }

  void packing() {
    const std::string_view name = name_of(instr_.op);
    const Type floats = f32.vector(name.ends_with("4x8") ? 4 : 2);
    expect(name.starts_with("pack") ? type_ == u32 && src(0) == floats : type_ == floats && src(0) == u32);
  }

  // A column's type and the number of columns; no_type and 0 for anything but a matrix.
  std::pair<Type, unsigned> shape(Type type) const {
    if (!types_.has_shape(type, Shape::matrix)) return {no_type, 0};
    return {types_.element(type, 0), types_.length(type)};
  }

  void matrix_macro() {
    const auto [column, columns] = shape(type_);
    const auto [left, left_columns] = shape(src(0));
    const auto [right, right_columns] = shape(src(1));
    switch (instr_.op) {
      case Op::matrix_times_scalar: return expect(columns && src(0) == type_ && src(1) == column.scalar());
      case Op::matrix_times_vector: return expect(left_columns && type_ == left && src(1) == left.vector(left_columns));
      case Op::vector_times_matrix:
        return expect(right_columns && src(0) == right && type_ == right.vector(right_columns));
      case Op::matrix_times_matrix:
        return expect(columns && left == column && right_columns == columns && right == left.vector(left_columns));
      case Op::outer_product: return expect(columns && src(0) == column && src(1) == column.vector(columns));
      case Op::transpose: return expect(columns && left == column.vector(columns) && left_columns == column.components);
      case Op::determinant: return expect(left_columns && left.components == left_columns && type_ == left.scalar());
      default: return expect(columns && column.components == columns && src(0) == type_);
    }
  }

  void integer_dot() {
    const Type factor = src(0);
    expect(is_scalar_int(type_) && factor.is_int() && src(1) == factor && (srcs_.size() == 2 || src(2) == type_));
    expect(factor.components == 1 ? factor == u32 : factor.bits <= type_.bits);
  }

  void rotation() {
    expect(type_.is_numeric() && src(0) == type_ && src(1) == u32 && src(2) == u32);
    const Instr& cluster = fn_[srcs_[2].value];
    require(cluster.op == Op::constant && (cluster.imm & (cluster.imm - 1)) == 0,
            "the cluster size is not a constant power of two, or 0");
  }

  void subgroup_macro() {
    const Op op = instr_.op;
    if (op == Op::rotate) return rotation();
    if (op == Op::quad_all || op == Op::quad_any) return expect(type_ == b1 && src(0) == b1);
    if (op <= Op::quad_swap) return expect(type_.is_numeric() && src(0) == type_ && is_scalar_int(src(1)));
    if (op == Op::vote_equal) return expect(type_ == b1 && src(0).is_numeric());
    if (op == Op::inverse_ballot) return expect(type_ == b1 && is_ballot(src(0)));
    if (op == Op::ballot_bit_extract) return expect(type_ == b1 && is_ballot(src(0)) && is_scalar_int(src(1)));
    expect(op <= Op::ballot_exclusive_count ? type_ == u32 && is_ballot(src(0)) : is_ballot(type_));
  }

  bool has_element(Type whole, uint64_t index) {
    return require(whole.is_aggregate() && index < types_.length(whole), "there is no such element");
  }

  void values() {
    const auto index = static_cast<uint32_t>(instr_.imm);
    switch (instr_.op) {
      case Op::phi: return expect(!type_.is_none() && all_sources_are(type_));
      case Op::vec:
        expect(type_.is_numeric() && srcs_.size() == type_.components);
        for (size_t i = 0; i < srcs_.size(); ++i) expect(src(i).scalar() == type_.scalar());
        return;
      case Op::bitcast:
        return expect((type_.is_int() || type_.is_float()) && (src(0).is_int() || src(0).is_float()) &&
                      types_.size(type_) == types_.size(src(0)));
      case Op::construct:
        expect(type_.is_aggregate() && srcs_.size() == types_.length(type_));
        for (uint32_t i = 0; i < srcs_.size() && !problem_; ++i) expect(src(i) == types_.element(type_, i));
        return;
      case Op::extract: return expect(has_element(src(0), instr_.imm) && type_ == types_.element(src(0), index));
      case Op::insert:
        return expect(has_element(src(0), instr_.imm) && type_ == src(0) && src(1) == types_.element(type_, index));
      case Op::call: return call();
      default: require(false, "this belongs to no block");
    }
  }

  void call() {
    if (!require(instr_.imm != 0 && instr_.imm < module_.functions.size(), "there is no such function")) return;
    const Function& callee = module_.functions[instr_.callee()];
    expect(type_ == callee.result && srcs_.size() == callee.params.size());
    for (size_t i = 0; i < srcs_.size() && !problem_; ++i) expect(src(i) == callee.type(callee.params[i]));
  }

  Type pointee(Type pointer) { return expect(pointer.is_pointer()), problem_ ? no_type : types_.pointee(pointer); }
  void expect_pointer(Space space, Type to) { expect(pointee(type_) == to && type_.space == space); }

  void derefs() {
    if (instr_.op == Op::deref_var) return deref_var();
    if (instr_.op == Op::deref_cast) return expect(type_.is_pointer() && (src(0).is_pointer() || src(0) == u64));
    const Type parent = pointee(src(0));
    const bool is_struct = types_.has_shape(parent, Shape::structure);
    switch (instr_.op) {
      case Op::deref_struct:
        if (!require(is_struct, "not a structure") || !has_element(parent, instr_.imm)) return;
        return expect_pointer(src(0).space, types_.element(parent, static_cast<uint32_t>(instr_.imm)));
      case Op::deref_array: expect(is_scalar_int(src(1))); [[fallthrough]];
      case Op::deref_wildcard:
        if (!require(!is_struct && (parent.is_aggregate() || parent.components > 1), "not an array")) return;
        return expect_pointer(src(0).space, types_.element(parent, 0));
      case Op::deref_offset: return expect(type_ == src(0) && is_scalar_int(src(1)));
      case Op::pointer_to_int: return expect(type_ == u64);
      default: return expect(type_ == u32 && types_.has_shape(parent, Shape::array));
    }
  }

  void deref_var() {
    if (!require(instr_.imm < module_.variables.size(), "there is no such variable")) return;
    const VariableData& variable = module_.variables[instr_.variable()];
    require(!variable.type.is_none(), "the variable was removed");
    require(variable.space != Space::function || variable.owner == owner_, "the variable is another function's");
    require(variable.descriptors ? srcs_.size() == 1 && is_scalar_int(src(0)) : srcs_.empty(),
            "an array of descriptors takes one index, and any other variable none");
    expect_pointer(variable.space, variable.type);
  }

  void writable(Space space) {
    require(space != Space::uniform && space != Space::push && space != Space::input, "a write to read-only memory");
  }

  void atomic(bool exchanges_if_equal) {
    expect((type_.is_int() || type_.is_float()) && type_.components == 1 && src(1) == type_);
    if (exchanges_if_equal) return expect(src(2) == type_);
    require(instr_.combine == Op::mov || combines(type_), "the atomic's operation does not fit");
  }

  bool combines(Type type) const {
    if (instr_.combine >= Op::count || !is_alu(instr_.combine)) return false;
    const AluSignature signature = alu_signature(instr_.combine);
    const TypeClass of = signature.result();
    return signature.arity() == 2 && signature.source(0) == of && signature.source(1) == of && admits(of, type);
  }

  void memory() {
    const Op op = instr_.op;
    if (op >= Op::load_reg) return registers();
    if (op >= Op::load_at) return lowered_memory();
    const Type target = pointee(src(0));
    require(src(0).space != Space::opaque && src(1).space != Space::opaque, "an image or a sampler is no memory");
    if (op != Op::load) writable(src(0).space);
    if (op == Op::load) return expect(types_.same_shape(type_, target) && !type_.is_none());
    if (op == Op::store) return expect(type_.is_none() && types_.same_shape(src(1), target));
    if (op == Op::copy) return expect(type_.is_none() && types_.same_shape(pointee(src(1)), target));
    expect(type_ == target);
    atomic(op == Op::atomic_cmpxchg);
  }

  void lowered_memory() {
    const Op op = instr_.op;
    const Space space = instr_.space;
    const bool is_bound = op == Op::resource_address || op == Op::resource_size ||
                          (op < Op::resource_address && space >= Space::storage && space <= Space::push);
    require(!is_bound || instr_.imm < module_.resources.size(), "there is no such resource");
    if (op >= Op::resource_address) return expect(type_ == (op == Op::resource_size ? u32 : u64));
    require(space >= Space::private_ && space <= Space::global, "no such space after lowering");
    expect(src(0) == (space == Space::global ? u64 : u32));
    const Type data = op == Op::store_at ? src(1) : type_;
    expect((data.is_int() || data.is_float()) && (op != Op::store_at || type_.is_none()));
    if (op != Op::load_at) writable(space);
    if (op >= Op::atomic_at) atomic(op == Op::atomic_cmpxchg_at);
  }

  void registers() {
    if (!require(instr_.imm != 0 && instr_.imm < fn_.regs.size(), "there is no such register")) return;
    const RegData reg = fn_.regs[instr_.reg()];
    const size_t index = instr_.op == Op::store_reg ? 1 : 0;
    require(reg.length ? srcs_.size() == index + 1 && src(index) == u32 : srcs_.size() == index,
            "an array of registers takes one 32-bit index, and any other register none");
    if (instr_.op == Op::load_reg) return expect(type_ == reg.type && type_.components != 0);
    require(instr_.write_mask != 0 && instr_.write_mask <= low_mask(reg.type.components), "a bad write mask");
    expect(type_.is_none() && src(0) == reg.type.vector(std::popcount(instr_.write_mask)));
  }

  void the_rest() {
    const Op op = instr_.op;
    if (is_system_value(op)) return expect(type_ == u32.vector(op <= Op::global_id ? 3 : 1));
    switch (op) {
      case Op::elect:
      case Op::vote_all:
      case Op::vote_any: return expect(type_ == b1 && all_sources_are(b1));
      case Op::ballot: return expect(is_ballot(type_) && src(0) == b1);
      case Op::shuffle: expect(src(1) == u32); [[fallthrough]];
      case Op::broadcast_first: return expect(type_.is_numeric() && src(0) == type_);
      case Op::reduce:
        require(instr_.imm == 0 || std::has_single_bit(instr_.imm), "a cluster size that is no power of two");
        [[fallthrough]];
      case Op::inclusive_scan:
      case Op::exclusive_scan:
        require(combines(type_) && is_commutative(instr_.combine), "the subgroup's operation does not fit");
        return expect(src(0) == type_);
      case Op::jump_return: expect(src(0) == fn_.result && srcs_.size() <= 1); [[fallthrough]];
      default: return expect(type_.is_none());
    }
  }

  const Module& module_;
  const TypeTable& types_;
  FunctionId owner_;
  const Function& fn_;
  Value id_;
  const Instr& instr_;
  std::span<const Src> srcs_;
  Type type_;
  const char* problem_ = nullptr;
};

}  // namespace

const char* check_type(const Module& module, Type type) {
  if (type.is_none()) return nullptr;
  if (!type.is_numeric()) return type.index < module.types.count() ? nullptr : "a type is not in the table";
  // For each kind, the sum of its widths.
  static constexpr std::array<uint8_t, 4> widths{0, 1, 8 + 16 + 32 + 64, 16 + 32 + 64};
  const bool width_fits = std::has_single_bit(type.bits) && (widths[static_cast<size_t>(type.kind)] & type.bits) != 0;
  return width_fits && type.components >= 1 && type.components <= max_components ? nullptr : "there is no such type";
}

const char* check_instruction(const Module& module, FunctionId owner, Value id) {
  if (const char* problem = check_type(module, module.functions[owner].type(id))) return problem;
  return InstructionChecker(module, owner, id).check();
}

}  // namespace lockstep::ir
