// Runs the loop's integer arithmetic on constants, so any step and any comparison will do, wrapping included.
#include "compiler/analysis/trip_count.h"

#include <algorithm>

#include "compiler/ir/evaluate.h"
#include "compiler/ir/query.h"

namespace lockstep::analysis {

using namespace ir;

namespace {

using Known = std::optional<uint64_t>;

// For `Bug::trip_count_unlike_steps`: the same operation on the same first operand.
bool start_alike(const Function& fn, Value a, Value b) {
  return is_alu(fn.op(a)) && fn.op(a) == fn.op(b) && fn.operand(a, 0) == fn.operand(b, 0);
}

// For `Bug::trip_count_32_bit`: a step or a comparison takes its operands for 32-bit integers.
void assume_words(AluForm& form, std::array<uint64_t, 4>& operands) {
  const bool steps = form.op >= Op::iadd && form.op <= Op::imul, compares = form.op >= Op::ieq && form.op <= Op::uge;
  if (!steps && !compares) return;
  for (uint64_t& operand : operands) operand &= UINT32_MAX;
  form.source_bits = 32;
  if (steps) form.result_bits = 32;
}

}  // namespace

class TripCounter::Simulation {
 public:
  Simulation(TripCounter& owner, Node loop)
      : module_(owner.module_),
        fn_(owner.fn_),
        plants_(owner.plants_),
        loop_(loop),
        round_(++owner.round_),
        memo_(owner.memo_) {
    memo_.grown_to(static_cast<Value>(fn_.instrs.size()));
    for (Value phi : phis(fn_, first_block(fn_, loop))) {
      const Value initial = phi_source(fn_, phi, fn_[loop].before);
      if (initial != Value::none && is_followed(fn_.type(phi))) counters_.emplace_back(phi, value_of(initial));
    }
    start_round();
  }

  Known value_of(Src src, unsigned depth = 0) {
    src = trace_component(fn_, src, 0);
    const Instr& instr = fn_[src.value];
    if (!is_followed(instr.type) || !(instr.type.is_int() || instr.type.is_bool())) return std::nullopt;
    if (instr.op == Op::constant) return instr.imm;
    if (memo_[src.value].round != round_) {
      memo_[src.value] = {round_, std::nullopt};
      if (depth < max_depth) memo_[src.value].value = compute(src.value, depth + 1);
    }
    return memo_[src.value].value;
  }

  void next_round() {
    for (auto& counter : counters_) {
      const Value next = phi_source(fn_, counter.first, last_block(fn_, loop_));
      counter.second = next != Value::none ? value_of(next) : std::nullopt;
    }
    start_round();
  }

  // For `Bug::trip_count_first_round`: the last round in which an exit that fires at once would still fire.
  uint32_t last_round_taken(const TripCount& exit, uint32_t max_rounds) {
    for (uint32_t round = 0; round < max_rounds; ++round) {
      next_round();
      const Known test = value_of(condition(fn_, exit.exit));
      if (test != uint64_t{exit.breaks_if}) return test ? round : 0;
    }
    return 0;
  }

 private:
  static constexpr unsigned max_depth = 16;

  // One number is kept for each value, which of a vector would be the first component.
  bool is_followed(Type type) const { return type.components == 1 || plants_.planted(Bug::trip_count_ignores_swizzle); }

  void start_round() {
    ++round_;
    std::erase_if(counters_, [](const auto& counter) { return !counter.second; });
    for (const auto& counter : counters_) memo_[counter.first] = {round_, counter.second};
  }

  Known compute(Value id, unsigned depth) {
    const Instr& instr = fn_[id];
    if (instr.op == Op::phi) return instr.block == first_block(fn_, loop_) ? std::nullopt : common_value(id, depth);
    if (!is_alu(instr.op) || is_integer_division(instr.op)) return std::nullopt;
    std::array<uint64_t, 4> operands{};
    for (unsigned i = 0; i < instr.num_srcs; ++i) {
      const Known operand = value_of(fn_.src(id, i), depth);
      if (!operand) return std::nullopt;
      operands[i] = *operand;
    }
    AluForm form = alu_form(module_, fn_, id);
    if (plants_.planted(Bug::trip_count_32_bit)) assume_words(form, operands);
    return evaluate(form, operands);
  }

  // Outside the loop a phi's source may be from an earlier visit to it.
  Known common_value(Value phi, unsigned depth) {
    if (!contains(fn_, loop_, fn_[phi].block)) return std::nullopt;
    Known common;
    for (const Src& src : fn_.srcs(phi)) {
      if (common && plants_.planted(Bug::trip_count_unlike_steps) && start_alike(fn_, fn_.operand(phi, 0), src.value))
        continue;
      const Known value = value_of(src.value, depth);
      if (!value || (common && common != value)) return std::nullopt;
      common = value;
    }
    return common;
  }

  const Module& module_;
  const Function& fn_;
  const Plants& plants_;
  Node loop_;
  uint32_t& round_;
  Arena<Value, Memo>& memo_;
  std::vector<std::pair<Value, Known>> counters_;
};

namespace {

bool holds_continue(const Function& fn, Node node, Node loop) {
  for (Block block : blocks(fn, node)) {
    if (fn.op(fn[block].last) == Op::jump_continue && jump_scope(fn, block) == loop) return true;
  }
  return false;
}

// Those that every lane tests in every round.
std::vector<TripCount> find_exits(const Function& fn, Node loop) {
  std::vector<TripCount> exits;
  for (Block block : top_blocks(fn, fn[loop].first)) {
    const Node node = fn[block].after;
    if (node == Node::none || holds_continue(fn, node, loop)) break;
    if (fn[node].kind != NodeKind::if_) continue;
    for (Arm arm : arms(fn, node)) {
      if (fn.op(fn[fn[arm].last].last) == Op::jump_break) exits.push_back({0, node, arm == fn[node].first});
    }
  }
  return exits;
}

}  // namespace

std::optional<TripCount> TripCounter::count(Node loop, uint32_t max_rounds) {
  const Function& fn = fn_;
  std::vector<TripCount> exits = find_exits(fn, loop);
  if (exits.empty()) return std::nullopt;
  Simulation simulation(*this, loop);
  for (uint32_t round = 0; round <= max_rounds && !exits.empty(); ++round, simulation.next_round()) {
    std::erase_if(exits, [&](const TripCount& exit) { return !simulation.value_of(condition(fn, exit.exit)); });
    for (TripCount& exit : exits) {
      exit.rounds = simulation.value_of(condition(fn, exit.exit)) == uint64_t{exit.breaks_if} ? round : round + 1;
    }
    // In source order: of two exits that fire in one round, the code between them must not run.
    const auto first =
        std::find_if(exits.begin(), exits.end(), [&](const TripCount& exit) { return exit.rounds == round; });
    if (first == exits.end()) continue;
    TripCount trip = *first;
    if (round == 0 && plants_.planted(Bug::trip_count_first_round)) {
      trip.rounds = simulation.last_round_taken(trip, max_rounds);
      if (trip.rounds != 0) return trip;
    }
    exits.erase(first);
    trip.outrun = std::move(exits);
    return trip;
  }
  return std::nullopt;
}

}  // namespace lockstep::analysis
