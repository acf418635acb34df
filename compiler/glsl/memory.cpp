// Places in memory, loads and stores, atomics and barriers.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/glsl/function_writer.h"
#include "compiler/ir/query.h"
#include "compiler/spirv/write/function_writer.h"
#include "support/result.h"

namespace lockstep::glsl {
namespace {

using ir::Shape;
using ir::Space;

std::string_view atomic_name(ir::Op combine) {
  using enum ir::Op;
  switch (combine) {
    case mov: return "Exchange";
    case iadd:
    case isub:
    case fadd: return "Add";
    case imin:
    case umin:
    case fmin: return "Min";
    case imax:
    case umax:
    case fmax: return "Max";
    case iand: return "And";
    case ior: return "Or";
    case ixor: return "Xor";
    default: unsupported(fmt::format("an atomic {} in GLSL", ir::name_of(combine)));
  }
}

}  // namespace

// At the top of the function, ahead of the statement that first mentions it. Returns whether this did.
bool FunctionWriter::declare_local(ir::Variable local, const Expression* initial) {
  if (std::exchange(has_local_[local], 1) != 0) return false;
  const ir::Type type = module_.variables[local].type;
  const Expression made = variable(variables_.name_of(local), type, declarations_.is_signed(type));
  open_.front().statements->push_back(declaration("", made, initial));
  return true;
}

FunctionWriter::Place FunctionWriter::place_of_variable(Value pointer, bool compares) {
  if (fn_.op(pointer) != Op::deref_var) unsupported("an image or a sampler that is passed on, in GLSL");
  const ir::Variable which = fn_[pointer].variable();
  const ir::VariableData& data = module_.variables[which];
  Place found{{variables_.name_of(which), data.type, declarations_.is_signed(data.type), Trait::run_time}};
  if (data.space == Space::function) {
    declare_local(which, nullptr);
    return found;
  }
  const Declared& declared = variables_.declared(which, compares);
  found.at.text = declared.name;
  found.layout = declared.layout ? &*declared.layout : nullptr;
  found.has_signed_parts = declared.is_signed;
  if (data.descriptors == 0) return found;

  const Value chooser = fn_.operand(pointer, 0);
  std::string element = index(chooser, data.descriptors, true).text;
  if (!spirv::writing::is_plainly_uniform(fn_, chooser)) {
    declarations_.require("GL_EXT_nonuniform_qualifier");
    element = fmt::format("nonuniformEXT({})", element);
  }
  found.at.text += '[' + element + ']';
  return found;
}

FunctionWriter::Place FunctionWriter::step(Place whole, const Expression& index) {
  const ir::Type type = whole.at.type;
  const std::string subscript = '[' + index.text + ']';
  Expression& at = whole.at;
  at.traits |= index.traits;
  at.type = declarations_.element(type, 0);
  at.is_signed = whole.has_signed_parts || declarations_.is_signed(at.type);

  const Layout* layout = std::exchange(whole.layout, nullptr);
  if (layout && layout->is_transposed) {
    whole.column = subscript;
  } else if (!whole.column.empty()) {
    at.text += subscript + std::exchange(whole.column, {});
  } else if (type.is_numeric() && !index.bits.empty()) {
    at.text += make_.selector(type.components, {static_cast<unsigned>(index.bits[0])});
  } else {
    at.text += subscript;
    if (layout && !layout->padding.empty()) at.text += ".value";
    if (layout && !layout->parts.empty()) whole.layout = layout->parts.data();
  }
  return whole;
}

FunctionWriter::Place FunctionWriter::step(const Place& whole, uint32_t index) {
  const bool is_block = whole.layout && !whole.layout->names.empty();
  if (!is_block && !module_.types.has_shape(whole.at.type, Shape::structure))
    return step(whole, make_.literal(ir::u32, index, true));
  const ir::Type type = whole.layout ? whole.layout->parts[index].type : module_.types.element(whole.at.type, index);
  const std::string member = is_block ? whole.layout->names[index] : member_name(index);
  return {{whole.at.text.empty() ? member : whole.at.text + '.' + member, type, declarations_.is_signed(type),
           whole.at.traits},
          whole.layout ? &whole.layout->parts[index] : nullptr};
}

// If its text will stand more than once, its indices are put into variables.
FunctionWriter::Place FunctionWriter::place(Value pointer, bool is_repeated) {
  const Op op = fn_.op(pointer);
  const ir::Type type = fn_.type(pointer), pointee = module_.types.pointee(type);
  if (op == Op::deref_var) return place_of_variable(pointer);
  if (op == Op::deref_struct)
    return step(place(fn_.operand(pointer, 0), is_repeated), static_cast<uint32_t>(fn_[pointer].imm));
  if (op == Op::deref_array) {
    Place whole = place(fn_.operand(pointer, 0), is_repeated);
    const uint32_t length = module_.types.length(whole.at.type);
    return step(std::move(whole), index(fn_.operand(pointer, 1), length, is_repeated));
  }
  if (op == Op::param && type.space == Space::function) {
    const Expression& parameter = values_[pointer];
    return {{parameter.text, parameter.type, parameter.is_signed, Trait::run_time}};
  }
  const Layout& layout = declarations_.behind(type);
  Expression address = take(pointer);
  if (is_repeated || address.precedence != Precedence::postfix) address = stable(address);
  const Place block{{address.text, pointee, false, static_cast<Traits>(address.traits | Trait::run_time)}, &layout};
  return module_.types.has_shape(pointee, Shape::structure) ? block : step(block, 0);
}

// For a load or a store, which may go piece by piece.
FunctionWriter::Place FunctionWriter::whole_place(Value pointer) {
  const ir::Type pointee = module_.types.pointee(fn_.type(pointer));
  const bool is_column =
      fn_.op(pointer) == Op::deref_array &&
      module_.types.has_shape(module_.types.pointee(fn_.type(fn_.operand(pointer, 0))), Shape::matrix);
  const bool is_laid_out = fn_.type(pointer).space >= Space::storage;
  return place(pointer, (is_laid_out && (pointee.is_aggregate() || is_column)) ||
                            (pointee.components > 1 && style_.uses(Spelling::swizzled_stores)));
}

Expression FunctionWriter::load(const Place& from) {
  if (from.column.empty() && (!from.layout || from.layout->is_plain)) return from.at;
  const ir::Type type = from.at.type;
  if (from.layout && from.layout->is_transposed) return make_.call("transpose", type, false, {from.at});
  Arguments parts;
  for (uint32_t i = 0; i < module_.types.length(type); ++i) parts.push_back(load(step(from, i)));
  return make_.construct(type, false, parts);
}

void FunctionWriter::store(const Place& to, const Expression& value) {
  const ir::Type type = to.at.type;
  if (to.layout && to.layout->is_transposed)
    return composer().assign(to.at.text, make_.call("transpose", type, false, {value}));
  if (!to.column.empty() || (to.layout && !to.layout->is_plain)) {
    const Expression whole = stable(value);
    for (uint32_t i = 0; i < module_.types.length(type); ++i) store(step(to, i), make_.part(whole, i));
    return;
  }
  const Expression converted = make_.with_sign(value, to.at.is_signed);
  if (!type.is_numeric() || type.components == 1 || !style_.uses(Spelling::swizzled_stores, type.components))
    return composer().assign(to.at.text, converted);
  // The components in reverse, and the first apart.
  const Expression whole = stable(converted);
  std::vector<unsigned> rest;
  for (unsigned i = type.components; --i > 0;) rest.push_back(i);
  for (const std::vector<unsigned>& some : {rest, std::vector<unsigned>{0}})
    composer().assign(to.at.text + make_.selector(type.components, some), make_.swizzle(whole, some));
}

void FunctionWriter::write_store(Value pointer, const Expression& value) {
  const bool may_initialize = open_.size() == 1 && fn_.op(pointer) == Op::deref_var &&
                              fn_.type(pointer).space == Space::function && has_local_[fn_[pointer].variable()] == 0;
  if (may_initialize) {
    settle(Trait::acts);
    const Expression initial = make_.as_stored(value);
    declare_local(fn_[pointer].variable(), &initial);
    return;
  }
  const Place to = whole_place(pointer);
  settle(Trait::acts);
  store(to, value);
}

// `where` are the arguments that name the cell, and can be repeated. `cell` has its type.
Expression FunctionWriter::write_atomic(Value id, std::string_view prefix, Arguments where, const Expression& cell) {
  const ir::Instr& instr = fn_[id];
  const auto update = [&](std::string_view name, const Arguments& data) {
    Arguments arguments = where;
    for (const Expression& one : data) arguments.push_back(make_.with_sign(one, cell.is_signed));
    Expression call = make_.call(fmt::format("{}{}", prefix, name), cell.type, cell.is_signed, arguments);
    call.traits |= Trait::run_time | Trait::acts;
    return call;
  };
  Arguments data;
  for (auto i = static_cast<unsigned>(where.size()); i < instr.num_srcs; ++i) data.push_back(operand(id, i));
  if (data.size() == 2) return update("CompSwap", data);
  if (instr.combine == Op::isub) data[0] = make_.prefix("-", data[0]);
  const bool is_signed = instr.combine == Op::imin || instr.combine == Op::imax;
  const bool has_sign = instr.combine >= Op::imin && instr.combine <= Op::umax;
  if (!has_sign || is_signed == cell.is_signed) return update(atomic_name(instr.combine), data);

  // GLSL goes by the sign of the memory, so the other takes a loop. A helper invocation might never leave that.
  if (module_.stage == ir::ShaderStage::fragment)
    unsupported("a fragment's atomic minimum or maximum with another sign than its memory, in GLSL");
  const Expression amount = stable(make_.with_sign(data[0], is_signed));
  settle(Trait::acts);
  Expression seen = new_variable(update("Or", {make_.zero(cell.type)}));
  const Expression old = new_variable(cell.type, cell.is_signed);
  const Expression wanted = make_.call(atomic_name(instr.combine) == "Min" ? "min" : "max", cell.type, is_signed,
                                       {make_.with_sign(old, is_signed), amount});
  Statements attempt;
  Composer(make_, style_, attempt).assign(old.text, seen);
  Composer(make_, style_, attempt).assign(seen.text, update("CompSwap", {old, wanted}));
  emit(block("do ", std::move(attempt), fmt::format(" while ({} != {});", seen.text, old.text)));
  return seen;
}

Expression FunctionWriter::write_memory_atomic(Value id) {
  const ir::Instr& instr = fn_[id];
  const Space space = fn_.type(fn_.operand(id, 0)).space;
  if (space < Space::shared) unsupported("an atomic on an invocation's own variable");
  const Expression cell = place(fn_.operand(id, 0), instr.combine >= Op::imin && instr.combine <= Op::umax).at;
  if (cell.type == ir::u64) declarations_.require("GL_EXT_shader_atomic_int64");
  if (cell.type.is_float()) declarations_.require("GL_EXT_shader_atomic_float");
  if (cell.type == ir::f16 || instr.combine == Op::fmin || instr.combine == Op::fmax)
    declarations_.require("GL_EXT_shader_atomic_float2");
  if (instr.op != Op::load && instr.op != Op::store) return write_atomic(id, "atomic", {cell}, cell);

  declarations_.require("GL_KHR_memory_scope_semantics");
  Arguments arguments{cell};
  if (instr.op == Op::store) arguments.push_back(make_.with_sign(operand(id, 1), cell.is_signed));
  arguments.push_back({fmt::format("{}, gl_StorageSemanticsNone, gl_SemanticsRelaxed",
                                   space == Space::shared ? "gl_ScopeWorkgroup" : "gl_ScopeDevice")});
  Expression call =
      make_.call(instr.op == Op::load ? "atomicLoad" : "atomicStore", instr.type, cell.is_signed, arguments);
  call.traits |= Trait::acts;
  return call;
}

Expression FunctionWriter::write_memory_access(Value id) {
  const ir::Instr& instr = fn_[id];
  if (instr.has(ir::Flag::atomic) || instr.op >= Op::atomic) return write_memory_atomic(id);
  const auto read_from = [&](Value pointer) {
    Expression value = load(whole_place(pointer));
    const Space space = fn_.type(pointer).space;
    if (space != Space::uniform && space != Space::push && space != Space::input) value.traits |= Trait::reads;
    return value;
  };
  switch (instr.op) {
    case Op::load: return read_from(fn_.operand(id, 0));
    case Op::store: write_store(fn_.operand(id, 0), operand(id, 1)); return {};
    case Op::copy:
      settle(Trait::reads);
      write_store(fn_.operand(id, 0), read_from(fn_.operand(id, 1)));
      return {};
    case Op::array_length: {
      const Expression array = place(fn_.operand(id, 0), true).at;
      return {array.text + ".length()", ir::u32, true, array.traits};
    }
    default: {
      const Expression from = make_.with_sign(operand(id, 0), false);
      if (from.type == instr.type) return from;
      Expression cast = make_.call(declarations_.name(instr.type, false).base, instr.type, false, {from});
      cast.traits |= Trait::run_time;
      return cast;
    }
  }
}

// barrier() orders shared memory, and subgroupBarrier() all memory.
void FunctionWriter::write_barrier(const ir::Instr& instr) {
  if (instr.op == Op::subgroup_barrier) {
    declarations_.require("GL_KHR_shader_subgroup_basic");
    return perform({"subgroupBarrier()"});
  }
  const auto is_image = [](const ir::VariableData& data) { return data.image.kind == ir::ImageType::Kind::storage; };
  if (instr.mode & ir::MemoryKinds::buffers) {
    perform({"memoryBarrierBuffer()"});
    if (std::ranges::any_of(module_.variables.items(), is_image)) perform({"memoryBarrierImage()"});
  }
  if (instr.op == Op::barrier) return perform({"barrier()"});
  if (instr.mode & ir::MemoryKinds::shared && module_.stage == ir::ShaderStage::compute)
    perform({"memoryBarrierShared()"});
}

}  // namespace lockstep::glsl
