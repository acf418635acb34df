#include "oracle/targets/intel/opencl_launch.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "interpreter/eu/device.h"
#include "oracle/targets/intel/implicit_arguments.h"
#include "oracle/targets/intel/kernels.h"
#include "oracle/targets/intel/local_ids.h"
#include "oracle/targets/kernel_words.h"

namespace lockstep::intel {
namespace {

using Kind = PayloadArgument::Kind;

// The test's buffers keep the addresses that `Memory` gives them, since one may hold another's. These lie far above.
constexpr uint64_t general_state_base = 0x6800'0000'0000, constants_address = 0x7000'FFFF'FF00,
                   private_address = 0x7800'FFFF'FF00;

// Offsets in the general state. The indirect data has the implicit arguments, if there are any, and then the payload.
constexpr uint32_t local_id_table = 0x1000, indirect_data = 0x8000;

uint32_t start_of_payload(const ZebinKernel& kernel) { return kernel.has_stack_calls ? implicit_argument_bytes : 0; }

// The offsets of surface states. The bindless heap has the constants and then the arguments, and the other one the two
// slots of scratch space.
constexpr uint32_t state_bytes = 64, constants_state = state_bytes, first_argument_state = 2 * state_bytes;

uint32_t common_bytes(const ZebinKernel& kernel) {
  uint32_t end = 0;
  for (const PayloadArgument& argument : kernel.arguments) end = std::max(end, argument.offset + argument.size);
  return end;
}

// In the payload in memory, where the threads' local ids follow the common part.
uint32_t start_of_local_ids(const ZebinKernel& kernel) {
  return align_up(std::max(common_bytes(kernel), kernel.inline_bytes), 32) - kernel.inline_bytes;
}

uint64_t value_of(const Relocation& patch, const ZebinKernel& kernel) {
  if (patch.kind == Relocation::Kind::common_payload) return start_of_payload(kernel);
  if (patch.kind == Relocation::Kind::own_payload) return start_of_local_ids(kernel);
  return (constants_address + patch.constant) >> patch.shift;
}

class Launcher final : public simulator::DeviceMemory {
 public:
  Launcher(const eu::Device& device, const ZebinKernel& kernel, Bytes constants, const spirv::KernelShape& shape,
           const Launch& launch, Memory& memory)
      : device_(device),
        kernel_(kernel),
        shape_(shape),
        launch_(launch),
        memory_(memory),
        constants_(std::move(constants)) {
    // A runtime rounds sizes up, and the compiler counts on it to load the last bytes as a dword.
    constants_.resize(align_up(static_cast<uint32_t>(constants_.size()), 4));
    for (uint32_t i = 0; i < memory.shared_region(); ++i) {
      buffers_.push_back(memory.buffer(i));
      buffers_.back().resize(align_up(memory.whole(i).size, 4));
    }
  }

  Outcome run(std::span<const eu::Inst> code, const RunOptions& options) {
    const simulator::Grid grid = simulator::grid_of(launch_.groups, invocations(), kernel_.simd);
    if (grid.threads > device_.max_workgroup_threads)
      unsupported(fmt::format("a workgroup of {} SIMD{} threads", grid.threads, grid.simd));
    garbage_seed_ = options.garbage_seed;
    const Bytes common = common_payload();
    const uint32_t shared_bytes = kernel_.shared_bytes + local_argument_bytes_;
    if (shared_bytes > most_shared_bytes) unsupported("more than 64 KiB of local memory");
    simulator::DeviceDispatch dispatch{device_, code, grid, align_up(shared_bytes, 1024),
                                       kernel_.scratch_bytes[0] + kernel_.scratch_bytes[1]};
    dispatch.widens_first = true;
    dispatch.registers = kernel_.registers;
    if (kernel_.has_stack_calls) leave_implicit_arguments(grid);
    if (device_.generation >= eu::Generation::xe_hpg) {
      leave_in_memory(common, dispatch);
    } else {
      push(common, dispatch);
    }
    Outcome outcome = simulator::run(dispatch, *this, options);
    for (uint32_t i = 0; i < buffers_.size(); ++i)
      std::copy_n(buffers_[i].begin(), memory_.whole(i).size, memory_.buffer(i).begin());
    return outcome;
  }

