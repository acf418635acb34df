#include "oracle/targets/intel/walkers.h"

#include <algorithm>

#include "oracle/targets/intel/local_ids.h"

namespace lockstep::intel {
namespace {

constexpr uint32_t descriptor_dwords = 8, post_sync_dwords = 5, inline_dwords = 8;

uint32_t descriptor_start(const eu::Device& device) { return device.generation >= eu::Generation::xe2 ? 18 : 17; }

uint32_t simd_of(const eu::Device& device, uint32_t code) {
  const uint32_t simd = 8U << code;
  if (simd > 32 || simd < device.register_bytes / 4) reject("a walker has no SIMD width of this device");
  return simd;
}

// `resources` is the descriptor's dword with the size of shared memory.
uint32_t shared_bytes_of(const eu::Device& device, const Dwords& descriptor, uint32_t resources) {
  if (field(descriptor[2], 19, 16) != 0 || field(resources, 23, 22) != 0)
    unsupported("an interface descriptor that sets a floating-point mode or single program flow");
  constexpr std::array<uint32_t, 15> kibibytes{0, 1, 2, 4, 8, 16, 32, 64, 24, 48, 96, 128, 192, 256, 384};
  const uint32_t code = field(resources, 20, 16);
  if (code >= (device.generation >= eu::Generation::xe2 ? kibibytes.size() : 8))
    reject("an interface descriptor asks for more shared memory than there is");
  return kibibytes[code] << 10;
}

// Each thread gets the rows that are common to all, and then its own.
std::vector<Bytes> pushed_payloads(const eu::Device& device, const Dwords& descriptor, uint32_t threads,
                                   uint64_t address, AddressSpace& memory) {
  const size_t common = size_t{device.register_bytes} * field(descriptor[7], 7, 0);
  const size_t own = size_t{device.register_bytes} * field(descriptor[5], 31, 16);
  const auto rows = memory.bytes(address, common + threads * own);
  std::vector<Bytes> all(threads, Bytes(common + own));
  for (size_t i = 0; i < threads; ++i) {
    std::copy_n(rows.data(), common, all[i].data());
    std::copy_n(rows.data() + common + i * own, own, all[i].data() + common);
  }
  return all;
}

// The local ids that the walker generates, and then its inline data. A tiled order is walked like the linear one,
// which changes only which invocations share a thread.
Bytes generated_payload(const eu::Device& device, const Dwords& body, uint32_t simd, uint32_t thread) {
  constexpr std::array<Axes, 6> orders{{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}}};
  const uint32_t control = body[3], order = field(control, 24, 22);
  Bytes payload;
  if (field(control, 29, 29) != 0) {
    if (order >= orders.size()) reject("COMPUTE_WALKER has no walk order");
    const Axes size{field(body[5], 9, 0) + 1, field(body[5], 19, 10) + 1, field(body[5], 29, 20) + 1};
    payload = local_ids(device, size, simd, thread, orders[order]);
    payload.resize(payload.size() / 3 * static_cast<size_t>(std::bit_width(field(control, 28, 26))));
  }
  if (field(control, 25, 25) == 0) return payload;
  const Dwords data = post_sync_of(device, body).from(post_sync_dwords);
  for (size_t i = 0; i < inline_dwords; ++i) {
    payload.resize(payload.size() + 4);
    write_bytes(&payload[payload.size() - 4], 4, data[i]);
  }
  return payload;
}

uint32_t registers_of(const eu::Device& device, const Dwords& descriptor, const Context& context) {
  if (device.generation < eu::Generation::xe3)
    return context.has_large_register_file ? device.max_registers : device.registers;
  return 32 * (field(descriptor[2], 28, 26) + 1);
}

}  // namespace

Walk read_gpgpu_walker(const eu::Device& device, const Dwords& command, const Context& context, AddressSpace& memory) {
  const uint64_t table = context.dynamic_base + context.descriptors;
  const Dwords descriptor =
      memory.dwords(table + uint64_t{4} * descriptor_dwords * field(command[1], 5, 0), descriptor_dwords);
  const simulator::Grid grid{{command[5], command[8], command[11]},
                             {command[7], command[10], command[12]},
                             simd_of(device, field(command[4], 31, 30)),
                             field(command[4], 5, 0) + 1,
                             command[13]};
  if (field(command[4], 21, 8) != 0) unsupported("a GPGPU_WALKER with threads in more than one dimension");
  return {
      {.device = device,
       .grid = grid,
       .shared_bytes = shared_bytes_of(device, descriptor, descriptor[6]),
       .scratch_bytes = context.scratch_bytes,
       .payloads = pushed_payloads(device, descriptor, grid.threads, context.dynamic_base + context.constants, memory),
       .registers = device.registers,
       .sampler_states = descriptor[3] & ~31U},
      context.instruction_base + descriptor.address(0, 6),
      field(descriptor[4], 15, 5) << 5};
}

Walk read_compute_walker(const eu::Device& device, const Dwords& body, const Context& context) {
  const Dwords descriptor = body.from(descriptor_start(device));
  const simulator::Grid grid{{body[9], body[10], body[11]},
                             {body[6], body[7], body[8]},
                             simd_of(device, field(body[3], 31, 30)),
                             field(descriptor[5], 9, 0),
                             body[4]};
  if (grid.threads == 0 || grid.threads > device.max_workgroup_threads)
    reject("an interface descriptor has no threads, or more than a workgroup can have");
  Walk walk{{.device = device,
             .grid = grid,
             .shared_bytes = shared_bytes_of(device, descriptor, descriptor[5]),
             .registers = registers_of(device, descriptor, context),
             .sampler_states = descriptor[3] & ~31U,
             .general_state_base = context.general_base,
             .indirect_data = body[2] & ~63U,
             .scratch_surface = context.scratch_surface},
            context.instruction_base + (descriptor[0] & ~63U),
            field(descriptor[4], 20, 5) << 5};
  for (uint32_t thread = 0; thread < grid.threads; ++thread)
    walk.dispatch.payloads.push_back(generated_payload(device, body, grid.simd, thread));
  return walk;
}

Dwords post_sync_of(const eu::Device& device, const Dwords& body) {
  return body.from(descriptor_start(device) + descriptor_dwords);
}

}  // namespace lockstep::intel
