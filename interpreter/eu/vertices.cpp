#include "interpreter/eu/vertices.h"

#include "interpreter/eu/alu.h"
#include "interpreter/eu/messages.h"
#include "interpreter/eu/workgroups.h"
#include "interpreter/ir/draw.h"

namespace lockstep::simulator {

struct VertexWork {
  const graphics::Batch* batch = nullptr;
  graphics::Outputs* outputs = nullptr;
};

namespace {

constexpr uint32_t first_urb_handle = 0x400;  // Of a batch's first vertex.

void write_vertex_payload(Thread& thread, const eu::KernelInterface& interface, const graphics::Batch& batch,
                          uint32_t first, uint32_t lanes) {
  auto header = thread.get<std::array<uint32_t, 8>>(Storage::grf);
  header[eu::sampler_address_dword] = 0;
  header[5] = (header[5] & ~scratch_offset_mask) | thread.scratch_base();
  thread.set(Storage::grf, header);
  for (const eu::PayloadItem& item : interface.payload) {
    const auto op = static_cast<ir::Op>(static_cast<uint32_t>(ir::Op::vertex_index) + item.resource.element);
    for (uint32_t lane = 0; lane < lanes; ++lane) {
      const uint32_t at = Storage::grf + item.offset + 4 * lane;
      if (item.kind == eu::PayloadKind::urb_handles) thread.set(at, first_urb_handle + first + lane);
      if (item.kind == eu::PayloadKind::vertex_value) thread.set(at, batch.system_value(first + lane, op, 0).bits);
    }
  }
}

}  // namespace

Outcome draw_vertices(const Executable& executable, const eu::KernelInterface& interface, Dispatch& dispatch,
                      const Launch& launch, const std::function<void(Thread&)>& write_payload,
                      const RunOptions& options) {
  VertexWork work;
  dispatch.vertices = &work;
  Random random(options.garbage_seed);
  Thread thread(executable, dispatch);
  const auto shade = [&](const graphics::Batch& batch, graphics::Outputs& outputs) {
    if (!work.batch) begin_dispatch(executable, dispatch, {.constants = interface.constants}, options);
    work = {&batch, &outputs};
    dispatch.memory.begin_workgroup();
    for (uint32_t first = 0; first < batch.lanes; first += interface.simd) {
      const uint32_t lanes = std::min(interface.simd, batch.lanes - first);
      thread.start(first / interface.simd, static_cast<uint32_t>(low_mask(lanes)), random.next());
      write_vertex_payload(thread, interface, batch, first, lanes);
      write_payload(thread);
      thread.run();
    }
  };
  return outcome_of(executable, dispatch, [&] {
    const ir::Module& module = *launch.draw->other.module;
    const RunOptions untraced{options.garbage_seed, RunOptions().step_limit};
    interpreter::InterpretedShader fragment(module, launch, dispatch.memory, untraced);
    graphics::draw(launch, dispatch.memory, {shade, std::ref(fragment), module.early_fragment_tests});
  });
}

void access_urb(const Exchange& exchange) {
  const VertexWork* work = exchange.thread.dispatch.vertices;
  if (!work) exchange.undefined("only a vertex thread may send this message");
  const eu::Message& message = exchange.message;
  const bool writes = message.kind == eu::MessageKind::urb_write;
  const uint32_t first = 4U * message.urb_offset;
  if (first + message.count > (writes ? ir::Slots::count : ir::Slots::user))
    exchange.undefined("it reaches beyond the vertex's entry");
  for (const size_t lane : SetBits{exchange.enabled}) {
    const auto vertex = static_cast<uint32_t>(read_bytes(exchange.payload + 4 * lane, 4) - first_urb_handle);
    if (vertex >= work->batch->lanes) exchange.undefined("a lane has no vertex's handle");
    for (uint32_t i = 0; i < message.count; ++i) {
      if (writes) {
        work->outputs->set(first + i, vertex, {exchange.dword(i, lane)});
      } else {
        exchange.answer(i, lane, work->batch->input(vertex, first + i, ir::Interpolation::flat, nullptr).bits);
      }
    }
  }
}

}  // namespace lockstep::simulator
