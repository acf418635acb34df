#include "oracle/targets/intel/gpu.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "interpreter/eu/decoder.h"
#include "interpreter/eu/device.h"

namespace lockstep::intel {
namespace {

// Bits 28:23 of a command for the streamer itself.
enum class Mi : uint8_t {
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
  vfe_state = 0x7000,
  load_constants = 0x7001,
  load_descriptors = 0x7002,
  media_object = 0x7100,
  walker = 0x7105,
  control = 0x7A00,
  primitive = 0x7B00,
};

constexpr uint32_t group_count_register = 0x2500;  // The first of three, for an indirect dispatch.
constexpr uint32_t descriptor_dwords = 8, surface_dwords = 16;

constexpr uint32_t field(uint32_t word, unsigned high, unsigned low) {
  return static_cast<uint32_t>(word >> low & low_mask(high - low + 1));
}

// The dwords of a command or of a piece of state.
class Dwords {
 public:
  explicit Dwords(std::span<const uint8_t> bytes) : bytes_(bytes) {}
  size_t size() const { return bytes_.size() / 4; }
  uint32_t operator[](size_t index) const {
    if (index >= size()) reject("a command is too short");
    return static_cast<uint32_t>(read_bytes(&bytes_[4 * index], 4));
  }
  // The address in dwords `index` and `index + 1`, with its lowest `flag_bits` cleared.
  uint64_t address(size_t index, unsigned flag_bits = 2) const {
    return (uint64_t{(*this)[index + 1]} << 32 | (*this)[index]) & gpu_address_mask & ~low_mask(flag_bits);
  }

 private:
  std::span<const uint8_t> bytes_;
};

class Streamer final : public simulator::DeviceMemory {
 public:
  Streamer(const eu::Device& device, uint8_t* memory, std::vector<Mapping> mappings, Context& context,
           const RunOptions& options)
      : device_(device), memory_(memory), mappings_(std::move(mappings)), context_(context), options_(options) {
    std::sort(mappings_.begin(), mappings_.end(),
              [](const Mapping& a, const Mapping& b) { return a.address < b.address; });
    for (const Mapping& mapping : mappings_) {
      if (mapping.offset > device_memory_bytes || mapping.size > device_memory_bytes - mapping.offset) {
        reject("a buffer object lies outside the device's memory");
      }
    }
  }

  void run(uint64_t batch) {
    for (next_ = batch; next_ && outcome.status == Status::ok;) {
      const uint32_t header = dwords(*next_, 1)[0], type = field(header, 31, 29);
      if (type != 0 && type != 3) unsupported(fmt::format("the command 0x{:08X}, which is for another engine", header));
      const bool is_single =
          type == 0 ? static_cast<Mi>(field(header, 28, 23)) < Mi::first_long : field(header, 28, 27) == 1;
      const Dwords command = dwords(*next_, is_single ? 1 : field(header, 7, 0) + 2);
      *next_ += 4 * command.size();
      if (type == 0) {
        run_streamer_command(command);
      } else {
        run_pipeline_command(command);
      }
    }
  }

  std::span<uint8_t> from(uint64_t address) override {
    address &= gpu_address_mask;
    const auto after = std::partition_point(mappings_.begin(), mappings_.end(),
                                            [&](const Mapping& one) { return one.address <= address; });
    if (after == mappings_.begin()) return {};
    const Mapping& mapping = after[-1];
    const uint64_t offset = address - mapping.address;
    return offset < mapping.size ? std::span(memory_ + mapping.offset + offset, mapping.size - offset)
                                 : std::span<uint8_t>();
  }

  simulator::Surface surface(uint32_t index) override {
    constexpr uint32_t buffer_type = 4, null_type = 7, last_of_four_dwords = 0x002;
    const uint32_t entry = dwords(binding_table_ + uint64_t{4} * index, 1)[0];
    const Dwords state = dwords(context_.surface_base + (entry & ~low_mask(6)), surface_dwords);
    const uint32_t type = field(state[0], 31, 29), format = field(state[0], 27, 18);
    if (type == null_type) return {};
    if (type != buffer_type) unsupported("an image");
    const uint64_t last =
        field(state[2], 6, 0) | field(state[2], 29, 16) << 7 | uint64_t{field(state[3], 31, 21)} << 21;
    const uint32_t pitch = field(state[3], 17, 0) + 1;
    const std::span<uint8_t> bytes = from(state.address(8, 0));
    return {bytes.first(std::min<uint64_t>(bytes.size(), (last + 1) * pitch)), static_cast<uint32_t>(last + 1), pitch,
            format <= last_of_four_dwords};
  }

  Outcome outcome;
  uint64_t dispatches = 0;

 private:
  std::span<uint8_t> bytes(uint64_t address, size_t size) {
    const std::span<uint8_t> rest = from(address);
    if (rest.size() < size)
      reject(fmt::format("the batch refers to the address 0x{:X}, which is in no buffer", address));
    return rest.first(size);
  }
  Dwords dwords(uint64_t address, size_t count) { return Dwords(bytes(address, 4 * count)); }
  void store(uint64_t address, uint32_t value) { write_bytes(bytes(address, 4).data(), 4, value); }

