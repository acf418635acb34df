#include "compiler/tgsi/registers.h"

#include <fmt/format.h>

#include "compiler/ir/query.h"

namespace lockstep::tgsi {

using namespace ir;

const Registers::Declared& Registers::declared(std::string_view file, int32_t index) const {
  const auto found = declared_.find({file, index});
  if (found == declared_.end()) reject(fmt::format("{}[{}] is not declared", file, index));
  return found->second;
}

const Registers::Declared& Registers::range_of(const Operand& temporary) const {
  const auto found = declared_.lower_bound({"TEMP", temporary.index.first});
  if (found == declared_.end() || found->first.first != "TEMP" || found->second.first > temporary.index.first)
    reject(fmt::format("TEMP[{}] is not declared", temporary.index.first));
  return found->second;
}

Registers::Channel& Registers::channel_of(const Operand& temporary, unsigned channel) {
  Channel& found = channels_[temporary.index.first * 8 + (temporary.file == "ADDR" ? 4 : 0) + channel];
  if (found.reg == Reg::none) found.reg = b_.fn.regs.add({.type = u32});
  return found;
}

Value Registers::index_of(const Index& index, int32_t base) {
  const auto fixed = static_cast<uint32_t>(index.first - base);
  if (!index.address) return b_.word(fixed);
  const Operand address{index.address->file, {static_cast<int32_t>(index.address->index)}};
  const Value value = read(address, index.address->channel, u32);
  return fixed == 0 ? value : b_.alu_imm(Op::iadd, value, fixed);
}

Value Registers::pointer_to(const Operand& operand, unsigned channel) {
  if (operand.file == "CONST") {
    const Value buffer = b_.deref_var(declared("CONST", static_cast<int32_t>(operand.buffer)).variable);
    return b_.deref_element(b_.deref_array(buffer, index_of(operand.index)), channel);
  }
  const bool is_temporary = operand.file == "TEMP";
  const Declared& what = is_temporary ? range_of(operand) : declared(operand.file, operand.index.first);
  if (is_temporary && what.variable != Variable::none) {
    const Value array = b_.deref_var(what.variable);
    if (!operand.index.address) return b_.deref_element(array, 4 * (operand.index.first - what.first) + channel);
    const Value row = b_.alu_imm(Op::ishl, index_of(operand.index, what.first), 2);
    return b_.deref_array(array, b_.alu_imm(Op::iadd, row, channel));
  }
  if (operand.index.address) unsupported(fmt::format("an indirect {} outside an array of temporaries", operand.file));
  if (!is_temporary && operand.file != "IN" && operand.file != "OUT" && operand.file != "SV" && operand.file != "ADDR")
    reject(fmt::format("{} holds no values", operand.file));
  if (what.variable == Variable::none) return Value::none;
  const unsigned components = b_.module.variables[what.variable].type.components, wanted = channel - what.first_channel;
  if (wanted >= components) return Value::none;
  const Value whole = b_.deref_var(what.variable);
  return components == 1 ? whole : b_.deref_element(whole, wanted);
}

Value Registers::system_value(const Operand& source, Op op, unsigned channel) {
  if (op == Op::front_facing && source.file == "IN") {
    if (channel != 0) return b_.number(f32, channel == 3);
    return b_.select(b_.emit(op, b1), b_.number(f32, 1), b_.number(f32, -1));
  }
  const Type type = is_system_value(op)                             ? u32.vector(op <= Op::global_id ? 3 : 1)
                    : op == Op::frag_coord                          ? f32.vector(4)
                    : op == Op::sample_position                     ? f32.vector(2)
                    : op == Op::front_facing || op == Op::is_helper ? b1
                                                                    : u32;
  if (channel >= type.components) return b_.fn.undef(u32);
  const Value value = b_.component(b_.emit(op, type), channel);
  const bool is_shifted = op == Op::frag_coord && channel < 2 && has_integer_centres;
  return is_shifted ? b_.alu(Op::fsub, value, b_.number(f32, 0.5)) : value;
}

uint32_t Registers::immediate(const Operand& source, unsigned channel) const {
  if (source.file != "IMM" || source.index.address) unsupported("a value that should be an immediate but is not");
  if (static_cast<size_t>(source.index.first) >= immediates_.size())
    reject(fmt::format("IMM[{}] is not declared", source.index.first));
  return immediates_[source.index.first][source.swizzle[channel]];
}

Value Registers::fetch(const Operand& source, unsigned channel) {
  if (source.file == "IMM") return b_.word(immediate(source, channel));
  const unsigned chosen = source.swizzle[channel];
  if (const Value pointer = pointer_to(source, chosen); pointer != Value::none) return b_.load(pointer);
  if (source.file != "TEMP" && source.file != "ADDR") {
    const Op op = declared(source.file, source.index.first).system_value;
    return op == Op::none ? b_.fn.undef(u32) : system_value(source, op, chosen);
  }
  Channel& held = channel_of(source, chosen);
  if (std::exchange(held.epoch, epoch_) != epoch_) held.value = b_.load_reg(held.reg);
  return held.value;
}

Value Registers::as(Type scalar, Value value) {
  const Function& fn = b_.fn;
  if (fn.op(value) == Op::bitcast) value = fn.operand(value, 0);
  if (fn.type(value) == scalar) return value;
  if (scalar.is_bool()) return b_.alu_imm(Op::ine, as(u32, value), 0);
  if (fn.type(value).is_bool()) value = b_.select(value, b_.word(~0U), b_.word(0));
  return fn.op(value) == Op::constant ? b_.constant(scalar, fn[value].imm) : b_.bitcast(scalar, value);
}

Value Registers::read(const Operand& source, unsigned channel, Type scalar) {
  const Function& fn = b_.fn;
  Value value = fetch(source, channel);
  if (scalar.bits == 64) {
    const Value low = as(u32, value), high = as(u32, fetch(source, channel + 1));
    const bool is_whole =
        fn.op(low) == Op::unpack64_lo && fn.op(high) == Op::unpack64_hi && fn.operand(low, 0) == fn.operand(high, 0);
    value = is_whole ? fn.operand(low, 0) : b_.alu(Op::pack64, low, high);
  }
  if (!source.abs && !source.negate) return scalar.is_none() ? value : as(scalar, value);
  const Type type = scalar.is_none() ? f32 : scalar.is_bool() ? u32 : scalar;
  value = as(type, value);
  if (source.abs) value = b_.alu(type.is_float() ? Op::fabs : Op::iabs, value);
  if (source.negate) value = b_.alu(type.is_float() ? Op::fneg : Op::ineg, value);
  return scalar.is_bool() ? as(b1, value) : value;
}

Value Registers::read_vector(const Operand& source, Type type) {
  std::vector<Value> components;
  for (unsigned c = 0; c < type.components; ++c) components.push_back(read(source, c, type.scalar()));
  return components.size() == 1 ? components[0] : b_.vec(components);
}

void Registers::write(const Operand& destination, unsigned channel, Value value) {
  const std::string_view file = destination.file;
  if (file != "TEMP" && file != "ADDR" && file != "OUT") reject(fmt::format("{} cannot be written", file));
  if (b_.fn.type(value).bits == 64) {
    const Value bits = as(u64, value);
    write(destination, channel, b_.alu(Op::unpack64_lo, bits));
    return write(destination, channel + 1, b_.alu(Op::unpack64_hi, bits));
  }
  if (const Value pointer = pointer_to(destination, channel); pointer != Value::none) {
    b_.store(pointer, as(b_.module.types.pointee(b_.fn.type(pointer)), value));
  } else if (file != "OUT") {
    Channel& held = channel_of(destination, channel);
    b_.store_reg(held.reg, as(u32, value));
    held.value = value;
    held.epoch = epoch_;
  }
}

Value Registers::input_pointer(const Operand& input) {
  const Variable variable = input.file == "IN" ? declared("IN", input.index.first).variable : Variable::none;
  if (variable == Variable::none || input.index.address)
    unsupported("interpolating what is not a fixed, generic input");
  return b_.deref_var(variable);
}

const Registers::Declared& Registers::memory_of(const Operand& memory) const {
  if (memory.index.address) unsupported("a buffer that is chosen at run time");
  if (memory.file == "CONSTBUF") return declared("CONST", memory.index.first);
  if (memory.file != "MEMORY" && memory.file != "BUFFER") reject(fmt::format("{} is not memory", memory.file));
  // Mesa declares shared memory as MEMORY[1], and uses it as MEMORY[0].
  const bool is_next = memory.file == "MEMORY" && !declared_.contains({"MEMORY", 0}) && memory.index.first == 0;
  return declared(memory.file, memory.index.first + is_next);
}

bool Registers::holds_arguments(const Operand& memory) const { return memory_of(memory).space == Space::input; }

Value Registers::word_pointer(const Operand& memory, const Operand& address, unsigned word) {
  const Declared& what = memory_of(memory);
  if (what.space == Space::input) reject("a kernel's input can only be loaded");
  if (what.space == Space::global) {
    const Value bits = b_.alu_imm(Op::iadd, read(address, 0, u64), uint64_t{4} * word);
    return b_.emit(Op::deref_cast, b_.module.types.pointer(Space::global, u32), {bits});
  }
  const Value offset = read(address, 0, u32);
  const std::optional<uint64_t> fixed = constant_component(b_.fn, offset);
  Value index = fixed ? b_.word(static_cast<uint32_t>(*fixed / 4 + word)) : b_.alu_imm(Op::ushr, offset, 2);
  if (!fixed && word != 0) index = b_.alu_imm(Op::iadd, index, word);
  const Value whole = b_.deref_var(what.variable);
  if (memory.file != "CONSTBUF") return b_.deref_array(whole, index);
  const Value row = b_.deref_array(whole, b_.alu_imm(Op::ushr, index, 2));
  return b_.deref_array(row, b_.alu_imm(Op::iand, index, 3));
}

Value Registers::buffer_address(uint32_t index) {
  const Value whole = b_.deref_var(declared("BUFFER", static_cast<int32_t>(index)).variable);
  const Value global = b_.emit(Op::deref_cast, b_.module.types.pointer(Space::global, u32), {whole});
  return b_.emit(Op::pointer_to_int, u64, {global});
}

Value Registers::buffer_size(const Operand& buffer) {
  if (buffer.file != "BUFFER") reject(fmt::format("{} has no size to ask for", buffer.file));
  VariableData bytes = b_.module.variables[memory_of(buffer).variable];
  bytes.type = b_.module.types.array(u8, 0);
  return b_.emit(Op::array_length, u32, {b_.deref_var(b_.module.variables.add(std::move(bytes)))});
}

Registers::Texture Registers::texture(const Operand& unit, uint8_t dimensions) {
  if (unit.file != "SAMP" && unit.file != "IMAGE") reject(fmt::format("{} is no sampler or image", unit.file));
  const std::string_view file = unit.file == "SAMP" ? "SVIEW" : unit.file;
  Texture chosen;
  for (const auto& [key, what] : declared_) {
    if (key.first != file || (unit.index.address ? key.second < unit.index.first : key.second != unit.index.first))
      continue;
    const ImageType type = b_.module.variables[what.variable].image;
    if (type.dimensions != dimensions) continue;
    const Value image = b_.deref_var(what.variable);
    const Value sampler = what.sampler == what.variable || file == "IMAGE" ? image : b_.deref_var(what.sampler);
    if (chosen.image == Value::none) {
      chosen = {image, sampler, type};
      continue;
    }
    const Value is_this = b_.alu_imm(Op::ieq, index_of(unit.index), key.second);
    chosen.image = b_.select(is_this, image, chosen.image);
    chosen.sampler = b_.select(is_this, sampler, chosen.sampler);
  }
  if (chosen.image == Value::none)
    reject(fmt::format("{}[{}] is not declared with this target", file, unit.index.first));
  return chosen;
}

}  // namespace lockstep::tgsi
