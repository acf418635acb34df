// The time for one SIMD16 instruction, preparation included, when four threads run straight-line ALU code once each.
#include <benchmark/benchmark.h>

#include "compiler/eu/isa/message.h"
#include "interpreter/eu/simulator.h"

namespace lockstep::simulator {
namespace {

using namespace eu;

constexpr uint32_t virtual_registers = 4000;

Inst random_inst(Random& random) {
  const Opcode op = random.pick({Opcode::mov, Opcode::add, Opcode::mul, Opcode::xor_, Opcode::cmp, Opcode::sel});
  const Type type = op != Opcode::xor_ && random.percent(40) ? Type::f : Type::d;
  const auto number = [&] { return 2 * random.between(1, virtual_registers / 2 - 1); };
  Inst inst{.op = op, .exec_size = 16, .dst = destination(File::grf, number(), type)};
  for (unsigned i = 0; i < source_count(inst); ++i) {
    const Region region = strided(random.percent(80) ? 1 : 0);
    inst.src[i] = source(File::grf, number(), type, 0, region);
  }
  if (op == Opcode::cmp) inst.condition = Condition::lt;
  if (op == Opcode::sel) inst.predicate = Predicate::normal;
  return inst;
}

void simulate_alu_code(benchmark::State& state) {
  Kernel kernel{.interface = {.simd = 16, .workgroup_size = {64, 1, 1}}, .registers = virtual_registers};
  kernel.code.push_back({.op = Opcode::mov,
                         .dst = destination(File::control, 0, Type::ud),
                         .src = {immediate(Type::ud, FloatControl::keep_f_denormals)}});
  Random random(1);
  while (kernel.code.size() < 3000) kernel.code.push_back(random_inst(random));
  kernel.code.push_back({.op = Opcode::send,
                         .src = {source(File::grf, 0, Type::ud)},
                         .descriptor = pack({.kind = MessageKind::end_of_thread}, Opcode::send)});
  LOCKSTEP_CHECK(!validate(kernel.code, kernel.level, kernel.registers));

  Memory memory({});
  double instructions = 0;
  while (state.KeepRunning()) instructions += static_cast<double>(run(kernel, {}, memory, {}).steps);
  state.counters["each"] = {instructions, benchmark::Counter::kIsRate | benchmark::Counter::kInvert};
}
BENCHMARK(simulate_alu_code);

}  // namespace
}  // namespace lockstep::simulator
