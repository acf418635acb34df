// List scheduling between control-flow instructions: what heads the longest chain of latencies goes first.
//
// Running an instruction ahead of its turn keeps its result in registers for longer. The results held that way may
// take only the registers that the block leaves spare, so a block that is short of them keeps its order.
#include <algorithm>

#include "compiler/eu/isa/message.h"
#include "compiler/eu/passes/passes.h"
#include "compiler/eu/program/liveness.h"

namespace lockstep::eu {
namespace {

constexpr uint32_t none = ~0U;

// In cycles, roughly.
uint32_t latency(const Inst& inst) { return is_send(inst.op) ? 200 : inst.op == Opcode::math ? 22 : 14; }

// Nothing may cross an else or an endif either: it would run under another mask.
bool ends_stretch(const PassContext& context, const Inst& inst) {
  if (inst.op == Opcode::else_ || inst.op == Opcode::endif) return !context.planted(Bug::sched_across_endif);
  return is_control(inst);
}

// For `Bug::sched_shared_atomic`.
bool is_shared_atomic(const Inst& inst) {
  if (!is_send(inst.op)) return false;
  const Result<Message> message = unpack(inst.descriptor);
  return message && message->kind == MessageKind::atomic && message->surface == shared_surface;
}

// The registers of the budget that are free throughout a block, less a quarter for gaps in the allocation.
int32_t spare_registers(const MachineProgram& program, Liveness& liveness, uint32_t block, uint32_t budget) {
  std::vector<uint32_t> parked;
  liveness.parked_in(block, parked);
  liveness.start_at_end(block);
  uint32_t fixed = program.registers[payload_register].size, peak = liveness.live_size();
  for (uint32_t number : parked) fixed += liveness.is_live(number) ? 0 : program.registers[number].size;
  for (uint32_t at = liveness.blocks()[block].end; at-- > liveness.blocks()[block].begin;) {
    liveness.step_back_over(program.code[at]);
    peak = std::max(peak, liveness.live_size());
  }
  return static_cast<int32_t>(budget - budget / 4) - static_cast<int32_t>(fixed + peak);
}

class Scheduler {
 public:
  Scheduler(MachineProgram& program, const PassContext& context)
      : program_(program), context_(context), resources_(program.register_count() + State::count) {}

  bool schedule(uint32_t begin, uint32_t end, int32_t spare) {
    if (end - begin < 2 || spare <= 0) return false;
    begin_ = begin;
    find_dependences(end - begin);
    choose_order(spare);
    if (std::is_sorted(order_.begin(), order_.end())) return false;
    saved_.assign(program_.code.begin() + begin, program_.code.begin() + end);
    for (uint32_t i = 0; i < order_.size(); ++i) program_.code[begin + i] = saved_[order_[i]];
    return true;
  }

 private:
  struct Node {
    uint32_t successors = none;  // A list in `links_`.
    uint32_t waits_for = 0;
    uint32_t height = 0;
    bool done = false;
  };
  struct Link {
    uint32_t node, next;
  };
  // A virtual register or a piece of `State`, seen from the end of the stretch.
  struct Resource {
    uint32_t stretch = none;
    uint32_t writer = none;
    uint32_t readers = none;  // Before that writer; a list in `links_`.
  };

  const Inst& inst(uint32_t node) const { return program_.code[begin_ + node]; }

  void push(uint32_t& list, uint32_t node) {
    links_.push_back({node, list});
    list = static_cast<uint32_t>(links_.size() - 1);
  }

  Resource& resource(uint32_t index) {
    if (resources_[index].stretch != begin_) resources_[index] = {.stretch = begin_};
    return resources_[index];
  }

  void keep_before(uint32_t node, uint32_t later, uint32_t delay) {
    if (later == none || later == node) return;
    push(nodes_[node].successors, later);
    ++nodes_[later].waits_for;
    nodes_[node].height = std::max(nodes_[node].height, nodes_[later].height + delay);
  }

