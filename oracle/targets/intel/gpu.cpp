#include "oracle/targets/intel/gpu.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "oracle/targets/intel/kernels.h"
#include "oracle/targets/intel/walkers.h"

namespace lockstep::intel {
namespace {

// Bits 28:23 of a command for the streamer itself.
enum class Mi : uint8_t {
  set_predicate = 0x01,
  batch_end = 0x0A,
  predicate = 0x0C,
  first_long = 0x10,
  math = 0x1A,
  semaphore_wait = 0x1C,
  store_immediate = 0x20,
  load_register_immediate = 0x22,
  store_register = 0x24,
  load_register = 0x29,
  copy_register = 0x2A,
  copy_memory = 0x2E,
  batch_start = 0x31,
};

// Bits 31:16 of a command for the pipelines.
enum class Pipe : uint16_t {
  state_base_address = 0x6101,
  compute_mode = 0x6105,
  vfe_state = 0x7000,
  load_constants = 0x7001,
  load_descriptors = 0x7002,
  media_object = 0x7100,
  gpgpu_walker = 0x7105,
  cfe_state = 0x7200,
  compute_walker = 0x7208,
  binding_table_pool = 0x7919,
  control = 0x7A00,
  primitive = 0x7B00,
  indirect_draw = 0x7C00,
  indirect_dispatch = 0x7C01,
};

constexpr uint32_t for_streamer = 0, for_pipelines = 3, resource_barrier = 5;  // Bits 31:29 of any command.
constexpr uint32_t predicate_register = 0x2418;
constexpr uint32_t group_count_register = 0x2500;  // The first of three, for an indirect dispatch.

class Streamer {
 public:
  Streamer(const eu::Device& device, uint8_t* memory, std::vector<Mapping> mappings, Context& context,
           const RunOptions& options)
      : device_(device), memory_(device, memory, std::move(mappings), context), context_(context), options_(options) {}

  void run(uint64_t batch) {
    for (next_ = batch; next_ && outcome.status == Status::ok;) {
      const uint32_t header = dwords(*next_, 1)[0], type = field(header, 31, 29);
      if (type != for_streamer && type != for_pipelines && type != resource_barrier)
        unsupported(fmt::format("the command 0x{:08X}, which is for another engine", header));
      const bool is_single = type == for_streamer ? static_cast<Mi>(field(header, 28, 23)) < Mi::first_long
                                                  : type == for_pipelines && field(header, 28, 27) == 1;
      const Dwords command = dwords(*next_, is_single ? 1 : field(header, 7, 0) + 2);
      *next_ += 4 * command.size();
      if (skips_ && (type != for_streamer || static_cast<Mi>(field(header, 28, 23)) != Mi::set_predicate)) continue;
      if (type == for_streamer) run_streamer_command(command);
      if (type == for_pipelines) run_pipeline_command(command);
    }
  }

  Outcome outcome;
  uint64_t dispatches = 0;

 private:
  using Counts = std::optional<std::array<uint32_t, 3>>;  // Of workgroups, if the dispatch is indirect.

  Dwords dwords(uint64_t address, size_t count) { return memory_.dwords(address, count); }
  void store(uint64_t address, uint32_t value) { write_bytes(memory_.bytes(address, 4).data(), 4, value); }

  bool skips_under(uint32_t condition) {
    constexpr uint32_t never = 0, if_clear = 3, if_set = 4;
    if (condition == never) return false;
    if (condition != if_clear && condition != if_set)
      unsupported(fmt::format("the condition {} of MI_SET_PREDICATE", condition));
    return (context_.registers[predicate_register] % 2 != 0) == (condition == if_set);
  }

