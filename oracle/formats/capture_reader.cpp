#include "oracle/formats/capture_reader.h"

#include <fmt/format.h>
#include <vulkan/vulkan_core.h>

#include <algorithm>

#include "compiler/ir/query.h"
#include "compiler/spirv/tools.h"
#include "interpreter/graphics/image.h"
#include "oracle/formats/parts.h"
#include "oracle/formats/shader_names.h"
#include "oracle/test/interface.h"
#include "oracle/test/workgroups.h"
#include "support/files.h"

namespace lockstep {
namespace formats {
namespace {

class CaptureReader {
 public:
  CaptureReader(capture::Recording recording, const std::string& path)
      : captured_{{.path = path}, std::move(recording)}, test_(captured_.test), recording_(captured_.recording) {}

  CapturedTest read() {
    constexpr size_t most_parts = 8192;
    if (std::max(recording_.regions.size(), recording_.descriptors.size()) > most_parts)
      unsupported(fmt::format("{}: not supported: more than {} buffers or descriptors", test_.path, most_parts));
    for (const capture::Region& region : recording_.regions) add_region(region);
    test_.settings.compile.robustness = robustness_of(recording_);
    launch_.groups = recording_.groups;
    if (std::ranges::count(launch_.groups, 0U) != 0) fail("the dispatch has no workgroups");
    for (capture::Descriptor& descriptor : recording_.descriptors) {
      if (descriptor.missing.empty()) descriptor.missing = bind(descriptor);
    }
    add_shader();
    bind_push_constants();
    name_buffers();
    test_.settings.origin = fmt::format("{} on {}", recording_.program, device_of(recording_));
    test_.commands.emplace_back(Dispatch{0, std::move(launch_)});
    recording_.module = {};
    for (capture::Region& region : recording_.regions) region.before = region.after = nullptr;
    return std::move(captured_);
  }

 private:
  [[noreturn]] void fail(std::string_view why) const { reject(fmt::format("{}:2: {}", test_.path, why)); }

  void add_region(const capture::Region& region) {
    Buffer buffer{region.address != 0 ? fmt::format("at_{:#x}", region.address) : "",
                  {region.before, region.before + region.size}};
    for (const auto& [offset, target] : capture::pointers_in(recording_, region)) {
      const uint64_t within = read_bytes(region.before + offset, 8) - recording_.regions[target].address;
      buffer.addresses.push_back({static_cast<uint32_t>(offset), target, static_cast<uint32_t>(within)});
    }
    const bool has_changed = !std::equal(region.after, region.after + region.size, region.before);
    captured_.results.emplace_back(region.after, region.after + (has_changed ? region.size : 0));
    add_buffer(test_, std::move(buffer));
  }

  uint32_t add_empty_buffer(std::string name) {
    recording_.regions.emplace_back();
    captured_.results.emplace_back();
    return add_buffer(test_, {std::move(name)});
  }

  // These three give what the interpreter lacks for the descriptor, if anything.
  std::string bind(const capture::Descriptor& descriptor) {
    using enum graphics::Usage;
    constexpr std::array usages{sampler,
                                combined_image_sampler,
                                sampled_image,
                                storage_image,
                                uniform_texel_buffer,
                                storage_texel_buffer,
                                buffer,
                                buffer};
    if (descriptor.type >= usages.size()) fail("a descriptor has an unknown type");
    const graphics::Usage usage = usages[descriptor.type];
    if (usage != sampler && descriptor.region == capture::no_region) fail("a descriptor has no region");
    Binding binding{.resource = {descriptor.set, descriptor.binding, descriptor.element},
                    .buffer = usage == sampler ? add_empty_buffer("sampler") : descriptor.region,
                    .offset = static_cast<uint32_t>(descriptor.offset),
                    .view = {usage}};
    if (descriptor.offset + descriptor.size != test_.buffers[binding.buffer].bytes.size())
      binding.size = static_cast<uint32_t>(descriptor.size);
    std::string lack = usage == sampler || usage == buffer ? "" : read_view(descriptor, binding.view);
    if (lack.empty() && (usage == sampler || usage == combined_image_sampler))
      lack = read_sampler(descriptor.sampler, binding.sampler);
    if (lack.empty()) launch_.bindings.push_back(binding);
    return lack;
  }