  std::span<uint8_t> from(uint64_t address) override {
    const auto rest = [](Bytes& bytes, uint64_t offset) {
      return std::span(bytes).subspan(std::min<uint64_t>(offset, bytes.size()));
    };
    if (address >= private_address) return private_memory(address - private_address);
    if (address >= constants_address) return rest(constants_, address - constants_address);
    if (address >= general_state_base) return rest(general_state_, address - general_state_base);
    constexpr uint64_t first = Memory::address_of(0), pitch = Memory::address_of(1) - first;
    const uint64_t buffer = (address - first) / pitch;
    return buffer < buffers_.size() ? rest(buffers_[buffer], (address - first) % pitch) : std::span<uint8_t>();
  }

  simulator::Surface surface(uint32_t index) override {
    for (const auto& [entry, argument] : kernel_.surfaces) {
      if (entry == index) return {bytes_of(argument)};
    }
    if (index == kernel_.constants_index) return {constants_};
    if (index == eu::stateless_surface) return {general_state_};
    unsupported(fmt::format("surface {}, which belongs to no argument", index));
  }

  simulator::Surface surface_at(eu::Addressing heap, uint32_t offset) override {
    const auto [first, second] = kernel_.scratch_bytes;
    if (heap == eu::Addressing::bindless && offset == constants_state) return {constants_};
    if (heap == eu::Addressing::bindless && offset >= first_argument_state)
      return {bytes_of((offset - first_argument_state) / state_bytes)};
    if (heap == eu::Addressing::state && offset == 0) return {.scratch_bytes = first};
    if (heap == eu::Addressing::state && offset == state_bytes && second != 0)
      return {.scratch_offset = first, .scratch_bytes = second};
    unsupported(fmt::format("the surface state at 0x{:X}, which belongs to no argument", offset));
  }

 private:
  // A kernel finds its part from where in the GPU its thread runs, so only a few scattered parts are used.
  std::span<uint8_t> private_memory(uint64_t offset) {
    constexpr uint64_t most_threads = 1 << 16;
    const uint64_t size = uint64_t{kernel_.private_bytes} * kernel_.simd;
    if (offset >= size * most_threads) return {};
    const auto [part, is_new] = private_.try_emplace(offset / size, size);
    if (is_new) Random(garbage_seed_ + part->first).fill(part->second.data(), size);
    return std::span(part->second).subspan(offset % size);
  }

  void leave_implicit_arguments(const simulator::Grid& grid) {
    append(local_id_table, local_id_table_of(shape_, grid.simd, grid.threads));
    append(indirect_data, implicit_arguments(shape_, launch_.groups, grid.simd, general_state_base + local_id_table));
  }

  void append(size_t offset, std::span<const uint8_t> bytes) {
    general_state_.resize(offset);
    general_state_.insert(general_state_.end(), bytes.begin(), bytes.end());
  }

  // The local ids take at least r1, even in a kernel that does not use them.
  void push(const Bytes& common, simulator::DeviceDispatch& dispatch) const {
    for (uint32_t thread = 0; thread < dispatch.grid.threads; ++thread) {
      Bytes& payload = dispatch.payloads.emplace_back(local_ids(device_, shape_.local_size, kernel_.simd, thread));
      payload.resize(align_up(std::max(1U, kernel_.local_id_bytes), device_.register_bytes));
      payload.insert(payload.end(), common.begin(), common.end());
    }
  }

  void leave_in_memory(Bytes common, simulator::DeviceDispatch& dispatch) {
    common.resize(kernel_.inline_bytes + start_of_local_ids(kernel_));
    const auto rest = common.begin() + kernel_.inline_bytes;
    dispatch.payloads.assign(dispatch.grid.threads, Bytes(common.begin(), rest));
    append(indirect_data + start_of_payload(kernel_), {rest, common.end()});
    for (uint32_t thread = 0; thread < dispatch.grid.threads; ++thread) {
      Bytes ids = local_ids(device_, shape_.local_size, kernel_.simd, thread);
      ids.resize(align_up(kernel_.local_id_bytes, device_.register_bytes));
      append(general_state_.size(), ids);
    }
    dispatch.general_state_base = general_state_base;
    dispatch.indirect_data = indirect_data;
  }

  uint32_t invocations() const { return shape_.local_size[0] * shape_.local_size[1] * shape_.local_size[2]; }
  std::optional<Window> window_of(uint32_t argument) const { return memory_.bound(launch_, {.binding = argument}); }