  void run_streamer_command(const Dwords& command) {
    // With that bit of the header, an address counts from the streamer's own registers.
    const auto named = [&](size_t index, unsigned relative_bit = 19) -> uint32_t& {
      constexpr uint32_t own_registers = 0x2000;
      return context_.registers[command[index] + own_registers * field(command[0], relative_bit, relative_bit)];
    };
    const auto opcode = static_cast<Mi>(field(command[0], 28, 23));
    switch (opcode) {
      case Mi::batch_end: next_ = std::exchange(caller_, std::nullopt); return;
      case Mi::batch_start:
        if (field(command[0], 15, 15) != 0 && device_.generation < eu::Generation::xe_hpg)
          unsupported("a predicated MI_BATCH_BUFFER_START");
        if (field(command[0], 22, 22) != 0 && !caller_) caller_ = next_;
        next_ = command.address(1);
        return;
      case Mi::store_immediate:
        for (size_t i = 3; i < command.size(); ++i) store(command.address(1) + 4 * (i - 3), command[i]);
        return;
      case Mi::load_register_immediate:
        for (size_t i = 1; i < command.size(); i += 2) named(i) = command[i + 1];
        return;
      case Mi::store_register: return store(command.address(2), named(1));
      case Mi::load_register: named(1) = dwords(command.address(2), 1)[0]; return;
      case Mi::copy_register: named(2) = named(1, 18); return;
      case Mi::copy_memory: return store(command.address(1), dwords(command.address(3), 1)[0]);
      case Mi::predicate: unsupported("the command MI_PREDICATE (conditional rendering)");
      case Mi::set_predicate: skips_ = skips_under(field(command[0], 3, 0)); return;
      case Mi::math:
        for (size_t i = 1; i < command.size(); ++i) context_.registers.calculate(command[i]);
        return;
      case Mi::semaphore_wait:
        if (field(command[0], 16, 16) != 0) return;  // It polls a register, until some cache has been flushed.
        unsupported("the command MI_SEMAPHORE_WAIT (waiting for an event)");
      default:  // The short ones are padding and hints about preemption.
        if (opcode >= Mi::first_long) unsupported(fmt::format("the command 0x{:08X}", command[0]));
    }
  }

  void run_pipeline_command(const Dwords& command) {
    const auto take_base = [&](size_t index, uint64_t& base) {
      if (field(command[index], 0, 0) != 0) base = command.address(index, 12);
    };
    switch (static_cast<Pipe>(field(command[0], 31, 16))) {
      case Pipe::state_base_address:
        take_base(1, context_.general_base);
        take_base(16, context_.bindless_base);
        if (device_.generation > eu::Generation::gen9) take_base(19, context_.bindless_sampler_base);
        take_base(4, context_.surface_base);
        take_base(6, context_.dynamic_base);
        return take_base(10, context_.instruction_base);
      case Pipe::vfe_state:
        context_.scratch_bytes = command.address(1, 10) == 0 ? 0 : 1024U << field(command[1], 3, 0);
        return;
      case Pipe::load_constants: context_.constants = command[3]; return;
      case Pipe::load_descriptors: context_.descriptors = command[3]; return;
      case Pipe::binding_table_pool:
        if (device_.generation >= eu::Generation::xe_hpg || field(command[1], 11, 11) != 0)
          context_.table_pool = command.address(1, 12);
        return;
      case Pipe::compute_mode:
        if (field(command[1], 31, 31) != 0) context_.has_large_register_file = field(command[1], 15, 15) != 0;
        return;
      case Pipe::cfe_state: context_.scratch_surface = command[1] & ~1023U; return;
      case Pipe::gpgpu_walker:
        return dispatch(read_gpgpu_walker(device_, command, context_, memory_), counts_for(command));
      case Pipe::compute_walker: return walk(command.from(1), counts_for(command));
      case Pipe::indirect_dispatch: return walk_indirectly(command);
      case Pipe::control: return write_afterwards(field(command[1], 15, 14), command.from(2));
      case Pipe::media_object: unsupported("the command MEDIA_OBJECT");
      case Pipe::indirect_draw:
      case Pipe::primitive: unsupported("drawing, which the driver also uses to copy, fill and update buffers");
    }
  }

