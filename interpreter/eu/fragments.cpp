#include "interpreter/eu/fragments.h"

#include <cmath>

#include "interpreter/eu/alu.h"
#include "interpreter/eu/messages.h"
#include "interpreter/eu/workgroups.h"
#include "interpreter/ir/draw.h"

namespace lockstep::simulator {

// The quads of the thread that runs.
struct FragmentWork {
  const eu::KernelInterface& interface;
  const graphics::FragmentBatch* batch = nullptr;
  graphics::Outputs* outputs = nullptr;
  uint32_t first_lane = 0, lanes = 0;

  uint32_t covered() const { return static_cast<uint32_t>(~batch->helpers >> first_lane & low_mask(lanes)); }

  // `dx` and `dy` count from the pixel's centre.
  void write_barycentrics(uint8_t* to, uint32_t lane, bool is_linear, double dx = 0, double dy = 0) const {
    const std::array<float, 2> weights = batch->triangle.barycentrics(
        batch->column(first_lane + lane) + 0.5 + dx, batch->row(first_lane + lane) + 0.5 + dy, is_linear);
    for (size_t i = 0; i < 2; ++i) std::memcpy(to + 4 * (lane / 8 * 16 + 8 * i + lane % 8), &weights[i], 4);
  }
};

namespace {

using eu::PayloadKind;

constexpr uint32_t back_face = 1 << 15, first_quad_dword = 10, pixel_mask_dword = 15;

FragmentWork& work_of(const Exchange& exchange) {
  FragmentWork* work = exchange.thread.dispatch.fragments;
  if (!work) exchange.undefined("only a fragment thread may send this message");
  return *work;
}

void write_item(Thread& thread, const FragmentWork& work, const eu::PayloadItem& item) {
  const uint32_t at = Storage::grf + item.offset, number = item.resource.element;
  if (item.kind >= PayloadKind::plane) {
    const graphics::Plane plane = work.batch->triangle.plane(number, item.kind == PayloadKind::flat_plane);
    thread.set(at, std::array{plane.p, plane.q});
    return thread.set(at + 12, plane.r);
  }
  for (uint32_t lane = 0; lane < work.lanes; ++lane) {
    if (item.kind == PayloadKind::barycentrics) {
      work.write_barycentrics(thread.bytes + at, lane, ir::is_linear(static_cast<ir::Interpolation>(number)));
      continue;
    }
    const ir::Op op = item.kind == PayloadKind::coverage       ? ir::Op::sample_mask
                      : item.kind == PayloadKind::primitive_id ? ir::Op::primitive_id
                                                               : ir::Op::frag_coord;
    thread.set(at + 4 * lane,
               work.batch->system_value(work.first_lane + lane, op, item.kind == PayloadKind::depth ? 2 : 3).bits);
  }
}

void write_fragment_payload(Thread& thread, const FragmentWork& work) {
  auto header = thread.get<std::array<uint32_t, 16>>(Storage::grf);
  header[0] = (header[0] & ~back_face) | (work.batch->triangle.is_front() ? 0 : back_face);
  header[eu::sampler_address_dword] = 0;
  header[5] = (header[5] & ~scratch_offset_mask) | thread.scratch_base();
  for (uint32_t quad = 0; 4 * quad < work.lanes; ++quad) {
    const graphics::Quad& place = work.batch->quads[work.first_lane / 4 + quad];
    header[first_quad_dword + quad] = place.x | place.y << 16;
  }
  header[pixel_mask_dword] = work.covered() * 0x10001;
  thread.set(Storage::grf, header);
  for (const eu::PayloadItem& item : work.interface.payload) {
    if (item.kind >= PayloadKind::barycentrics) write_item(thread, work, item);
  }
}

}  // namespace

Outcome draw_fragments(const Executable& executable, const eu::KernelInterface& interface, Dispatch& dispatch,
                       const Launch& launch, const std::function<void(Thread&)>& write_payload,
                       const RunOptions& options) {
  FragmentWork work{interface};
  dispatch.fragments = &work;
  Random random(options.garbage_seed);
  Thread thread(executable, dispatch);
  const auto shade = [&](const graphics::FragmentBatch& batch, graphics::Outputs& outputs) {
    const bool is_first_batch = work.batch == nullptr;
    work.batch = &batch;
    if (is_first_batch) begin_dispatch(executable, dispatch, {.constants = interface.constants}, options);
    work.outputs = &outputs;
    outputs.discarded = ~uint64_t{0};  // Until a write says otherwise.
    dispatch.memory.begin_workgroup();
    for (work.first_lane = 0; work.first_lane < batch.lanes; work.first_lane += interface.simd) {
      work.lanes = std::min(interface.simd, batch.lanes - work.first_lane);
      thread.start(work.first_lane / interface.simd, static_cast<uint32_t>(low_mask(work.lanes)), random.next());
      write_fragment_payload(thread, work);
      write_payload(thread);
      thread.run();
    }
  };
  return outcome_of(executable, dispatch, [&] {
    const RunOptions untraced{options.garbage_seed, RunOptions().step_limit};
    interpreter::InterpretedShader vertex(*launch.draw->other.module, launch, dispatch.memory, untraced);
    graphics::draw(launch, dispatch.memory, {std::ref(vertex), shade, interface.early_fragment_tests});
  });
}

const Step* run_plane(Thread& thread, const Step* step) {
  const eu::Inst& inst = thread.executable.code[step->site];
  if ((thread.get<uint32_t>(Storage::control) & eu::FloatControl::rounding) != 0) {
    thread.stop(Status::unsupported, step->site, "pln under another rounding than to nearest");
  }
  const auto plane = thread.get<std::array<float, 4>>(thread.offset_of(inst.src[0]));
  for (const uint32_t lane : SetBits{thread.unmasked(step->channels) & thread.any_predicate(*step)}) {
    const uint32_t u = thread.offset_of(inst.src[1]) + 4 * (lane / 8 * 16 + lane % 8);
    const uint32_t v = u + thread.device().register_bytes;
    const float value = std::fma(plane[0], thread.get<float>(u), std::fma(plane[1], thread.get<float>(v), plane[3]));
    thread.set(thread.offset_of(inst.dst) + 4 * lane * inst.dst.region.horizontal, value);
  }
  return step + 1;
}

void interpolate(const Exchange& exchange) {
  const FragmentWork& work = work_of(exchange);
  for (const uint32_t lane : SetBits{exchange.enabled & static_cast<uint32_t>(low_mask(work.lanes))}) {
    const auto shift = [&](unsigned axis) {
      const bool is_shifted = exchange.message.kind == eu::MessageKind::interpolate_at_offset;
      return is_shifted ? static_cast<double>(sign_extend(exchange.dword(axis, lane), 4)) / 16 : 0;
    };
    work.write_barycentrics(exchange.reply, lane, exchange.message.is_linear, shift(0), shift(1));
  }
}

void write_render_target(const Exchange& exchange) {
  const FragmentWork& work = work_of(exchange);
  const std::vector<ir::Resource>& table = work.interface.binding_table;
  const uint32_t location = exchange.message.surface < table.size() ? table[exchange.message.surface].element : 0;
  if (exchange.message.surface >= table.size() || table[exchange.message.surface] != ir::color_attachment(location)) {
    exchange.undefined("its surface is no render target");
  }
  const uint32_t mask = exchange.message.header ? exchange.header(pixel_mask_dword) : work.covered();
  const uint32_t written = exchange.enabled & mask & static_cast<uint32_t>(low_mask(work.lanes));
  work.outputs->discarded &= ~(uint64_t{written} << work.first_lane);
  for (uint32_t c = 0; c < exchange.message.count && written != 0; ++c) {
    graphics::Row& row = work.outputs->exact_row(c < 4 ? 4 * location + c : ir::Slots::depth);
    for (const uint32_t lane : SetBits{written}) row[work.first_lane + lane] = exchange.dword(c, lane);
  }
}

}  // namespace lockstep::simulator