  std::string read_view(const capture::Descriptor& descriptor, graphics::View& view) const {
    view.format = static_cast<uint8_t>(descriptor.format);
    if (view.format != descriptor.format || graphics::format_of(view.format).bytes == 0)
      return fmt::format("the format {} of VkFormat", descriptor.format);
    if (view.usage >= graphics::Usage::uniform_texel_buffer) return "";
    const capture::ImageShape& shape = descriptor.image;
    constexpr std::array<uint8_t, 7> dimensions{1, 2, 3, 2, 1, 2, 2};
    constexpr uint32_t most_levels = 16, longest_side = 1 << 15;
    if (shape.view_type >= dimensions.size() || shape.levels == 0) fail("an image has an unknown shape");
    if (shape.levels > most_levels || std::max(std::ranges::max(shape.extent), shape.layers) > longest_side)
      return fmt::format("an image with a side of more than {} texels", longest_side);
    view.dimensions = dimensions[shape.view_type];
    for (size_t axis = 0; axis < 3; ++axis) {
      if (shape.extent[axis] == 0 || (axis >= view.dimensions && shape.extent[axis] != 1))
        fail("an image has an unknown shape");
    }
    view.levels = static_cast<uint8_t>(shape.levels);
    view.size = shape.extent;
    view.is_cube = shape.view_type == VK_IMAGE_VIEW_TYPE_CUBE || shape.view_type == VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
    if (shape.view_type >= VK_IMAGE_VIEW_TYPE_1D_ARRAY) view.layers = shape.layers / (view.is_cube ? 6 : 1);
    if (graphics::image_bytes(view) != descriptor.size) fail("an image does not fit its region");
    return shape.is_swizzled ? "an image view that swizzles its components" : "";
  }

  static std::string read_sampler(const capture::SamplerState& state, graphics::Sampler& sampler) {
    if (state.is_extended || std::max(state.mag_filter, state.min_filter) > VK_FILTER_LINEAR ||
        std::ranges::max(state.address_modes) > VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE ||
        state.border > VK_BORDER_COLOR_INT_OPAQUE_WHITE || state.compare_op > VK_COMPARE_OP_ALWAYS)
      return "a sampler that uses an extension";
    if (state.lod_bias != 0) return "a sampler with a bias";
    const auto mode = [&](size_t axis) { return static_cast<graphics::AddressMode>(state.address_modes[axis]); };
    sampler = {static_cast<graphics::Filter>(state.mag_filter),
               static_cast<graphics::Filter>(state.min_filter),
               {mode(0), mode(1), mode(2)},
               static_cast<graphics::Border>(state.border),
               state.is_unnormalized,
               state.compares,
               static_cast<graphics::Compare>(state.compare_op),
               state.min_lod,
               state.max_lod};
    return "";
  }

  void add_shader() {
    const std::string_view bytes(reinterpret_cast<const char*>(recording_.module.data()), recording_.module.size());
    spirv::EntryPoint entry{.name = recording_.entry};
    for (const auto& [id, size, bits] : recording_.specializations) {
      if (size == 0 || size > 8) fail("a specialization constant has a size that no type has");
      entry.specializations.push_back({id, bits, size});
    }
    std::vector<Binding> all;  // An array without a length takes in the descriptors that are missing too.
    for (const capture::Descriptor& one : recording_.descriptors) all.push_back({{one.set, one.binding, one.element}});
    add_program(test_, "main", spirv::from_bytes(bytes, test_.path).or_throw(), entry, all).or_throw();
    if (module().stage != ir::ShaderStage::compute || module().language != ir::Language::vulkan)
      fail("the entry point is no compute shader");
  }

