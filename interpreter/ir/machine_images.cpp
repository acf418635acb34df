// The machine's image instructions.
#include "interpreter/graphics/sampling.h"
#include "interpreter/ir/machine.h"

namespace lockstep::interpreter {

using graphics::Doubt;
using graphics::Known;
using graphics::Texel;
using ir::Op;

const Binding& Machine::bound_to(const Step& step, Slot handle, uint32_t lane) const {
  const Known doubt = known(handle, lane);
  if (!doubt.is_exact()) {
    stop(doubt.doubt == Doubt::undefined ? Status::undefined : Status::undecided, step, lane,
         "chooses an image by an unfixed value");
  }
  const uint64_t value = get(handle, lane);
  const uint64_t area = is_wide(handle) ? AreaPointer::area_of(value) : code_.first_resource_area + value;
  const bool is_listed = is_wide(handle) ? area < code_.areas.size() : value < code_.module->resources.size();
  const Binding* binding = is_listed ? code_.areas[area].binding : nullptr;
  if (!binding || binding->view.usage == graphics::Usage::buffer)
    stop(Status::undefined, step, lane, "uses an image or a sampler that is not bound");
  return *binding;
}

// `quad_lod` keeps the level of detail for the other lanes of the quad.
Texel Machine::filter(const Step& step, const graphics::Image& image, uint32_t lane,
                      std::optional<Known>& quad_lod) const {
  const ImageAccess& access = code_.image_accesses[step.offset];
  const auto vector = [&](const ImageAccess::Vector& slots, uint32_t of) {
    return graphics::Vector{known(slots[0], of), known(slots[1], of), known(slots[2], of), known(slots[3], of)};
  };
  graphics::Lookup lookup{access.dimensions, vector(access.coordinate, lane), access.offsets,
                          known(access.level, lane)};
  if (access.reference != Slot::none) lookup.reference = known(access.reference, lane);
  const graphics::Sampler& sampler = bound_to(step, access.sampler, lane).sampler;
  if (step.op == Op::gather) return gather(image, sampler, lookup, access.component);
  if (step.op == Op::sample_grad) {
    lookup.lod = level_of_detail(image, lookup.coordinate, vector(access.along_x, lane), vector(access.along_y, lane));
  } else if (step.op != Op::sample_lod) {
    if (!is_quad_active(lane)) return graphics::undefined_texel;
    if (!needs_level_of_detail(image, sampler)) return sample(image, sampler, lookup);
    if (!quad_lod) {
      std::array<graphics::Vector, 4> quad;
      for (uint32_t i = 0; i < 4; ++i) quad[i] = vector(access.coordinate, (lane & ~3U) + i);
      quad_lod = level_of_detail(image, quad);
    }
    lookup.lod = biased(*quad_lod, lookup.lod);
  }
  return sample(image, sampler, lookup);
}

Texel Machine::access_texel(const Step& step, const graphics::Image& image, uint32_t lane) {
  const ImageAccess& access = code_.image_accesses[step.offset];
  const Known level = known(access.level, lane);
  if (step.op == Op::image_levels) return {{{image.levels()}}};
  graphics::Position position = access.offsets;
  for (unsigned axis = 0; axis < 2 && step.op == Op::attachment_load; ++axis)
    position[axis] = static_cast<int32_t>(batch_->system_value(lane, Op::frag_coord, axis).real());
  Doubt doubt = level.doubt;
  for (size_t axis = 0; axis < 3; ++axis) {
    const Known one = known(access.coordinate[axis], lane);
    position[axis] = static_cast<int32_t>(one.bits + static_cast<uint32_t>(position[axis]));
    doubt = std::max(doubt, one.doubt);
  }
  if (doubt != Doubt::none) {
    stop(doubt == Doubt::undefined ? Status::undefined : Status::undecided, step, lane,
         "chooses a texel by an unfixed value");
  }
  const Access who{lane, index_of_step(step)};
  const std::optional<graphics::TexelPlace> place = image.place(position, level.bits);
  if (!locations_.empty())
    locations_[lane] = place ? Location{place->buffer, place->offset} : Location{Location::nowhere};
  switch (step.op) {
    case Op::image_size: {
      const auto [x, y, z] = image.queried_size(level.bits);
      return level.bits < image.levels() ? Texel{{{x}, {y}, {z}}} : graphics::undefined_texel;
    }
    case Op::attachment_load:
    case Op::fetch: return image.fetch(position, level.bits);
    case Op::image_load: return image.load(position, who);
    default: break;
  }
  // Without robustness, Vulkan lets a write outside a texel buffer land anywhere.
  if (!place && !image.is_robust()) stop(Status::undefined, step, lane, "writes outside an image");
  if (!place) image.note_stray_write();
  if (step.op == Op::image_store) {
    image.store(position,
                {known(access.data[0], lane), known(access.data[1], lane), known(access.data[2], lane),
                 known(access.data[3], lane)},
                who);
  } else {
    if (image.format.bytes != 4 || image.format.channels.size() != 1)
      stop(Status::undefined, step, lane, "makes an atomic access to a texel that is not one word");
    set_known(step.dst, lane, {});
    const uint64_t missed = image.view().dimensions == 0 ? MissedTexel::reads_anything : MissedTexel::reads_zero;
    set(step.dst, lane, place ? Memory::address_of(place->buffer, place->offset) : missed);
  }
  return {};
}

void Machine::image(const Step& step) {
  const ImageAccess& access = code_.image_accesses[step.offset];
  const Binding* last = nullptr;
  std::optional<graphics::Image> image;
  std::optional<Known> quad_lod;
  for (const uint32_t lane : active()) {
    const Binding& binding = bound_to(step, access.image, lane);
    if (lane % 4 == 0 || last != &binding) quad_lod.reset();  // Only a whole quad has one.
    if (std::exchange(last, &binding) != &binding) image.emplace(binding, memory_, ledger_, launch_.robustness);
    const Texel result =
        step.op <= Op::gather ? filter(step, *image, lane, quad_lod) : access_texel(step, *image, lane);
    for (size_t c = 0; c < 4 && step.op != Op::image_store && access.data[c] != Slot::none; ++c)
      set_known(access.data[c], lane, result[c]);
  }
}

}  // namespace lockstep::interpreter
