#include "oracle/targets/intel/opencl_launch.h"

#include <fmt/format.h>

#include <algorithm>

#include "interpreter/eu/decoder.h"
#include "interpreter/eu/device.h"

namespace lockstep::intel {
namespace {

using Kind = PayloadArgument::Kind;

// The test's buffers keep the addresses that `Memory` gives them, since one may hold another's. These lie far above.
constexpr uint64_t constants_address = 0x7000'FFFF'FF00, private_address = 0x7800'FFFF'FF00;
constexpr uint32_t largest_element = 128;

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
    private_.resize(size_t{kernel_.private_bytes} * grid.simd * grid.threads);
    Random(options.garbage_seed).fill(private_.data(), private_.size());
    const Bytes common = common_payload();
    if (shared_bytes_ > most_shared_bytes) unsupported("more than 64 KiB of local memory");
    simulator::DeviceDispatch dispatch{device_, code, grid, align_up(shared_bytes_, 1024), kernel_.scratch_bytes};
    dispatch.widens_first = true;
    for (uint32_t thread = 0; thread < grid.threads; ++thread) {
      Bytes& payload = dispatch.payloads.emplace_back(local_ids(thread));
      payload.insert(payload.end(), common.begin(), common.end());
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
    if (address >= private_address) return rest(private_, address - private_address);
    if (address >= constants_address) return rest(constants_, address - constants_address);
    constexpr uint64_t first = Memory::address_of(0), pitch = Memory::address_of(1) - first;
    const uint64_t buffer = (address - first) / pitch;
    return buffer < buffers_.size() ? rest(buffers_[buffer], (address - first) % pitch) : std::span<uint8_t>();
  }

  simulator::Surface surface(uint32_t index) override {
    for (const auto& [entry, argument] : kernel_.surfaces) {
      if (entry == index) return {bytes_of(argument)};
    }
    unsupported(fmt::format("surface {}, which belongs to no argument", index));
  }

 private:
  uint32_t invocations() const { return shape_.local_size[0] * shape_.local_size[1] * shape_.local_size[2]; }
  std::optional<Window> window_of(uint32_t argument) const { return memory_.bound(launch_, {.binding = argument}); }

  std::span<uint8_t> bytes_of(uint32_t argument) {
    const std::optional<Window> window = window_of(argument);
    if (!window) return {};
    const std::span<uint8_t> rest = from(Memory::address_of(*window));
    return rest.first(std::min<size_t>(rest.size(), align_up(window->size, 4)));
  }

  // A local argument whose size the test does not give has one element for each work-item, as in the reference run.
  // The element's type is not known here, so it gets room for the largest.
  uint32_t allocate_shared(const PayloadArgument& argument) {
    const std::vector<uint32_t>& sizes = shape_.local_bytes;
    const uint32_t size = argument.index < sizes.size() ? sizes[argument.index] : invocations() * largest_element;
    const uint32_t start = align_up(shared_bytes_, argument.alignment);
    shared_bytes_ = start + std::min(size, most_shared_bytes + 1);
    return start;
  }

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
      default: return 0;
    }
  }

  Bytes common_payload() {
    Bytes payload;
    for (const PayloadArgument& argument : kernel_.arguments) {
      payload.resize(std::max<size_t>(payload.size(), argument.offset + argument.size));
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

  // The local ids that start a thread's payload. They take at least r1, even in a kernel that does not use them.
  Bytes local_ids(uint32_t thread) const {
    const size_t block = size_t{2} * std::max(16U, kernel_.simd);
    Bytes ids(3 * block);
    for (size_t lane = 0; lane < kernel_.simd; ++lane) {
      size_t rest = size_t{thread} * kernel_.simd + lane;
      for (size_t axis = 0; axis < 3; ++axis) {
        write_bytes(&ids[axis * block + 2 * lane], 2, rest % shape_.local_size[axis]);
        rest /= shape_.local_size[axis];
      }
    }
    ids.resize(align_up(std::max(1U, kernel_.local_id_bytes), device_.register_bytes));
    return ids;
  }

  const eu::Device& device_;
  const ZebinKernel& kernel_;
  const spirv::KernelShape& shape_;
  const Launch& launch_;
  Memory& memory_;
  std::vector<Bytes> buffers_;
  Bytes constants_, private_;
  uint32_t shared_bytes_ = kernel_.shared_bytes;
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
      write_bytes(&loaded.kernel_.code[patch.offset], patch.size, (constants_address + patch.constant) >> patch.shift);
    }
    loaded.code_ = simulator::load(device, loaded.kernel_.code, eu::Level::outside).or_throw();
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
