// An input that is an edge value seldom gives one after an operation or two. So for each computed operand we wish for
// one in some invocation, and work back to an input: at each operation a few likely values of one operand are tried.
#include "fuzz/gen/edges.h"

#include <algorithm>
#include <cmath>

#include "compiler/ir/evaluate.h"
#include "compiler/ir/floats.h"
#include "compiler/ir/query.h"
#include "fuzz/gen/contents.h"

namespace lockstep::gen {
namespace {

constexpr uint8_t most_height = 5;
constexpr uint32_t wishes_for_each_operand = 2, tries_for_each_wish = 2;

// Its product with an odd number is 1.
uint64_t inverse_of(uint64_t odd) {
  uint64_t inverse = odd;
  for (int step = 0; step < 5; ++step) inverse *= 2 - odd * inverse;
  return inverse;
}

// Machines differ in the NaN that they compute.
uint64_t with_one_nan(uint64_t bits, Type type) {
  return type.is_float() && ir::is_nan(bits, type.bits) ? low_mask(type.bits - 1U) : bits;
}

struct Guesses {
  std::array<uint64_t, 16> values{};
  size_t count = 0;

  void add(std::initializer_list<uint64_t> more) {
    for (const uint64_t value : more) values[count++] = value;
  }
};

// For an operand of `type`, if the result is to be `wanted` and the other operand is `other`.
Guesses guesses_for(Type type, Type result, uint64_t wanted, uint64_t other, uint64_t now) {
  Guesses guesses;
  const unsigned bits = type.bits, count = static_cast<unsigned>(other % bits);
  if (type.is_bool()) {
    guesses.add({0, 1});
  } else if (result.is_bool()) {
    guesses.add({other, other + 1, other - 1, other ^ sign_bit(bits)});
    if (type.is_float()) guesses.add({ir::infinity_bits(bits), low_mask(bits - 1)});
  } else if (type.is_float()) {
    const double to =
        result.is_float() ? ir::to_double(wanted, result.bits) : static_cast<double>(sign_extend(wanted, result.bits));
    const double by = ir::to_double(other, bits);
    for (const double number : {to, -to, to - by, by - to, to + by, by == 0 ? to : to / by})
      guesses.add({with_one_nan(ir::from_double(number, bits), type)});
  } else if (result.is_float()) {
    const double to = ir::to_double(wanted, result.bits);
    if (std::fabs(to) < power_of_two(63)) guesses.add({static_cast<uint64_t>(static_cast<int64_t>(to))});
  } else {
    guesses.add({wanted, static_cast<uint64_t>(sign_extend(wanted, result.bits)), 0 - wanted, ~wanted, wanted - other,
                 other - wanted, wanted + other, wanted ^ other, wanted | (now & ~other), wanted << count,
                 wanted >> count, wanted * other,
                 (wanted >> std::countr_zero(other | sign_bit(64))) *
                     inverse_of(other >> std::countr_zero(other | sign_bit(64)))});
  }
  return guesses;
}

class EdgeSearch {
 public:
  EdgeSearch(Context& c, ir::FunctionId function, Bytes& inputs, std::vector<uint8_t>& taken)
      : c_(c),
        fn_(c.module.functions[function]),
        record_(c.record(RecordKind::input)),
        inputs_(inputs),
        taken_(taken),
        nodes_(fn_.instrs.size()) {
    for (const InputLoad& one : c.input_loads) {
      if (one.function == function) nodes_[one.load] = {1, true, one.member};
    }
    for (const Value id : fn_.instrs.ids()) classify(id);
  }

  void run(std::span<const uint32_t> invocations) {
    std::vector<std::pair<Value, unsigned>> operands;
    for (const Value id : ir::instrs(fn_)) {
      for (unsigned i = 0; i < fn_[id].num_srcs; ++i) {
        const Node& node = nodes_[fn_.operand(id, i)];
        if (node.is_steerable && node.height > 1 && fn_.op(id) != Op::store) operands.emplace_back(id, i);
      }
    }
    c_.bulk.shuffle(operands);
    for (uint32_t round = 0; round < wishes_for_each_operand; ++round) {
      for (const auto& [user, place] : operands) {
        for (uint32_t tries = 0; tries < tries_for_each_wish; ++tries) {
          base_ = size_t{c_.bulk.pick(invocations)} * record_.stride();
          if (wish(user, place)) break;
        }
      }
    }
  }

 private:
  struct Node {
    uint8_t height = 0;  // 0 if its value cannot be worked out.
    bool is_steerable = false;
    uint32_t member = 0;  // That a load reads.
  };

  void classify(Value id) {
    const Op op = fn_.op(id);
    if (op == Op::constant) nodes_[id].height = 1;
    const bool is_simple = op == Op::vec || (ir::is_alu(op) && is_exact_operation(op)) ||
                           (op == Op::bitcast && fn_.type(fn_.operand(id, 0)).bits == fn_.type(id).bits);
    if (!is_simple || !fn_.type(id).is_numeric()) return;
    Node node;
    for (const ir::Src src : fn_.srcs(id)) {
      const Node& below = nodes_[src.value];
      if (below.height == 0 || below.height == most_height) return;
      node = {std::max<uint8_t>(node.height, below.height + 1), node.is_steerable || below.is_steerable};
    }
    nodes_[id] = node;
  }