  std::span<uint8_t> bytes_of(uint32_t argument) {
    const std::optional<Window> window = window_of(argument);
    if (!window) return {};
    const std::span<uint8_t> rest = from(Memory::address_of(*window));
    return rest.first(std::min<size_t>(rest.size(), align_up(window->size, 4)));
  }

  // The offsets start at 0. The kernel adds the size of its own variables, which come first.
  uint32_t allocate_shared(const PayloadArgument& argument) {
    const uint32_t size = local_argument_bytes(shape_, argument.index, invocations());
    const uint32_t start = align_up(local_argument_bytes_, argument.alignment);
    local_argument_bytes_ = start + std::min(size, most_shared_bytes + 1);
    return start;
  }

  uint64_t handle_of(uint64_t state) const { return device_.generation >= eu::Generation::xe_hpg ? state : state << 6; }

  // One component of an argument that is up to three dwords, or the whole of one that is an address.
  uint64_t number_for(const PayloadArgument& argument, size_t component) {
    switch (argument.kind) {
      case Kind::address: return window_of(argument.index) ? Memory::address_of(*window_of(argument.index)) : 0;
      case Kind::shared_offset: return allocate_shared(argument);
      case Kind::global_offset: return shape_.global_offset[component];
      case Kind::local_size: return shape_.local_size[component];
      case Kind::global_size: return uint64_t{shape_.local_size[component]} * launch_.groups[component];
      case Kind::group_count: return launch_.groups[component];
      case Kind::dimensions: return shape_.dimensions;
      case Kind::private_address: return private_address;
      case Kind::constants_address: return constants_address;
      case Kind::implicit_arguments: return general_state_base + indirect_data;
      case Kind::constants_surface: return handle_of(constants_state);
      case Kind::surface: return handle_of(first_argument_state + argument.index * state_bytes);
      default: return 0;
    }
  }

  Bytes common_payload() {
    Bytes payload(common_bytes(kernel_));
    for (const PayloadArgument& argument : kernel_.arguments) {
      uint8_t* to = payload.data() + argument.offset;
      if (argument.kind == Kind::value) {
        const std::span<uint8_t> value = bytes_of(argument.index);
        const size_t start = std::min<size_t>(argument.source_offset, value.size());
        std::copy_n(value.data() + start, std::min<size_t>(argument.size, value.size() - start), to);
      } else if (argument.kind >= Kind::global_offset && argument.kind <= Kind::group_count) {
        for (size_t i = 0; i < std::min(3U, argument.size / 4); ++i)
          write_bytes(to + 4 * i, 4, number_for(argument, i));
      } else {
        write_bytes(to, std::min(8U, argument.size), number_for(argument, 0));
      }
    }
    return payload;
  }

  const eu::Device& device_;
  const ZebinKernel& kernel_;
  const spirv::KernelShape& shape_;
  const Launch& launch_;
  Memory& memory_;
  std::vector<Bytes> buffers_;
  Bytes constants_, general_state_;
  std::map<uint64_t, Bytes> private_;  // By thread.
  uint64_t garbage_seed_ = 0;
  uint32_t local_argument_bytes_ = 0;
};

}  // namespace

Result<OpenclKernel> OpenclKernel::load(const eu::Device& device, const Zebin& zebin, std::string_view name) {
  return guarded([&] {
    const auto found = std::find_if(zebin.kernels.begin(), zebin.kernels.end(),
                                    [&](const ZebinKernel& one) { return one.name == name; });
    if (found == zebin.kernels.end()) reject(fmt::format("the output has no kernel '{}'", name));
    if (!found->lacks.empty()) unsupported("the kernel needs " + found->lacks);
    OpenclKernel loaded;
    loaded.device_ = &device;
    loaded.kernel_ = *found;
    loaded.constants_ = zebin.constants;
    for (const Relocation& patch : found->relocations) {
      write_bytes(&loaded.kernel_.code[patch.offset], patch.size, value_of(patch, *found));
    }
    loaded.code_ = load_kernel(device, loaded.kernel_.code, found->registers != 0 ? found->registers : device.registers)
                       .or_throw();
    return loaded;
  });
}

Outcome OpenclKernel::run(const spirv::KernelShape& shape, const Launch& launch, Memory& memory,
                          const RunOptions& options) const {
  const Result<Outcome> outcome =
      guarded([&] { return Launcher(*device_, kernel_, constants_, shape, launch, memory).run(code_, options); });
  return outcome ? *outcome : Outcome{Status::unsupported, outcome.error().message};
}

}  // namespace lockstep::intel