  void add_write(uint32_t node, Resource& written) {
    for (uint32_t link = written.readers; link != none; link = links_[link].next) {
      keep_before(node, links_[link].node, latency(inst(node)));
    }
    keep_before(node, written.writer, 0);
    const bool is_implicit = inst(node).writes_accumulator;
    if (!is_implicit || !context_.planted(Bug::sched_implicit_acc)) written.writer = node;
    written.readers = none;
  }

  void add_read(uint32_t node, Resource& read) {
    keep_before(node, read.writer, 0);
    push(read.readers, node);
  }

  void find_dependences(uint32_t count) {
    nodes_.assign(count, {});
    links_.clear();
    for (uint32_t node = count; node-- > 0;) {
      const Inst& current = inst(node);
      const uint32_t first_state = program_.register_count();
      const bool seems_to_read = context_.planted(Bug::sched_shared_atomic) && is_shared_atomic(current);
      for (unsigned state = seems_to_read ? 0 : state_written(current); state != 0; state &= state - 1) {
        add_write(node, resource(first_state + std::countr_zero(state)));
      }
      if (is_register(current.dst) && context_.planted(Bug::sched_write_after_write)) {
        resource(current.dst.number).writer = none;
      }
      if (is_register(current.dst)) add_write(node, resource(current.dst.number));
      for (unsigned state = state_read(current); state != 0; state &= state - 1) {
        add_read(node, resource(first_state + std::countr_zero(state)));
      }
      for (const Operand& operand : current.src) {
        if (is_register(operand)) add_read(node, resource(operand.number));
      }
    }
  }

  int32_t result_size(uint32_t node) const {
    return is_register(inst(node).dst) ? program_.registers[inst(node).dst.number].size : 0;
  }

  void make_ready(uint32_t node) {
    ready_.push_back(uint64_t{nodes_[node].height} << 32 | ~node);
    std::push_heap(ready_.begin(), ready_.end());
  }

  uint32_t most_urgent() {
    while (nodes_[~static_cast<uint32_t>(ready_.front())].done) {
      std::pop_heap(ready_.begin(), ready_.end());
      ready_.pop_back();
    }
    return ~static_cast<uint32_t>(ready_.front());
  }

  void choose_order(int32_t spare) {
    order_.clear();
    ready_.clear();
    for (uint32_t node = 0; node < nodes_.size(); ++node) {
      if (nodes_[node].waits_for == 0) make_ready(node);
    }
    // `in_turn` is the first unscheduled node in the original order. All before it are done, so it is always ready.
    for (uint32_t in_turn = 0; in_turn < nodes_.size();) {
      const uint32_t urgent = most_urgent(), node = result_size(urgent) <= spare ? urgent : in_turn;
      spare -= result_size(node);
      nodes_[node].done = true;
      order_.push_back(node);
      for (uint32_t link = nodes_[node].successors; link != none; link = links_[link].next) {
        if (--nodes_[links_[link].node].waits_for == 0) make_ready(links_[link].node);
      }
      for (; in_turn < nodes_.size() && nodes_[in_turn].done; ++in_turn) spare += result_size(in_turn);
    }
  }

  MachineProgram& program_;
  const PassContext& context_;
  uint32_t begin_ = 0;
  std::vector<Resource> resources_;
  std::vector<Node> nodes_;
  std::vector<Link> links_;
  std::vector<uint64_t> ready_;  // A heap: the highest first, and of those the earliest.
  std::vector<uint32_t> order_;
  std::vector<Inst> saved_;
};

}  // namespace

bool schedule_instructions(MachineProgram& program, const PassContext& context) {
  Liveness liveness(program);
  Scheduler scheduler(program, context);
  bool progress = false;
  uint32_t begin = 0;
  for (uint32_t block = 0; block < liveness.blocks().size(); ++block) {
    const int32_t spare = spare_registers(program, liveness, block, context.options.registers);
    // A stretch that runs up to a label belongs to the block before it.
    const uint32_t last = std::min(liveness.blocks()[block].end, program.size() - 1);
    for (uint32_t at = std::max(begin, liveness.blocks()[block].begin); at <= last; ++at) {
      if (!ends_stretch(context, program.code[at])) continue;
      progress |= scheduler.schedule(begin, at, spare);
      begin = at + 1;
    }
  }
  return progress;
}

}  // namespace lockstep::eu