  size_t place_of(Value load, unsigned component) const {
    return base_ + record_.members[nodes_[load].member].offset + size_t{component} * fn_.type(load).component_bytes();
  }

  uint64_t operand_value(Value id, unsigned i, unsigned component) {
    const ir::Src src = fn_.src(id, i);
    return value(src.value, src.component(component));
  }

  std::array<uint64_t, 4> operand_values(Value id, unsigned component) {
    std::array<uint64_t, 4> values{};
    for (unsigned i = 0; i < fn_[id].num_srcs; ++i) values[i] = operand_value(id, i, component);
    return values;
  }

  uint64_t value(Value id, unsigned component) {
    switch (fn_.op(id)) {
      case Op::constant: return fn_[id].imm;
      case Op::vec: return operand_value(id, component, 0);
      case Op::bitcast: return operand_value(id, 0, component);
      case Op::load:
        return read_bytes(&inputs_[read_.emplace_back(place_of(id, component))], fn_.type(id).component_bytes());
      default:
        return with_one_nan(ir::evaluate(ir::alu_form(c_.module, fn_, id), operand_values(id, component)),
                            fn_.type(id));
    }
  }

  bool steer_operand(Value id, unsigned i, unsigned component, uint64_t wanted) {
    const ir::Src src = fn_.src(id, i);
    return nodes_[src.value].is_steerable && steer(src.value, src.component(component), wanted);
  }

  bool steer_input(Value load, unsigned component, uint64_t wanted) {
    const size_t place = place_of(load, component);
    const Type type = fn_.type(load).scalar();
    if (taken_[place] != 0 || !is_allowed(c_.profile, type, record_.fills[nodes_[load].member], wanted)) return false;
    write_bytes(&inputs_[read_.emplace_back(place)], type.component_bytes(), wanted);
    return true;
  }

  bool steer(Value id, unsigned component, uint64_t wanted) {
    const ir::Instr& instr = fn_[id];
    if (instr.op == Op::load) return steer_input(id, component, wanted);
    if (instr.op == Op::vec) return steer_operand(id, component, 0, wanted);
    if (instr.op == Op::bitcast) return steer_operand(id, 0, component, wanted);
    unsigned i = c_.bulk.below(instr.num_srcs);
    while (!nodes_[fn_.operand(id, i)].is_steerable) i = (i + 1) % instr.num_srcs;

    const Type type = fn_.type(fn_.operand(id, i));
    const ir::AluForm form = ir::alu_form(c_.module, fn_, id);
    std::array<uint64_t, 4> values = operand_values(id, component);
    const Guesses guesses = guesses_for(type, instr.type, wanted, values[i == 0], values[i]);
    const size_t first = c_.bulk.below(guesses.count);
    for (size_t n = 0; n < guesses.count; ++n) {
      values[i] = guesses.values[(first + n) % guesses.count] & low_mask(type.bits);
      if (with_one_nan(ir::evaluate(form, values), instr.type) == wanted)
        return steer_operand(id, i, component, values[i]);
    }
    return false;
  }

  // For an extreme value, or for one at or beside another operand's.
  bool wish(Value user, unsigned place) {
    const ir::Instr& instr = fn_[user];
    const Type type = fn_.type(fn_.operand(user, place));
    const bool is_alu = ir::is_alu(instr.op);
    const unsigned component = c_.bulk.below(ir::components_read(fn_, user, place));
    const Value other = is_alu && instr.num_srcs == 2 ? fn_.operand(user, 1 - place) : Value::none;
    read_.clear();
    const bool follows = nodes_[other].height != 0 && fn_.type(other).scalar() == type.scalar() && c_.bulk.percent(45);
    const uint64_t wanted =
        follows ? beside(c_.bulk, type, operand_value(user, 1 - place, component)) : c_.bulk.pick(extremes_of(type));
    if (!steer_operand(user, place, component, with_one_nan(wanted, type))) return false;
    for (const size_t at : read_) taken_[at] = 1;
    return true;
  }

  Context& c_;
  const ir::Function& fn_;
  const Record& record_;
  Bytes& inputs_;
  std::vector<uint8_t>& taken_;  // For each byte of the inputs, whether a wish that came true depends on it.
  Arena<Value, Node> nodes_;
  size_t base_ = 0;           // Of the invocation's structure.
  std::vector<size_t> read_;  // By the current wish.
};

}  // namespace

void steer_to_edges(Context& c, Bytes& inputs, std::span<const uint32_t> invocations) {
  std::vector<uint8_t> taken(inputs.size());
  for (const ir::FunctionId function : c.module.functions.ids())
    EdgeSearch(c, function, inputs, taken).run(invocations);
}

}  // namespace lockstep::gen
