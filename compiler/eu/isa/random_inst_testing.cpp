#include "compiler/eu/isa/random_inst_testing.h"

#include "compiler/eu/isa/gen9/descriptors.h"
#include "compiler/eu/isa/gen9/device.h"
#include "support/bits.h"

namespace lockstep::eu {
namespace {

constexpr std::array integer_types{Type::ud, Type::d,  Type::ud, Type::d,  Type::uw,
                                   Type::w,  Type::ub, Type::b,  Type::uq, Type::q};
constexpr std::array float_types{Type::f, Type::f, Type::df, Type::hf};

Type random_type(Random& random, bool real) { return real ? random.pick(float_types) : random.pick(integer_types); }

Operand random_place(Random& random, Type type, uint32_t registers) {
  Operand operand = source(File::grf, random.below(registers), type);
  if (random.percent(25)) operand.offset = static_cast<int32_t>(random.below(32 / size_of(type)) * size_of(type));
  if (random.percent(5)) {
    operand.file = random.pick({File::address, File::accumulator, File::flag, File::channel_enable, File::state});
    operand.number = operand.file == File::flag ? random.below(2) : 0;
  } else if (random.percent(3)) {
    operand.address = static_cast<uint8_t>(random.below(16));
    operand.number = 0;
    operand.offset = static_cast<int32_t>(random.below(1024)) - 512;
  }
  return operand;
}

Operand random_source(Random& random, const Inst& inst, Type type, uint32_t registers) {
  if (random.percent(15)) {
    if (random.percent(90)) return immediate(type, random_element(random, type));
    const Type vector_type = is_float(type) ? Type::vf : random.pick({Type::v, Type::uv});
    return immediate(vector_type, random.next() >> 32);
  }
  Operand operand = random_place(random, type, registers);
  operand.negate = random.percent(15);
  operand.abs = random.percent(8);
  if (inst.exec_size == 1 || random.percent(20)) return operand;
  operand.region = strided(1);
  if (info(inst.op).format == Format::ternary || random.percent(40)) return operand;
  Region& region = operand.region;
  region.width = random.pick<uint8_t>({1, 2, 4, 8, 8, 16});
  region.horizontal = random.pick<uint8_t>({0, 1, 1, 2, 4});
  region.vertical = random.pick<uint8_t>({0, 1, 2, 4, 8, 16});
  if (random.percent(60)) region.vertical = region.width * region.horizontal;
  if (operand.is_indirect() && random.percent(50)) region.vertical = Region::address_per_row;
  return operand;
}

void choose_controls(Random& random, Inst& inst) {
  inst.exec_size = random.pick<uint8_t>({1, 2, 4, 8, 8, 8, 16, 16, 32});
  if (random.percent(25)) inst.first_channel = static_cast<uint8_t>(4 * random.below(8));
  inst.no_mask = random.percent(25);
  inst.saturate = random.percent(10);
  inst.writes_accumulator = random.percent(5);
  if (random.percent(30)) {
    inst.predicate = random.percent(80) ? Predicate::normal : static_cast<Predicate>(random.between(2, 13));
    inst.invert_predicate = random.percent(40);
  }
  if (inst.op == Opcode::cmp || inst.op == Opcode::csel || random.percent(25)) {
    inst.condition = static_cast<Condition>(random.pick({1, 2, 3, 4, 4, 5, 5, 6, 9}));
  }
  if ((inst.predicate != Predicate::none || inst.condition != Condition::none) && random.percent(50)) {
    inst.flag = static_cast<uint8_t>(random.below(4));
  }
  if (inst.op == Opcode::math)
    inst.function = static_cast<MathFunction>(random.pick({1, 2, 3, 4, 5, 6, 7, 9, 10, 12, 13}));
}

Inst candidate(Random& random, Opcode op, uint32_t registers) {
  Inst inst{.op = op};
  choose_controls(random, inst);
  const bool real = info(op).domain == Domain::any ? random.percent(45) : info(op).domain == Domain::real;
  const Type type = random_type(random, real);
  for (unsigned i = 0; i < source_count(inst); ++i) {
    const Type source_type = random.percent(80) ? type : random_type(random, real);
    inst.src[i] = random_source(random, inst, source_type, registers);
  }
  const bool converts = random.percent(op == Opcode::mov ? 60 : 25);
  const bool real_result = real != random.percent(35);
  const Type dst_type = converts ? random_type(random, real_result) : type;
  inst.dst = random.percent(10) ? null_destination(dst_type) : random_place(random, dst_type, registers);
  inst.dst.region.horizontal = info(op).format == Format::ternary ? 1 : random.pick<uint8_t>({1, 1, 1, 1, 2, 4});
  return inst;
}

}  // namespace

uint64_t random_element(Random& random, Type type) {
  const unsigned bits = 8 * size_of(type);
  const uint64_t any = random.next(), all = low_mask(bits), sign = sign_bit(bits);
  if (random.percent(30)) return any & all;
  if (!is_float(type))
    return (random.pick<uint64_t>({0, sign, 32, uint64_t{1} << any % 64}) + random.below(5) - 2) & all;

  const unsigned fraction_bits = bits == 16 ? 10 : bits == 32 ? 23 : 52;
  const uint64_t top = (sign - 1) >> fraction_bits, bias = top / 2, ones = low_mask(fraction_bits);
  const uint64_t near_one = bias - 14 + random.below(28), near_integer_limit = bias + random.pick({15, 31, 32, 63, 64});
  const uint64_t exponent = random.pick<uint64_t>({0, 1, bias, bias, near_one, near_one, near_one, near_one,
                                                   std::min(near_integer_limit, top), bias / 2, top - 1, top});
  const uint64_t few_bits = any << random.below(fraction_bits);  // Short significands make ties.
  const uint64_t fraction = random.pick<uint64_t>({0, 1, ones, any, few_bits, few_bits}) & ones;
  return (any & sign) | exponent << fraction_bits | fraction;
}

Inst end_of_thread(uint32_t payload_register) {
  return {.op = Opcode::send,
          .exec_size = 8,
          .no_mask = true,
          .src = {source(File::grf, payload_register, Type::ud)},
          .descriptor = gen9::pack({.kind = MessageKind::end_of_thread}, Opcode::send)};
}

Inst random_alu_inst(Random& random, Level level, uint32_t registers) {
  Opcode op = random.pick({Opcode::mov, Opcode::mov, Opcode::sel, Opcode::cmp, Opcode::add, Opcode::mul, Opcode::mad});
  if (random.percent(50)) {
    do op = static_cast<Opcode>(random.below(static_cast<size_t>(Opcode::rol)));
    while (!is_alu(op) || op == Opcode::smov || op == Opcode::madm);
  }
  while (true) {
    const Inst inst = candidate(random, op, registers);
    if (broken_rule(gen9::device, inst, level)) continue;
    if (!validate(gen9::device, std::array{inst, end_of_thread(gen9::hardware_registers - 1)}, level,
                  gen9::hardware_registers))
      return inst;
  }
}

}  // namespace lockstep::eu
