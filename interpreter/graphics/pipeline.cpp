#include "interpreter/graphics/pipeline.h"

#include <fmt/format.h>

#include <cmath>

#include "interpreter/graphics/merger.h"
#include "interpreter/work_memo.h"

namespace lockstep::graphics {
namespace {

constexpr uint64_t max_vertices = 1 << 16;

TexelPlace element_of(const Binding& binding, uint64_t index, uint32_t stride, Memory& memory, Ledger* ledger) {
  const uint64_t at = binding.offset + index * stride;
  if (at + format_of(binding.view.format).bytes > memory.whole(binding.buffer).size) {
    throw StopRun(Status::undefined,
                  fmt::format("a draw reads element {} of buffer {}, beyond its end", index, binding.buffer));
  }
  return {memory.buffer(binding.buffer).data() + at, binding.buffer, static_cast<uint32_t>(at), ledger};
}

// Vertices are numbered through all instances.
class VertexBatch final : public Batch {
 public:
  VertexBatch(const Launch& launch, Memory& memory) : launch_(launch), state_(*launch.draw), memory_(memory) {}

  Known input(uint32_t lane, uint32_t slot, ir::Interpolation /*how*/, const Offset* /*offset*/) const override {
    Fetched& last = fetched_[lane];
    if (last.first != first || last.location != slot / 4) {
      const Binding* binding = launch_.find(vertex_data(slot / 4));
      if (!binding) return {0, Doubt::undefined};
      last = {first, slot / 4, attribute(*binding, binding->view.per_instance ? instance(lane) : vertex(lane))};
    }
    return last.texel[slot % 4];
  }

  Known system_value(uint32_t lane, ir::Op op, unsigned /*component*/) const override {
    if (op == ir::Op::base_vertex) return {state_.is_indexed ? 0 : state_.first};
    if (op == ir::Op::base_instance) return {state_.first_instance};
    return {op == ir::Op::vertex_index ? vertex(lane) : instance(lane)};
  }

  uint32_t first = 0;

 private:
  struct Fetched {
    uint32_t first = ~0U, location = 0;
    Texel texel;
  };

  // With robustness, a device may count the buffer in whole strides.
  Texel attribute(const Binding& binding, uint64_t index) const {
    const Format& format = format_of(binding.view.format);
    const Robustness::Level robustness = launch_.robustness.buffers;
    const uint64_t start = binding.offset + index * binding.view.stride, size = memory_.whole(binding.buffer).size;
    const bool is_inside = start + format.bytes <= size, is_robust = robustness != Robustness::Level::none;
    Texel texel = is_inside || !is_robust
                      ? read_texel(format, element_of(binding, index, binding.view.stride, memory_, ledger))
                      : blank_texel(format, is_loose(ledger));
    const bool is_open = is_inside ? is_loose(ledger) && start + binding.view.stride > size
                                   : robustness == Robustness::Level::safe || (is_loose(ledger) && start < size);
    for (Known& component : texel) component = component.with(is_robust && is_open ? Doubt::unknown : Doubt::none);
    return texel;
  }

  uint32_t instance(uint32_t lane) const { return state_.first_instance + (first + lane) / state_.count; }

  uint32_t vertex(uint32_t lane) const {
    const uint32_t position = state_.first + (first + lane) % state_.count;
    if (!state_.is_indexed) return position;
    const Binding* indices = launch_.find(index_data);
    if (!indices) throw StopRun(Status::undefined, "an indexed draw has no indices");
    const Format& format = format_of(indices->view.format);
    const Known index = read_texel(format, element_of(*indices, position, format.bytes, memory_, ledger))[0];
    if (!index.is_exact()) throw StopRun(Status::undecided, "an index of a draw has several legal values");
    return index.bits;
  }

  const Launch& launch_;
  const DrawState& state_;
  Memory& memory_;
  mutable std::array<Fetched, ir::batch_lanes> fetched_;  // A shader reads an attribute component by component.
};

class Pipeline {
 public:
  Pipeline(const Launch& launch, Memory& memory, const Shaders& shaders, Ledger* ledger)
      : launch_(launch),
        state_(*launch.draw),
        memory_(memory),
        shaders_(shaders),
        ledger_(ledger),
        merger_(launch, memory, ledger) {}

  void run() {
    const Vertices vertices = shade_vertices();
    const auto draw_all = [&] {
      for (uint32_t first = 0; first < vertices.size(); first += state_.count) assemble(vertices, first);
    };
    WorkMemo* const memo = ledger_ ? nullptr : launch_.draw->after_vertices;
    if (!memo) return draw_all();
    const WorkMemo::Key& old = memo->key();
    if (!old.empty() && key_of(vertices, [&](uint32_t slot) { return old[slot] != 0; }) == old && memo->repeat(memory_))
      return;
    memo->record(launch_, memory_, [&] {
      draw_all();
      return key_of(vertices, [&](uint32_t slot) { return vertices.was_read(slot); });
    });
  }

