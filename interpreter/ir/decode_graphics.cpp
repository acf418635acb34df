// Decodes inputs, outputs, derivatives and image instructions.
#include "compiler/ir/graphics.h"
#include "compiler/ir/query.h"
#include "interpreter/ir/decoder.h"

namespace lockstep::interpreter {

using namespace ir;

namespace {

// For each lane of a quad, from the lowest two bits up, the lane that it reads.
constexpr uint8_t all_read(unsigned lane) { return static_cast<uint8_t>(lane * 0b01010101); }
constexpr uint8_t left = 0b10100000, right = 0b11110101, top = 0b01000100, bottom = 0b11101110;

}  // namespace

Slot Decoder::output_slot(uint32_t number) {
  for (const auto& [known, held] : code_.outputs) {
    if (known == number) return held;
  }
  return code_.outputs.emplace_back(number, new_slot(32, SlotData::Start::garbage)).second;
}

void Decoder::wrap_entry() {
  enter(module_.entry);
  const auto for_each_part = [&](Space space, const auto& visit) {
    for (const Variable id : module_.variables.ids()) {
      const VariableData& variable = module_.variables[id];
      if (variable.space != space || variable.type.is_none()) continue;
      for (const Varying& part : varyings_of(types_, variable)) {
        visit(variable, part, Address{constant(64, variable_addresses_[id] + part.offset)}, new_parts(part.type));
      }
    }
  };
  code_.entry_begin = next_step();
  for_each_part(Space::input, [&](const VariableData& variable, const Varying& part, Address address, uint32_t first) {
    for (uint32_t c = 0; c < part.type.components; ++c) {
      emit({.action = Action::input,
            .dst = parts_[first + c],
            .offset = part.slot + c,
            .target = static_cast<uint32_t>(variable.interpolation)});
    }
    transfer(Action::store, address, part.type, first, 0);
  });
  emit({.action = Action::call, .offset = index_of(module_.entry)});
  for_each_part(Space::output, [&](const VariableData&, const Varying& part, Address address, uint32_t first) {
    transfer(Action::load, address, part.type, first, 0);
    for (uint32_t c = 0; c < part.type.components; ++c) copy(output_slot(part.slot + c), parts_[first + c]);
  });
  code_.entry_end = next_step();
}

// What a helper's atomic gives is undefined.
void Decoder::emit_atomic(const Step& step) {
  if (module_.stage == ShaderStage::fragment && step.dst != Slot::none) {
    copy(step.dst, new_slot(bits(step.dst), SlotData::Start::garbage));
  }
  emit(step);
}

Slot Decoder::quad_value(Slot value, uint8_t pattern) {
  const Slot moved = new_slot(32);
  emit({.action = Action::quad, .dst = moved, .src = {value}, .offset = pattern});
  return moved;
}

void Decoder::decode_derivative(Value id) {
  const Op op = fn().op(id);
  const bool along_x = op == Op::ddx_fine || op == Op::ddx_coarse;
  for (unsigned c = 0; c < fn().type(id).components; ++c) {
    const Slot value = slot(fn().operand(id, 0), c), result = slot(id, c);
    const auto difference = [&](uint8_t to, uint8_t from, Slot dst) {
      const Slot end = quad_value(value, to);
      return alu(Op::fsub, 32, end, quad_value(value, from), fn()[id].flags, dst);
    };
    if (op <= Op::ddy_fine) {
      difference(along_x ? right : bottom, along_x ? left : top, result);
      continue;
    }
    const Slot first = difference(all_read(along_x ? 1 : 2), all_read(0), observed_ ? Slot::none : result);
    if (!observed_) continue;
    const Slot second = difference(all_read(3), all_read(along_x ? 2 : 1), Slot::none);
    emit({.action = Action::either, .dst = result, .src = {first, second}});
  }
}

void Decoder::decode_interpolation(Value id) {
  const Instr& instr = fn()[id];
  Step step{.action = Action::input, .offset = instr.imm, .target = instr.mode};
  if (instr.op < Op::load_input) {
    const Value pointer = fn().operand(id, 0);
    const std::optional<uint32_t> first = slot_of(module_, fn(), pointer);
    if (!first) throw StopRun(Status::unsupported, "interpolating an input that is chosen at run time");
    Interpolation how = module_.variables[root_variable(fn(), pointer)].interpolation;
    if (how != Interpolation::flat) how = is_linear(how) ? Interpolation::linear : Interpolation::perspective;
    step.offset = *first;
    step.target = static_cast<uint32_t>(how) + (how != Interpolation::flat && instr.op == Op::interpolate_at_centroid);
  }
  const Value last = instr.num_srcs == 0 ? Value::none : fn().operand(id, instr.num_srcs - 1U);
  if (instr.op == Op::interpolate_at_offset || instr.op == Op::input_at_offset)
    step.src = {slot(last, 0), slot(last, 1)};
  if (instr.op == Op::interpolate_at_sample || instr.op == Op::input_at_sample) step.src[2] = slot(last);
  for (unsigned c = 0; c < instr.type.components; ++c, ++step.offset) {
    step.dst = slot(id, c);
    emit(step);
  }
}

void Decoder::decode_image_access(Value id) {
  const Instr& instr = fn()[id];
  const ImageOperands at(instr.op, instr.num_srcs);
  const auto used = [&](Slot one) { return code_.slots[one].used = true, one; };
  const auto scalar = [&](unsigned i) {
    return i == ImageOperands::absent ? Slot::none : used(slot(fn().operand(id, i)));
  };
  const auto fill = [&](std::span<Slot> slots, Value value) {
    for (unsigned c = 0; c < fn().type(value).components; ++c) slots[c] = used(slot(value, c));
  };
  ImageAccess access{.component = instr.mode,
                     .offsets = unpack_offsets(instr.imm),
                     .image = scalar(0),
                     .sampler = scalar(at.sampler),
                     .level = scalar(at.level),
                     .reference = scalar(at.reference)};
  if (at.coordinate != ImageOperands::absent) {
    access.dimensions = fn().type(fn().operand(id, at.coordinate)).components;
    fill(access.coordinate, fn().operand(id, at.coordinate));
  }
  if (at.gradient != ImageOperands::absent) {
    fill(access.along_x, fn().operand(id, at.gradient));
    fill(access.along_y, fn().operand(id, at.gradient + 1));
  }
  const bool is_atomic = instr.op == Op::image_atomic, stores = instr.op == Op::image_store;
  if (!is_atomic) fill(access.data, stores ? fn().operand(id, at.data) : id);
  const Slot address = is_atomic ? new_slot(64) : Slot::none;
  const bool skips_helpers = (is_atomic || stores) && module_.stage == ShaderStage::fragment;
  emit({.action = Action::image,
        .skips_helpers = skips_helpers,
        .op = instr.op,
        .dst = stores      ? Slot::none
               : is_atomic ? address
                           : access.data[0],
        .src = {access.image, access.coordinate[0], access.coordinate[1], stores ? access.data[0] : access.level},
        .offset = code_.image_accesses.size()});
  code_.image_accesses.push_back(access);
  if (!is_atomic) return;
  const bool compares = instr.num_srcs == 4;
  emit_atomic({.action = Action::atomic,
               .skips_helpers = skips_helpers,
               .bounds = launch_.robustness == Robustness() ? Bounds::unchecked : Bounds::texel,
               .op = compares ? Op::atomic_cmpxchg : Op::atomic,
               .form = alu_form(module_, compares ? Op::mov : instr.combine, 32, 32),
               .dst = !observed_ || is_used_[id] ? slot(id) : Slot::none,
               .src = {address, scalar(at.data), compares ? scalar(at.data + 1) : Slot::none}});
}

void Decoder::decode_graphics(Value id) {
  const Instr& instr = fn()[id];
  const Op op = instr.op;
  if (is_image_access(op)) return decode_image_access(id);
  if (is_derivative(op)) return decode_derivative(id);
  if (op == Op::store_output) {
    const Type type = fn().type(fn().operand(id, 0));
    for (uint32_t c = 0; c < type.components; ++c) {
      const Slot value = slot(fn().operand(id, 0), c);
      emit({.action = Action::copy,
            .is_float = type.is_float(),
            .dst = output_slot(static_cast<uint32_t>(instr.imm) + c),
            .src = {value}});
    }
  } else if (op >= Op::interpolate_at_centroid) {
    decode_interpolation(id);
  } else if (op == Op::discard || op == Op::demote) {
    emit({.action = Action::discard, .op = op});
  } else {
    for (unsigned c = 0; c < instr.type.components; ++c)
      emit({.action = Action::input, .op = op, .dst = slot(id, c), .offset = c});
  }
}

}  // namespace lockstep::interpreter