  const ir::Module& module() const { return test_.programs[0].module; }

  // The shader may declare more than the program pushes, and may even load it.
  void bind_push_constants() {
    const auto& variables = module().variables.items();
    const auto declared = std::ranges::find(variables, ir::Space::push, &ir::VariableData::space);
    if (declared == variables.end()) return;
    constexpr uint32_t most_bytes = 1 << 16;
    if (recording_.push_constants == capture::no_region) recording_.push_constants = add_empty_buffer("");
    if (!captured_.results[recording_.push_constants].empty()) fail("the push constants have a result");
    Bytes& bytes = test_.buffers[recording_.push_constants].bytes;
    while (bytes.size() < std::min(module().types.size(declared->type), most_bytes)) {
      recording_.unpushed.push_back(static_cast<uint32_t>(bytes.size()));
      bytes.resize(bytes.size() + 4);
    }
    launch_.bindings.push_back({ir::push_constants, recording_.push_constants});
  }

  void name_buffers() {
    for (const Binding& binding : launch_.bindings) {
      const auto [set, number, element] = binding.resource;
      std::string name = binding.resource == ir::push_constants ? "push" : fmt::format("set{}_binding{}", set, number);
      for (const ir::VariableData& variable : module().variables.items()) {
        if (is_bound(variable) && variable.resource == ir::Resource{set, number} && !variable.name.empty())
          name = variable.name;
      }
      test_.buffers[binding.buffer].name = element == 0 ? name : fmt::format("{}_{}", name, element);
    }
    if (recording_.indirect != capture::no_region) test_.buffers[recording_.indirect].name = "workgroup_counts";
    const WrittenNames distinct(test_);
    for (size_t i = 0; i < test_.buffers.size(); ++i) test_.buffers[i].name = distinct.buffers[i];
  }

  CapturedTest captured_;
  Test& test_;
  capture::Recording& recording_;
  Launch launch_;
};

}  // namespace

CapturedTest read_captured(std::string_view contents, const std::string& path) {
  return CaptureReader(capture::parse_recording(contents, path).or_throw(), path).read();
}

}  // namespace formats

bool is_captured(std::string_view path) { return formats::extension_of(path) == capture::extension; }

Robustness robustness_of(const capture::Recording& recording) {
  Robustness robustness;
  for (const std::string& feature : recording.features) robustness.enable(feature);
  return robustness;
}

Result<CapturedTest> load_captured(const std::string& path) {
  return guarded([&] {
    CapturedTest captured = formats::read_captured(read_file(path).or_throw(), path);
    formats::require_modest_programs(captured.test);
    formats::require_modest_dispatches(captured.test);
    return captured;
  });
}

Test ordinary_test(Test test, const capture::Recording& recording) {
  for (const capture::Descriptor& one : recording.descriptors) {
    const auto is_alone = [&](const ir::VariableData& variable) {
      return is_bound(variable) && variable.resource == ir::Resource{one.set, one.binding} && variable.descriptors == 0;
    };
    if (!one.missing.empty() && std::ranges::any_of(test.programs[0].module.variables.items(), is_alone))
      unsupported(
          fmt::format("{}: not supported: {}, at set {} binding {}", test.path, one.missing, one.set, one.binding));
  }
  if (ir::observes_subgroups(test.programs[0].module)) {
    const auto size = std::ranges::find_first_of(recording.subgroup_sizes, std::array{8U, 16U, 32U});  // Of a target.
    test.settings.subgroup_size = size == recording.subgroup_sizes.end() ? 0 : *size;
  }
  if (recording.first_group != Workgroup{}) renumber_workgroups(test, 0, recording.first_group, recording.groups);
  return test;
}

}  // namespace lockstep