 private:
  // Which slots count, and what they hold. One that nothing reads may hold other garbage in every run.
  template <class Counts>
  WorkMemo::Key key_of(const Vertices& vertices, Counts counts) const {
    WorkMemo::Key key;
    for (uint32_t slot = 0; slot < ir::Slots::count; ++slot) key.push_back(counts(slot));
    key.insert(key.end(), distances_.begin(), distances_.end());
    for (uint32_t slot = 0; slot < ir::Slots::count; ++slot) {
      if (key[slot] == 0) continue;
      key.push_back(vertices.has(slot));
      for (uint32_t i = 0; i < vertices.size(); ++i) key.push_back(vertices.at(i, slot).bits);
    }
    return key;
  }

  Vertices shade_vertices() {
    if (uint64_t{state_.count} * state_.instances > max_vertices) {
      throw StopRun(Status::unsupported, fmt::format("a draw of more than {} vertices", max_vertices));
    }
    Vertices vertices(state_.count * state_.instances);
    VertexBatch batch(launch_, memory_);
    batch.ledger = ledger_;
    Outputs outputs;
    for (; batch.first < vertices.size(); batch.first += batch.lanes) {
      batch.lanes = std::min(ir::batch_lanes, vertices.size() - batch.first);
      shaders_.vertex(batch, outputs);
      vertices.take(batch.first, batch.lanes, outputs);
    }
    for (uint32_t slot = ir::Slots::clip_distance; slot < ir::Slots::count; slot += 4) {
      if (outputs.has(slot)) distances_.push_back(slot);
    }
    return vertices;
  }

  // None if a distance is negative at every vertex. Otherwise the clip distances that may be so at some.
  std::optional<std::vector<uint32_t>> cutting_distances(std::span<const Vertex> vertices) const {
    std::vector<uint32_t> cutting;
    bool is_in_doubt = false;
    for (const uint32_t slot : distances_) {
      size_t outside = 0, inside = 0;
      for (const Vertex vertex : vertices) {
        const Known& distance = vertex[slot];
        outside += !distance.is_lost() && distance.most() < 0;
        inside += !distance.is_lost() && distance.least() >= 0;
      }
      if (outside == vertices.size()) return std::nullopt;
      const bool cuts = slot < ir::Slots::cull_distance && vertices.size() > 1;
      if (cuts && inside < vertices.size()) cutting.push_back(slot);
      is_in_doubt |= !cuts && inside == 0;
    }
    if (is_in_doubt && ledger_)
      throw StopRun(Status::undecided, "a clip or cull distance may or may not drop a primitive");
    return cutting;
  }

  // One instance.
  void assemble(const Vertices& vertices, uint32_t first) {
    const auto vertex = [&](uint32_t i) { return Vertex{&vertices, first + i}; };
    const auto triangle = [&](uint32_t a, uint32_t b, uint32_t c) {
      const std::array corners{vertex(a), vertex(b), vertex(c)};
      if (const auto clips = cutting_distances(corners))
        rasterize(Triangle(state_, corners, is_loose(ledger_), *clips));
    };
    for (uint32_t i = 0; i < state_.count; ++i) {
      primitive_ = state_.topology == Topology::triangle_list ? i / 3 : i;
      if (state_.topology == Topology::point_list) point(vertex(i));
      if (i + 2 >= state_.count) continue;
      if (state_.topology == Topology::triangle_list && i % 3 == 0) triangle(i, i + 1, i + 2);
      if (state_.topology == Topology::triangle_strip) triangle(i, i + 1 + i % 2, i + 2 - i % 2);
      if (state_.topology == Topology::triangle_fan) triangle(i + 1, i + 2, 0);
    }
  }

  // Vulkan promises only whole sizes up to 63, and a device may drop a point whose centre is outside the view.
  static void require_portable(const Vertex& point) {
    const float size = point[ir::Slots::point_size].real();
    if (!(size >= 1 && size <= 63) || size != std::floor(size))
      throw StopRun(Status::undecided, fmt::format("a device may round or clamp the point size {}", size));
    for (const Known& axis : {point.position(0), point.position(1)}) {
      if (std::max(-axis.least(), axis.most()) > point.position(3).least())
        throw StopRun(Status::undecided, "a device may drop a point whose centre is outside the viewport");
    }
  }

