// Building vectors and aggregates, taking them apart, and seeing their bits as another type.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "compiler/glsl/function_writer.h"
#include "compiler/ir/query.h"

namespace lockstep::glsl {

// `length` is 0 if it is known only at run time.
Expression FunctionWriter::index(Value id, uint32_t length, bool is_repeated) {
  const ir::Type type = fn_.type(id);
  if (fn_.op(id) == Op::constant) {
    const int64_t number = sign_extend(fn_[id].imm, type.bits);
    if (number >= 0 && number < (length == 0 ? INT32_MAX : length)) return make_.literal(ir::u32, fn_[id].imm, true);
  }
  Expression value = take(id);
  const bool stays_narrow = style_.uses(Spelling::narrow_indices);
  if (type.bits < 32) value = make_.with_sign(value, true);
  if (stays_narrow && value.unconverted && value.unconverted->type.bits < 32) {
    value = Expression(*value.unconverted);
  } else if (type.bits > 32 || !stays_narrow) {
    value = make_.convert(value, ir::u32, value.is_signed);
  }
  // A constant expression that is out of range is an error, even where it is never reached.
  if (!value.has(Trait::varies)) return new_variable(value);
  return is_repeated ? stable(value) : value;
}

Expression FunctionWriter::write_vector(Value id) {
  const ir::Type type = fn_.type(id);
  const std::span<const ir::Src> srcs = fn_.srcs(id);
  const auto is_in_place = [&](unsigned i, Value base) {
    return srcs[i].value == base && srcs[i].tag == 0 && srcs[i].component(0) == i;
  };
  Value base = Value::none;  // A vector of which this one is a changed copy.
  for (unsigned i = 0; i < srcs.size() && style_.uses(Spelling::swizzled_stores); ++i) {
    if (fn_.type(srcs[i].value) == type && is_in_place(i, srcs[i].value)) base = srcs[i].value;
  }

  Arguments parts;
  std::vector<unsigned> changed;
  for (unsigned i = 0; i < srcs.size();) {
    ir::Src run = srcs[i];
    unsigned count = 0;
    for (; i < srcs.size() && srcs[i].value == run.value && srcs[i].tag == run.tag && !is_in_place(i, base); ++i) {
      run.set_component(count++, srcs[i].component(0));
      changed.push_back(i);
    }
    if (count == 0) ++i;
    if (count != 0) parts.push_back(read(run, count));
  }
  if (parts.empty()) return take(base);
  give_one_sign(parts, std::nullopt);
  const auto count = static_cast<unsigned>(changed.size());
  Expression made = parts.size() == 1 ? parts[0] : make_.construct(type.vector(count), parts[0].is_signed, parts);
  if (base == Value::none) return made;
  Expression copy = new_variable(take(base));
  composer().assign(copy.text + make_.selector(type.components, changed), make_.with_sign(made, copy.is_signed));
  return copy;
}

Expression FunctionWriter::write_bitcast(Value id) {
  const ir::Type to = fn_.type(id);
  Expression from = operand(id, 0);
  if (from.type.bits == to.bits) return make_.reinterpret(from, to);
  from = make_.reinterpret(from, ir::int_type(from.type.bits));
  const ir::Type integers = to.of(ir::int_type(to.bits));
  declarations_.name(integers);

  // Each of the wider components is packed or unpacked alone.
  const bool packs = to.bits > from.type.bits;
  const unsigned pieces = std::min(to.components, from.type.components);
  if (pieces > 1) from = stable(from);
  Arguments parts;
  for (unsigned piece = 0; piece < pieces; ++piece) {
    std::vector<unsigned> components(from.type.components / pieces);
    std::iota(components.begin(), components.end(), piece * static_cast<unsigned>(components.size()));
    parts.push_back(make_.call(fmt::format("{}{}", packs ? "pack" : "unpack", to.bits),
                               integers.vector(to.components / pieces), from.is_signed,
                               {make_.swizzle(from, components)}));
  }
  return make_.reinterpret(pieces == 1 ? parts[0] : make_.construct(integers, from.is_signed, parts), to);
}

Expression FunctionWriter::write_composite(Value id) {
  const ir::Instr& instr = fn_[id];
  switch (instr.op) {
    case Op::vec: return write_vector(id);
    case Op::bitcast: return write_bitcast(id);
    case Op::construct: return make_.construct(instr.type, false, operands(id));
    case Op::extract: return make_.part(operand(id, 0), static_cast<uint32_t>(instr.imm));
    case Op::extract_dynamic: {
      const Expression vector = operand(id, 0);
      return make_.element(vector, index(fn_.operand(id, 1), vector.type.components, false));
    }
    default: break;
  }
  Expression copy = new_variable(operand(id, 0));
  const Expression part = instr.op == Op::insert
                              ? make_.part(copy, static_cast<uint32_t>(instr.imm))
                              : make_.element(copy, index(fn_.operand(id, 2), instr.type.components, false));
  composer().assign(part.text, make_.with_sign(operand(id, 1), part.is_signed));
  return copy;
}

}  // namespace lockstep::glsl