  // There is no clock, so a timestamp or a count of samples is 0. `parts` starts with the address, then the immediate.
  void write_afterwards(uint32_t what, const Dwords& parts) {
    constexpr uint32_t nothing = 0, immediate = 1;
    if (what == nothing) return;
    for (size_t i = 0; i < 2; ++i) store(parts.address(0) + 4 * i, what == immediate ? parts[2 + i] : 0);
  }

  static void refuse_predicate(const Dwords& dispatch) {
    if (field(dispatch[0], 8, 8) != 0) unsupported("a predicated dispatch (conditional rendering)");
  }

  Counts counts_for(const Dwords& walker) {
    refuse_predicate(walker);
    if (field(walker[0], 10, 10) == 0) return std::nullopt;
    const auto count = [&](uint32_t axis) { return context_.registers[group_count_register + 4 * axis]; };
    return std::array{count(0), count(1), count(2)};
  }

  void walk(const Dwords& body, const Counts& counts) {
    dispatch(read_compute_walker(device_, body, context_), counts);
    const Dwords post_sync = post_sync_of(device_, body);
    write_afterwards(field(post_sync[0], 1, 0), post_sync.from(1));
  }

  void walk_indirectly(const Dwords& command) {
    refuse_predicate(command);
    if (command[1] != 1 || field(command[2], 0, 0) != 0) unsupported("an EXECUTE_INDIRECT_DISPATCH with a count");
    const Dwords counts = dwords(command.address(4), 3);
    walk(command.from(6), std::array{counts[0], counts[1], counts[2]});
  }

  void dispatch(Walk walk, const Counts& counts) {
    const Result<std::vector<eu::Inst>> code =
        load_kernel(device_, device_.up_to_end_of_thread(memory_.from(walk.kernel)), walk.dispatch.registers);
    if (!code) {
      outcome.status = code.error().kind == ErrorKind::unsupported ? Status::unsupported : Status::invalid;
      outcome.message = code.error().message;
      return;
    }
    walk.dispatch.code = *code;
    if (counts) walk.dispatch.grid.end_group = *counts;
    memory_.use_binding_table(walk.binding_table);
    const uint64_t earlier_steps = outcome.steps;
    outcome = simulator::run(walk.dispatch, memory_, options_);
    outcome.steps += earlier_steps;
    if (outcome.status == Status::ok) ++dispatches;
  }

  const eu::Device& device_;
  AddressSpace memory_;
  Context& context_;
  const RunOptions& options_;
  std::optional<uint64_t> next_, caller_;  // The next command, and the one after the call of a second-level batch.
  bool skips_ = false;                     // All commands up to the next MI_SET_PREDICATE.
};

uint8_t* map_memory(int fd) {
  void* memory = mmap(nullptr, device_memory_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, fd, 0);
  if (memory == MAP_FAILED) unsupported(fmt::format("cannot map the simulated GPU's memory: {}", std::strerror(errno)));
  return static_cast<uint8_t*>(memory);
}

}  // namespace

Gpu::Gpu(const eu::Device& device, int memory_fd) : device_(device), memory_(map_memory(memory_fd)) {}
Gpu::~Gpu() { munmap(memory_, device_memory_bytes); }

Outcome Gpu::submit(const Submission& submission, const RunOptions& options) {
  try {
    Streamer streamer(device_, memory_, submission.mappings, contexts_[submission.context], options);
    streamer.run(submission.batch);
    dispatches_ += streamer.dispatches;
    return std::move(streamer.outcome);
  } catch (const ErrorException& error) {
    return {error.kind == ErrorKind::unsupported ? Status::unsupported : Status::undefined, error.what()};
  } catch (const std::exception& error) {  // It must not unwind through the driver, nor count against it.
    return {Status::unsupported, fmt::format("an internal error in the simulator: {}", error.what())};
  }
}

}  // namespace lockstep::intel
