#include "interpreter/ir/machine.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "compiler/ir/floats.h"
#include "compiler/ir/rounding.h"
#include "compiler/ir/signature.h"
#include "interpreter/ir/describe.h"
#include "interpreter/ir/draw.h"
#include "interpreter/ir/interpreter.h"
#include "interpreter/ir/tracer.h"

namespace lockstep::interpreter {
namespace {

// A campaign makes thousands of runs a second, so they share one allocation. No result depends on what it held.
uint32_t* storage_for(size_t words) {
  if (words > (size_t{1} << 29)) throw StopRun(Status::unsupported, "a workgroup that needs more than 2 GiB");
  thread_local std::vector<uint32_t> storage;
  if (storage.size() < words) storage = std::vector<uint32_t>(words + words / 4);
  return storage.data();
}

constexpr auto every_lane = [] {
  std::array<uint16_t, ir::max_invocations> lanes{};
  std::iota(lanes.begin(), lanes.end(), 0);
  return lanes;
}();

void blend_narrow(uint32_t* __restrict to, const uint32_t* __restrict from, const uint32_t* __restrict mask) {
  for (size_t i = 0; i < lane_chunk; ++i) to[i] ^= (to[i] ^ from[i]) & mask[i];
}

void blend_wide(uint32_t* __restrict to, const uint32_t* __restrict from, const uint32_t* __restrict mask) {
  for (size_t i = 0; i < lane_chunk; ++i) {
    to[2 * i] ^= (to[2 * i] ^ from[2 * i]) & mask[i];
    to[2 * i + 1] ^= (to[2 * i + 1] ^ from[2 * i + 1]) & mask[i];
  }
}

template <class Lane>
void flush_lanes(uint32_t* to, const uint32_t* from, unsigned bits, size_t begin, size_t end) {
  const auto exponent = static_cast<Lane>(ir::infinity_bits(bits)), sign = static_cast<Lane>(sign_bit(bits));
  for (size_t chunk = begin; chunk < end; chunk += lane_chunk) {
    std::array<Lane, lane_chunk> values;
    std::memcpy(values.data(), from + chunk * sizeof(Lane) / 4, sizeof values);
    for (Lane& value : values) value = (value & exponent) == 0 ? value & sign : value;
    std::memcpy(to + chunk * sizeof(Lane) / 4, values.data(), sizeof values);
  }
}

}  // namespace

Machine::Machine(const Code& code, const Launch& launch, Memory& memory, const RunOptions& options,
                 std::span<Observer* const> observers)
    : code_(code),
      launch_(launch),
      memory_(memory),
      options_(options),
      observers_(observers),
      invocations_(code.module->invocations()),
      padded_(align_up(invocations_, lane_chunk)),
      garbage_(mix(options.garbage_seed, 1)),
      slots_(code.slots.size()),
      locations_(observers.empty() ? 0 : invocations_),
      overruns_(launch.robustness == Robustness() ? 0 : invocations_),
      offsets_(padded_),
      partial_list_(invocations_),
      partial_mask_(padded_),
      whole_mask_(padded_) {
  std::fill_n(whole_mask_.begin(), invocations_, ~0U);
  for (Observer* observer : observers) ledger_ = ledger_ ? ledger_ : observer->ledger();
}

void Machine::allocate() {
  const size_t frame_words = size_t{align_up(code_.frame_bytes, 4) / 4} * padded_;
  const size_t temporary_words = size_t{5} * 2 * padded_;
  size_t words = frame_words + temporary_words;
  const size_t row = padded_;
  for (const SlotData& data : code_.slots.items()) words += data.used * row << (data.bits == 64);
  frames_ = storage_for(words);
  temporary_ = frames_ + frame_words;
  uint32_t* next = temporary_ + temporary_words;
  for (const Slot slot : code_.slots.ids()) {
    const SlotData data = code_.slots[slot];
    uint32_t* const lanes = slots_[slot] = next;
    next += data.used * row << (data.bits == 64);
    if (data.start == SlotData::Start::garbage && data.used) garbage_slots_.push_back(slot);
    if (data.start != SlotData::Start::constant) continue;
    const uint64_t pair = data.bits == 64 ? data.value : (data.value & low_mask(32)) * 0x100000001;
    for (uint32_t* at = lanes; at != next; at += lane_chunk) {
      for (size_t i = 0; i < lane_chunk; i += 2) std::memcpy(at + i, &pair, sizeof pair);
    }
  }
}

void Machine::begin() {
  allocate();
  memory_.begin_dispatch({.shared_bytes = code_.shared_bytes,
                          .constants = code_.constants,
                          .agents_per_subgroup = code_.subgroup_size(),
                          .garbage_seed = options_.garbage_seed,
                          .describe = [this](uint32_t step) { return describe(step); },
                          .name_of_byte =
                              [this](uint32_t region, uint64_t offset) {
                                return region == memory_.shared_region()
                                           ? name_in_shared_memory(code_, offset)
                                           : name_in_buffer(*code_.module, launch_, region, offset);
                              }});
}

Outcome Machine::run() {
  try {
    begin();
    for (const auto& id : launch_.only_groups) {
      workgroup_ = id;
      run_workgroup(invocations_);
    }
    auto& [x, y, z] = workgroup_;
    for (z = 0; z < launch_.groups[2] && launch_.only_groups.empty(); ++z) {
      for (y = 0; y < launch_.groups[1]; ++y) {
        for (x = 0; x < launch_.groups[0]; ++x) run_workgroup(invocations_);
      }
    }
  } catch (const StopRun& stopped) {
    return {stopped.status, stopped.message, steps_};
  }
  return {Status::ok, {}, steps_};
}

void Machine::run_workgroup(uint32_t lanes) {
  memory_.begin_workgroup();
  garbage_source_.fill(frames_, size_t{align_up(code_.frame_bytes, 4)} * padded_, garbage_);
  for (const Slot slot : garbage_slots_) {
    const SlotData& data = code_.slots[slot];
    garbage_source_.fill(slots_[slot], size_t{4} * padded_ << is_wide(slot), garbage_);
    for (uint32_t lane = 0; lane < padded_ && data.bits < 32; ++lane) slots_[slot][lane] &= (1U << data.bits) - 1;
  }
  activate(batch_ ? Lanes::of_batch(low_mask(lanes)) : Lanes::all(lanes));
  for (Observer* observer : observers_) observer->begin_workgroup(*this);
  run_range(code_.entry_begin, code_.entry_end);
}

void Machine::activate(const Lanes& lanes) {
  active_ = lanes;
  active_count_ = lanes.count();
  if (all_active()) {
    active_list_ = every_lane.data();
    mask_ = whole_mask_.data();
    chunks_begin_ = 0;
    chunks_end_ = padded_;
  } else if (active_count_ != 0) {
    lanes.list(partial_list_.data());
    active_list_ = partial_list_.data();
    chunks_begin_ = active().front() / lane_chunk * lane_chunk;
    chunks_end_ = align_up(active().back() + 1U, lane_chunk);
    uint32_t* const mask = partial_mask_.data();
    std::fill(mask + chunks_begin_, mask + chunks_end_, 0);
    for (const uint32_t lane : active()) mask[lane] = ~0U;
    mask_ = mask;
  }
}

Lanes Machine::lanes_where_false(Slot condition) const {
  static constexpr std::array<uint32_t, lane_chunk> bit_of{1, 2, 4, 8, 16, 32, 64, 128};
  Lanes lanes(invocations_);
  for (uint32_t chunk = chunks_begin_; chunk < chunks_end_; chunk += lane_chunk) {
    const uint32_t *values = slots_[condition] + chunk, *mask = mask_ + chunk;
    uint32_t members = 0;
    for (size_t i = 0; i < lane_chunk; ++i) members |= bit_of[i] & mask[i] & (values[i] == 0 ? ~0U : 0);
    lanes.add_eight(chunk, members);
  }
  return lanes;
}

// `first` is the innermost call's first entry.
void Machine::wait(size_t first, uint32_t at, const Lanes& lanes) {
  const auto place = std::find_if(waiting_.begin() + static_cast<ptrdiff_t>(first), waiting_.end(),
                                  [&](const Waiting& waiting) { return waiting.step <= at; });
  if (place != waiting_.end() && place->step == at) return place->lanes.add(lanes);
  waiting_.insert(place, {at, lanes});
}

[[gnu::always_inline]] inline void Machine::alu(const Step& step) {
  const std::array<const void*, 4> sources{slots_[step.src[0]], slots_[step.src[1]], slots_[step.src[2]],
                                           slots_[step.src[3]]};
  const bool is_whole = all_active();
  uint32_t* const result = is_whole ? slots_[step.dst] : temporary_;
  if (step.form.flush_sources || step.form.flush_result || step.form.rounding > ir::Rounding::nearest_even) {
    alu_with_modes(step, result, sources);
  } else {
    step.kernel(result, sources.data(), chunks_begin_, chunks_end_);
  }
  if (!is_whole) write_active(slots_[step.dst], temporary_, is_wide(step.dst));
}

void Machine::run_range(uint32_t begin, uint32_t end) {
  const Lanes entered = active_;
  const size_t first = waiting_.size();
  waiting_.push_back({end, Lanes(invocations_)});
  const Step* const steps = code_.steps.data();
  const bool is_observed = !observers_.empty();
  uint32_t earliest = end;  // Where lanes wait.
  for (uint32_t at = begin;;) {
    if (++steps_ > options_.step_limit) {
      throw StopRun(Status::out_of_steps, fmt::format("still running after {} steps", options_.step_limit));
    }
    if (at == earliest) {
      if (at == end) break;
      waiting_.back().lanes.add(active_);
      activate(waiting_.back().lanes);
      waiting_.pop_back();
      earliest = waiting_.back().step;
    }
    const Step& step = steps[at++];
    if (step.action == Action::alu && !is_observed) {
      alu(step);
      continue;
    }
    if (step.action < Action::jump || step.action > Action::call) {
      is_observed || step.skips_helpers ? observe(step) : execute(step);
      if (active_count_ == 0) at = earliest;  // All were discarded.
      continue;
    }
    for (Observer* observer : observers_) observer->before(*this, step);
    if (step.action == Action::call) {
      run_range(step.target, step.limit);
      if (active_count_ == 0) at = earliest;
      continue;
    }
    const Lanes leaving = step.action == Action::jump ? active_ : lanes_where_false(step.src[0]);
    const uint32_t count = leaving.count();
    if (count == active_count_ && step.target <= earliest) {
      at = step.target;
    } else if (count != 0) {
      wait(first, step.target, leaving);
      earliest = waiting_.back().step;
      active_.remove(leaving);
      activate(active_);
      if (active_count_ == 0) at = earliest;
    }
  }
  waiting_.resize(first);
  activate(batch_ ? Lanes::of_batch(entered.first_64() & ~discarded_) : entered);
}

void Machine::observe(const Step& step) {
  const uint64_t skipped = step.skips_helpers ? active_.first_64() & helpers_ : 0;
  if (skipped != 0) activate(Lanes::of_batch(active_.first_64() & ~skipped));
  if (active_count_ != 0) {
    for (Observer* observer : observers_) observer->before(*this, step);
    execute(step);
    for (Observer* observer : observers_) observer->after(*this, step);
  }
  if (skipped != 0) activate(Lanes::of_batch(active_.first_64() | skipped));
}

void Machine::execute(const Step& step) {
  switch (step.action) {
    case Action::alu: return alu(step);
    case Action::built_in: return built_in(step);
    case Action::copy: return write_active(slots_[step.dst], slots_[step.src[0]], is_wide(step.dst));
    case Action::system_value: return system_value(step);
    case Action::address: return address(step);
    case Action::array_length: return array_length(step);
    case Action::load:
    case Action::store:
    case Action::atomic: return access(step);
    case Action::forget: return spoil(code_.areas[step.offset].window);
    case Action::subgroup: return for_each_subgroup(step, [&](auto lanes) { subgroup(step, lanes); });
    case Action::barrier: return barrier(step);
    case Action::input: return input(step);
    case Action::quad: return quad(step);
    case Action::either: return either(step);
    case Action::discard: return discard(step);
    case Action::image: return image(step);
    case Action::unreachable: stop(Status::undefined, step, active().front(), "reaches code marked unreachable");
    default: return;
  }
}

void Machine::write_active(uint32_t* to, const uint32_t* from, bool wide) {
  if (to == from) return;
  if (all_active()) {
    std::memcpy(to, from, size_t{4} * padded_ << wide);
  } else if (wide) {
    for (size_t i = chunks_begin_; i < chunks_end_; i += lane_chunk) blend_wide(to + 2 * i, from + 2 * i, mask_ + i);
  } else {
    for (size_t i = chunks_begin_; i < chunks_end_; i += lane_chunk) blend_narrow(to + i, from + i, mask_ + i);
  }
}

void Machine::flush_denormals(uint32_t* to, const uint32_t* from, unsigned bits) const {
  if (bits == 64) return flush_lanes<uint64_t>(to, from, bits, chunks_begin_, chunks_end_);
  flush_lanes<uint32_t>(to, from, bits, chunks_begin_, chunks_end_);
}

void Machine::alu_with_modes(const Step& step, uint32_t* result, std::array<const void*, 4> sources) {
  if (step.form.flush_sources) {
    const ir::AluSignature signature = ir::alu_signature(step.form.op);
    for (size_t i = 0; i < signature.arity(); ++i) {
      if (signature.source(i) != ir::TypeClass::floating) continue;
      uint32_t* const flushed = temporary_ + (i + 1) * 2 * padded_;
      flush_denormals(flushed, slots_[step.src[i]], step.form.source_bits);
      sources[i] = flushed;
    }
  }
  const ir::RoundingScope rounding(step.form.rounding);
  step.kernel(result, sources.data(), chunks_begin_, chunks_end_);
  if (step.form.flush_result) flush_denormals(result, result, step.form.result_bits);
}

void Machine::system_value(const Step& step) {
  const auto& size = code_.module->workgroup_size;
  const size_t c = step.offset;
  const uint32_t subgroup_size = code_.subgroup_size();
  const auto local_id = [&](uint32_t lane) {
    return lane / (c == 0 ? 1 : c == 1 ? size[0] : size[0] * size[1]) % size[c];
  };
  const auto value = [&](uint32_t lane) {
    switch (step.op) {
      case ir::Op::workgroup_id: return workgroup_[c];
      case ir::Op::num_workgroups: return launch_.groups[c];
      case ir::Op::local_id: return local_id(lane);
      case ir::Op::global_id: return workgroup_[c] * size[c] + local_id(lane);
      case ir::Op::subgroup_id: return lane / subgroup_size;
      case ir::Op::subgroup_lane: return lane % subgroup_size;
      case ir::Op::subgroup_size: return subgroup_size;
      case ir::Op::num_subgroups: return (invocations_ + subgroup_size - 1) / subgroup_size;
      default: return lane;
    }
  };
  for (const uint32_t lane : active()) slots_[step.dst][lane] = value(lane);
}

void Machine::barrier(const Step& step) {
  const auto kinds = static_cast<uint8_t>(step.offset);
  if (step.op == ir::Op::memory_barrier) return memory_.fence(kinds);
  if (step.op == ir::Op::subgroup_barrier) {
    return for_each_subgroup(step, [&](auto lanes) {
      const uint32_t size = code_.subgroup_size(), subgroup = lanes[0] / size;
      const uint32_t members = std::min(size, invocations_ - subgroup * size);
      if (kinds == 0 && code_.module->language == ir::Language::opencl && lanes.size() != members) {
        throw StopRun(Status::undefined,
                      fmt::format("divergent sub-group function: {} of {} invocations reach {} together", lanes.size(),
                                  members, describe(index_of_step(step))));
      }
      memory_.subgroup_barrier(subgroup, kinds);
    });
  }
  if (!all_active()) {
    throw StopRun(Status::undefined, fmt::format("divergent barrier: {} of {} invocations reach {} together",
                                                 active_count_, invocations_, describe(index_of_step(step))));
  }
  memory_.barrier(kinds);
}

std::string Machine::describe(uint32_t step) const {
  return options_.is_compiled ? code_.describe(step) : describe_in_source(code_, step);
}

void Machine::stop(Status status, const Step& step, uint32_t lane, std::string_view what) const {
  throw StopRun(status, fmt::format("invocation {} {}, at {}", lane, what, describe(index_of_step(step))));
}

Outcome run_observed(const ir::Module& module, const Launch& launch, Memory& memory, const RunOptions& options,
                     std::span<Observer* const> observers) {
  if (launch.draw.has_value() == (module.stage == ir::ShaderStage::compute)) {
    return {Status::unsupported, "a draw runs a vertex and a fragment shader, and a dispatch a compute shader"};
  }
  if (launch.draw) return draw(module, launch, memory, options, observers);
  try {
    ir::Module expanded;
    const Code code = decode(without_macros(module, expanded), launch, memory, !observers.empty());
    return Machine(code, launch, memory, options, observers).run();
  } catch (const StopRun& stopped) {
    return {stopped.status, stopped.message};
  }
}

Outcome run(const ir::Module& module, const Launch& launch, Memory& memory, const RunOptions& options) {
  if (!options.trace || !options.trace->print) return run_observed(module, launch, memory, options, {});
  Tracer tracer(*options.trace);
  return run_observed(module, launch, memory, options, std::array<Observer*, 1>{&tracer});
}

}  // namespace lockstep::interpreter