  void point(const Vertex& vertex) {
    if (!cutting_distances(std::array{vertex})) return;
    const Known& size = vertex[ir::Slots::point_size];
    if (!size.is_exact()) throw StopRun(Status::undecided, "a point has no fixed size");
    if (is_loose(ledger_)) require_portable(vertex);
    const double r = size.real() / 2.0;
    for (const double side : {-r, r}) {
      rasterize(Triangle(state_, {vertex, vertex, vertex}, is_loose(ledger_), {}, {{{-r, -r}, {side, -side}, {r, r}}}));
    }
  }

  void rasterize(Triangle triangle) {
    while (triangle.next_quads(row_)) {
      for (const Quad& quad : row_) add(triangle, quad);
    }
    if (!quads_.empty()) shade(triangle);
  }

  void add(const Triangle& triangle, Quad quad) {
    if (quad.contested != 0 && shaders_.writes_memory && triangle.has_doubtful_edges())
      throw StopRun(Status::undecided, "a shader that writes memory runs on a pixel that an edge may or may not cover");
    if (shaders_.early_fragment_tests) test_early(triangle, quad);
    if (quad.covered == 0) return lose_track(quad);
    quads_.push_back(quad);
    if (4 * quads_.size() == ir::batch_lanes) shade(triangle);
  }

  void test_early(const Triangle& triangle, Quad& quad) const {
    for (unsigned pixel = 0; pixel < 4; ++pixel) {
      if ((quad.covered >> pixel & 1) == 0) continue;
      const uint32_t x = quad.x + pixel % 2, y = quad.y + pixel / 2;
      const Known passes = merger_.test(x, y, triangle.depth(x + 0.5, y + 0.5), triangle.is_front());
      if (!passes.is_exact() && shaders_.writes_memory)
        throw StopRun(Status::undecided, "an early depth test may go either way");
      quad.covered ^= static_cast<uint8_t>((passes.bits ^ 1) << pixel);
      quad.contested |= static_cast<uint8_t>(!passes.is_exact() << pixel);
    }
  }

  void shade(const Triangle& triangle) {
    FragmentBatch batch(triangle, quads_, ledger_);
    batch.primitive = primitive_;
    outputs_.discarded = 0;
    shaders_.fragment(batch, outputs_);
    const uint64_t shaded = low_mask(batch.lanes) & ~(batch.helpers | outputs_.discarded);
    const bool has_tests =
        outputs_.has(ir::Slots::sample_mask) || (!shaders_.early_fragment_tests && merger_.has_tests());
    uint64_t failed = 0, in_doubt = 0;
    for (uint32_t lane = 0; has_tests && lane < batch.lanes; ++lane) {
      const Known passes = (shaded >> lane & 1) != 0 ? test_late(batch, lane) : Known{};
      failed |= uint64_t{~passes.bits & 1} << lane;
      in_doubt |= uint64_t{!passes.is_exact()} << lane;
    }
    merger_.write_colors(batch, outputs_, shaded & ~failed);
    for (uint32_t i = 0; ledger_ && i < quads_.size(); ++i) {
      quads_[i].contested |= static_cast<uint8_t>(in_doubt >> 4 * i & 15);
      lose_track(quads_[i]);
    }
    quads_.clear();
  }

  Known test_late(const FragmentBatch& batch, uint32_t lane) const {
    const uint32_t x = batch.column(lane), y = batch.row(lane);
    Known passes = outputs_.has(ir::Slots::sample_mask) ? outputs_.at(ir::Slots::sample_mask, lane) : Known{1};
    if ((passes.bits & 1) != 0 && !shaders_.early_fragment_tests && merger_.has_tests()) {
      const Known depth =
          outputs_.has(ir::Slots::depth) ? outputs_.at(ir::Slots::depth, lane) : batch.triangle.depth(x + 0.5, y + 0.5);
      passes = merger_.test(x, y, depth, batch.triangle.is_front()).with(passes.doubt);
    }
    return passes;
  }

  void lose_track(const Quad& quad) const {
    for (unsigned pixel = 0; pixel < 4; ++pixel) {
      if ((quad.contested >> pixel & 1) != 0) merger_.lose_track(quad.x + pixel % 2, quad.y + pixel / 2);
    }
  }

  const Launch& launch_;
  const DrawState& state_;
  Memory& memory_;
  const Shaders& shaders_;
  Ledger* ledger_;
  Merger merger_;
  std::vector<uint32_t> distances_;  // The slots of the clip and cull distances that the vertices have.
  std::vector<Quad> row_, quads_;    // The second are the next batch.
  uint32_t primitive_ = 0;
  Outputs outputs_;
};

}  // namespace

void draw(const Launch& launch, Memory& memory, const Shaders& shaders, Ledger* ledger) {
  Pipeline(launch, memory, shaders, ledger).run();
}

}  // namespace lockstep::graphics
