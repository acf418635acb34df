#include "capture/layer/description.h"

#include <algorithm>
#include <cstring>

namespace lockstep::capture::layer {
namespace {

class Describer {
 public:
  Describer(const Device& device, const Snapshot& snapshot)
      : device_(device),
        snapshot_(snapshot),
        sources_(snapshot.plan().sources),
        description_{.recording = snapshot.state.pipeline->common},
        recording_(description_.recording),
        regions_(sources_.size(), no_region) {}

  Description describe() {
    recording_.first_group = snapshot_.grid.first;
    recording_.groups = snapshot_.grid.count;
    recording_.has_overlapping_views = snapshot_.plan().has_overlapping_views;
    if (snapshot_.grid.indirect)
      recording_.indirect = add_region({.size = sizeof recording_.groups, .before = snapshot_.indirect_groups()});
    add_push_constants();
    for (const Use& use : uses_of(snapshot_.state).all) add_descriptor(use);
    if (snapshot_.state.pipeline->interface.uses_addresses) add_addresses();
    return std::move(description_);
  }

 private:
  uint32_t add_region(const Region& region) {
    recording_.regions.push_back(region);
    return static_cast<uint32_t>(recording_.regions.size() - 1);
  }

  uint32_t add_constants(std::vector<uint8_t> bytes) {
    const std::vector<uint8_t>& kept = description_.constants.emplace_back(std::move(bytes));
    return add_region({.size = kept.size(), .before = kept.data()});
  }

  bool is_shared(const Source& source) const {
    const auto is_open = [](const Shared<Allocation>& memory) { return memory->is_mapped || memory->is_external; };
    if (device_.traits.has_several_queues) return true;
    return source.view ? std::ranges::any_of(source.view->image->memory, is_open)
                       : is_open(source.pieces[0].buffer->memory);
  }

  // The source that holds it, if any, which becomes a region.
  template <class Part>
  const Source* find(const Part& part) {
    const auto found = std::ranges::find_if(sources_, [&](const Source& source) { return source.holds(part); });
    if (found == sources_.end()) return nullptr;
    const size_t i = found - sources_.begin();
    if (regions_[i] == no_region)
      regions_[i] =
          add_region({found->size, 0, found->may_change, is_shared(*found), snapshot_.before(i), snapshot_.after(i)});
    return &*found;
  }

  uint32_t region_of(const Source& source) const { return regions_[&source - sources_.data()]; }

  void add_push_constants() {
    const auto& words = snapshot_.state.pushed_words;
    if (words.empty()) return;
    std::vector<uint8_t> bytes(4 * words.size());
    for (uint32_t i = 0; i < words.size(); ++i) {
      if (words[i]) std::memcpy(&bytes[size_t{4} * i], &*words[i], 4);
      if (!words[i]) recording_.unpushed.push_back(4 * i);
    }
    recording_.push_constants = add_constants(std::move(bytes));
  }

  // Returns false if its contents were not copied.
  bool place(const Slot& slot, Descriptor& descriptor) {
    if (slot.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) {
      descriptor.type = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
      descriptor.region = add_constants(slot.bytes);
      descriptor.size = slot.bytes.size();
    } else if (slot.buffer) {
      const Piece piece{slot.buffer, slot.offset, slot.size};
      const Source* source = find(piece);
      if (!source) return false;
      descriptor.region = region_of(*source);
      descriptor.offset = piece.start() - source->pieces[0].start();
      descriptor.size = piece.size;
      descriptor.format = slot.format;
    } else if (slot.view) {
      const Source* source = find(*slot.view);
      if (!source || source->layout != slot.layout) return false;
      descriptor.region = region_of(*source);
      descriptor.size = source->size;
      descriptor.format = slot.view->format;
      descriptor.image = slot.view->shape;
    }
    if (slot.sampler) descriptor.sampler = *slot.sampler;
    return true;
  }

  void add_descriptor(const Use& use) {
    Descriptor descriptor{use.set, use.binding, use.element, use.slot.type};
    Omission why = obstacle_to_copying(use, snapshot_.can_draw);
    if (why == Omission::none && !place(use.slot, descriptor)) why = Omission::not_copied;
    descriptor.missing = words_for(why);
    if (why == Omission::not_copied && use.is_alone) description_.obstacle = why;
    recording_.descriptors.push_back(std::move(descriptor));
  }

  void add_addresses() {
    for (const auto& [handle, buffer] : device_.buffers) {
      if (buffer->address == 0) continue;
      const Piece whole{buffer, 0, buffer->size};
      const Source* source = buffer->is_alive() ? find(whole) : nullptr;
      if (source) {
        // Two buffers in the same memory need not have the same address.
        const uint64_t address = buffer->address - (whole.start() - source->pieces[0].start());
        uint64_t& known = recording_.regions[region_of(*source)].address;
        if (known == 0) known = address;
        if (known == address) continue;
      }
      recording_.unsaved.push_back({buffer->address, buffer->size});
    }
  }

  const Device& device_;
  const Snapshot& snapshot_;
  const std::vector<Source>& sources_;
  Description description_;
  Recording& recording_;
  std::vector<uint32_t> regions_;  // Of each source.
};

std::vector<uint32_t*> references_in(Recording& recording) {
  std::vector<uint32_t*> references{&recording.indirect, &recording.push_constants};
  for (Descriptor& descriptor : recording.descriptors) references.push_back(&descriptor.region);
  std::erase_if(references, [](const uint32_t* region) { return *region == no_region; });
  return references;
}

}  // namespace

Description describe(const Device& device, const Snapshot& snapshot) { return Describer(device, snapshot).describe(); }

void trim(Recording& recording) {
  std::vector<uint32_t> to_visit;
  const std::vector<uint32_t*> references = references_in(recording);
  for (const uint32_t* region : references) to_visit.push_back(*region);
  for (uint32_t i = 0; i < recording.regions.size(); ++i) {
    Region& region = recording.regions[i];
    region.has_result =
        region.has_result && recording.is_finished && std::memcmp(region.before, region.after, region.size) != 0;
    if (region.has_result && !region.is_shared) to_visit.push_back(i);  // The dispatch has found a way there.
  }
  std::vector<uint32_t> moved(recording.regions.size(), no_region);
  std::vector<Region> kept;
  for (size_t i = 0; i < to_visit.size(); ++i) {
    const uint32_t index = to_visit[i];
    if (moved[index] != no_region) continue;
    moved[index] = static_cast<uint32_t>(kept.size());
    kept.push_back(recording.regions[index]);
    for (const Pointer& pointer : pointers_in(recording, kept.back())) {
      if (moved[pointer.target] == no_region) to_visit.push_back(pointer.target);
    }
  }
  for (size_t i = 0; i < moved.size(); ++i) {
    if (moved[i] == no_region) recording.unsaved.push_back({recording.regions[i].address, recording.regions[i].size});
  }
  for (uint32_t* region : references) *region = moved[*region];
  recording.regions = std::move(kept);
}

}  // namespace lockstep::capture::layer