  void run_streamer_command(const Dwords& command) {
    auto& registers = context_.registers;
    const auto opcode = static_cast<Mi>(field(command[0], 28, 23));
    switch (opcode) {
      case Mi::batch_end: next_ = std::exchange(caller_, std::nullopt); return;
      case Mi::batch_start:
        if (field(command[0], 22, 22) != 0 && !caller_) caller_ = next_;
        next_ = command.address(1);
        return;
      case Mi::store_immediate:
        for (size_t i = 3; i < command.size(); ++i) store(command.address(1) + 4 * (i - 3), command[i]);
        return;
      case Mi::load_register_immediate:
        for (size_t i = 1; i < command.size(); i += 2) registers[command[i]] = command[i + 1];
        return;
      case Mi::store_register: return store(command.address(2), registers[command[1]]);
      case Mi::load_register: registers[command[1]] = dwords(command.address(2), 1)[0]; return;
      case Mi::copy_register: registers[command[2]] = registers[command[1]]; return;
      case Mi::copy_memory: return store(command.address(1), dwords(command.address(3), 1)[0]);
      case Mi::predicate: unsupported("the command MI_PREDICATE (conditional rendering)");
      case Mi::math: unsupported("the command MI_MATH");
      case Mi::semaphore_wait: unsupported("the command MI_SEMAPHORE_WAIT (waiting for an event)");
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
        take_base(4, context_.surface_base);
        take_base(6, context_.dynamic_base);
        return take_base(10, context_.instruction_base);
      case Pipe::vfe_state:
        context_.scratch_bytes = command.address(1, 10) == 0 ? 0 : 1024U << field(command[1], 3, 0);
        return;
      case Pipe::load_constants: context_.constants = command[3]; return;
      case Pipe::load_descriptors: context_.descriptors = command[3]; return;
      case Pipe::walker: return dispatch(command);
      case Pipe::control: return write_after_flush(command);
      case Pipe::media_object: unsupported("the command MEDIA_OBJECT");
      case Pipe::primitive: unsupported("drawing, which the driver also uses to copy, fill and update buffers");
    }
  }

  // There is no clock, so a timestamp or a count of samples is 0.
  void write_after_flush(const Dwords& command) {
    constexpr uint32_t nothing = 0, immediate = 1;
    const uint32_t what = field(command[1], 15, 14);
    if (what == nothing) return;
    for (size_t i = 0; i < 2; ++i) store(command.address(2) + 4 * i, what == immediate ? command[4 + i] : 0);
  }

  simulator::Grid grid_of(const Dwords& walker) {
    simulator::Grid grid{{walker[5], walker[8], walker[11]},
                         {walker[7], walker[10], walker[12]},
                         8U << field(walker[4], 31, 30),
                         field(walker[4], 5, 0) + 1,
                         walker[13]};
    if (grid.simd > 32) reject("GPGPU_WALKER has no SIMD width");
    if (field(walker[4], 21, 8) != 0) unsupported("a GPGPU_WALKER with threads in more than one dimension");
    const bool is_indirect = field(walker[0], 10, 10) != 0;
    if (is_indirect) {
      for (uint32_t i = 0; i < 3; ++i) grid.end_group[i] = context_.registers[group_count_register + 4 * i];
    }
    return grid;
  }

  // Each thread gets the rows that are common to all, and then its own.
  std::vector<Bytes> payloads(const Dwords& descriptor, uint32_t threads) {
    const size_t common = size_t{device_.register_bytes} * field(descriptor[7], 7, 0);
    const size_t own = size_t{device_.register_bytes} * field(descriptor[5], 31, 16);
    const auto rows = bytes(context_.dynamic_base + context_.constants, common + threads * own);
    std::vector<Bytes> all(threads, Bytes(common + own));
    for (size_t i = 0; i < threads; ++i) {
      std::copy_n(rows.data(), common, all[i].data());
      std::copy_n(rows.data() + common + i * own, own, all[i].data() + common);
    }
    return all;
  }

  void dispatch(const Dwords& walker) {
    const uint64_t table = context_.dynamic_base + context_.descriptors;
    const Dwords descriptor =
        dwords(table + uint64_t{4} * descriptor_dwords * field(walker[1], 5, 0), descriptor_dwords);
    if (field(descriptor[2], 19, 16) != 0 || field(descriptor[6], 23, 22) != 0) {
      unsupported("an interface descriptor that sets a floating-point mode or single program flow");
    }
    binding_table_ = context_.surface_base + (field(descriptor[4], 15, 5) << 5);
    const auto binary = device_.up_to_end_of_thread(from(context_.instruction_base + descriptor.address(0, 6)));
    const std::vector<eu::Inst> code = simulator::load(device_, binary, eu::Level::outside).or_throw();
    const simulator::Grid grid = grid_of(walker);
    const uint32_t shared_size = field(descriptor[6], 20, 16);
    if (shared_size > 7) reject("an interface descriptor asks for more than 64 KiB of shared memory");
    const uint64_t earlier_steps = outcome.steps;
    outcome = simulator::run({device_, code, grid, shared_size == 0 ? 0 : 512U << shared_size, context_.scratch_bytes,
                              payloads(descriptor, grid.threads)},
                             *this, options_);
    outcome.steps += earlier_steps;
    if (outcome.status == Status::ok) ++dispatches;
  }

  const eu::Device& device_;
  uint8_t* memory_;
  std::vector<Mapping> mappings_;  // By address.
  Context& context_;
  const RunOptions& options_;
  std::optional<uint64_t> next_, caller_;  // The next command, and the one after the call of a second-level batch.
  uint64_t binding_table_ = 0;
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
