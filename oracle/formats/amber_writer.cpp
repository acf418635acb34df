// Writes AmberScript that Google's Amber replays. Buffers and checks are in unsigned integers, because Amber reads a
// float by way of a double and compares all NaNs, and both zeros, as equal. What it has no words for goes in comments.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "compiler/spirv/tools.h"
#include "oracle/formats/amber_graphics_writer.h"
#include "oracle/formats/directives.h"
#include "oracle/formats/formats.h"
#include "oracle/test/subgroups.h"

namespace lockstep {
namespace formats {
namespace {

constexpr size_t numbers_per_line = 8;
constexpr std::string_view size_control_feature = "SubgroupSizeControl.subgroupSizeControl";

// It would reject the file.
bool is_unknown_to_amber(std::string_view feature) {
  return feature.starts_with("DescriptorIndexingFeatures.") ||
         (feature.starts_with("robust") && feature != "robustBufferAccess");
}

// The bindings of each set and binding number, by element.
using Descriptors = std::map<std::pair<uint32_t, uint32_t>, std::vector<Binding>>;

Descriptors descriptors_of(const Launch& launch) {
  std::vector<Binding> bindings = launch.bindings;
  std::stable_sort(bindings.begin(), bindings.end(),
                   [](const Binding& a, const Binding& b) { return a.resource.element < b.resource.element; });
  Descriptors descriptors;
  for (const Binding& binding : bindings)
    descriptors[{binding.resource.set, binding.resource.binding}].push_back(binding);
  return descriptors;
}

std::string_view obstacle_in(const Program& program) {
  if (program.spirv.words.empty()) return "a program without SPIR-V";
  if (program.module.language != ir::Language::vulkan) return "an OpenCL kernel";
  for (const spirv::Specialization& constant : program.entry.specializations) {
    if (constant.size != 4) return "a specialization constant of other than 32 bits";
  }
  return "";
}

std::string_view obstacle_in(const Launch& launch) {
  for (const auto& [place, bindings] : descriptors_of(launch)) {
    for (uint32_t i = 0; i < bindings.size(); ++i) {
      const Binding& binding = bindings[i];
      if (binding.resource.element != i && binding.view.usage < graphics::Usage::color)
        return "an array of descriptors with gaps";
      if (binding.resource == ir::push_constants && (binding.offset != 0 || binding.size != Binding::to_end)) {
        return "push constants from a part of a buffer";
      }
    }
  }
  return "";
}

// What keeps AmberScript from holding the test; empty if nothing does.
std::string_view obstacle_in(const Test& test) {
  std::string_view found = AmberGraphics(test).obstacle();
  for (const Program& program : test.programs) found = found.empty() ? obstacle_in(program) : found;
  for (const Command& command : test.commands) {
    if (!found.empty()) break;
    if (const auto* dispatch = std::get_if<Dispatch>(&command)) found = obstacle_in(dispatch->launch);
    if (std::holds_alternative<WriteBuffer>(command)) found = "a write to a buffer between dispatches";
    const auto* copy = std::get_if<CopyBuffer>(&command);
    if (copy != nullptr && test.buffers[copy->from].bytes.size() != test.buffers[copy->to].bytes.size()) {
      found = "a copy between buffers of different sizes";
    }
  }
  return found;
}

NumberFormat written_format(const Buffer& buffer) {
  return {.bits = static_cast<uint8_t>(buffer.bytes.size() % 4 == 0 ? 32 : 8)};
}

std::string number_text(uint64_t value) { return value < 10'000 ? std::to_string(value) : fmt::format("{:#x}", value); }

class AmberWriter {
 public:
  explicit AmberWriter(const Test& test) : test_(test), names_(test), graphics_(test) {}

  std::string write() {
    out_ = "#!amber\n";
    write_directives(setting_directives(test_));
    write_requirements();
    for (size_t i = 0; i < test_.programs.size(); ++i) write_shader(test_.programs[i], names_.programs[i]);
    out_ += '\n' + graphics_.samplers();
    for (uint32_t i = 0; i < test_.buffers.size(); ++i) {
      if (graphics_.type_of(i)) {
        out_ += graphics_.declaration(i, names_.buffers[i]);
      } else if (!graphics_.is_only_a_sampler(i)) {
        write_buffer(test_.buffers[i], names_.buffers[i]);
      }
    }
    write_directives(address_directives(test_, names_));
    for (const Command& command : test_.commands) {
      if (const auto* dispatch = std::get_if<Dispatch>(&command)) write_dispatch(*dispatch);
      if (const auto* expect = std::get_if<Expect>(&command); expect && !expect->advisory) write_expect(*expect);
      if (const auto* copy = std::get_if<CopyBuffer>(&command)) {
        out_ += fmt::format("COPY {} TO {}\n", names_.buffers[copy->from], names_.buffers[copy->to]);
      }
    }
    return std::move(out_);
  }

 private:
  void write_shader(const Program& program, const std::string& name) {
    constexpr std::array stages{"compute", "fragment", "vertex"};
    const char* stage = stages[static_cast<size_t>(program.module.stage)];
    const std::vector<uint32_t>& words = program.spirv.words;
    if (const std::string& text = program.spirv.glsl; test_.settings.glsl_spellings && !text.empty()) {
      out_ += fmt::format(
          "\n# What a front end is given. The next shader says what it must mean.\n"
          "SHADER {} {}{} GLSL TARGET_ENV {}\n{}{}END\n",
          stage, name, amber_source_suffix, spirv::environment_of(words), text, text.ends_with('\n') ? "" : "\n");
    }
    out_ += fmt::format("\nSHADER {} {} SPIRV-ASM TARGET_ENV {}\n{}END\n", stage, name, spirv::environment_of(words),
                        spirv::disassemble(words));
  }

  void write_directives(const Lines& lines) {
    for (const std::string& line : lines) out_ += fmt::format("{} {}\n", amber_directive_prefix, line);
  }

  uint32_t subgroup_size(const Program& program) const { return pinned_subgroup_size(program.module, test_.settings); }

  void write_requirements() {
    std::vector<std::string> features = test_.features;
    for (const std::string_view feature : test_.settings.compile.robustness.features()) features.emplace_back(feature);
    const auto is_pinned = [this](const Program& program) { return subgroup_size(program) != 0; };
    if (std::any_of(test_.programs.begin(), test_.programs.end(), is_pinned) &&
        std::find(features.begin(), features.end(), size_control_feature) == features.end()) {
      features.emplace_back(size_control_feature);
    }
    for (const std::string& extension : test_.extensions) out_ += "DEVICE_EXTENSION " + extension + '\n';
    for (const std::string& feature : features) {
      if (is_unknown_to_amber(feature)) {
        write_directives({"feature " + ir::text::quote(feature)});
      } else {
        out_ += "DEVICE_FEATURE " + feature + '\n';
      }
    }
    for (const Program& program : test_.programs) write_float_properties(program.module);
  }

  // A device that lacks one of these modes runs the shader all the same, and gives other bits.
  void write_float_properties(const ir::Module& module) {
    for (const unsigned bits : {16U, 32U, 64U}) {
      const auto require = [&](bool needed, std::string_view mode) {
        if (needed) out_ += fmt::format("DEVICE_PROPERTY FloatControlsProperties.shader{}Float{}\n", mode, bits);
      };
      const ir::FloatControls controls = module.controls(bits);
      require(controls.denormals == ir::Denormals::preserve, "DenormPreserve");
      require(controls.denormals == ir::Denormals::flush, "DenormFlushToZero");
      require(controls.rounding == ir::Rounding::toward_zero, "RoundingModeRTZ");
    }
  }

  void write_buffer(const Buffer& buffer, const std::string& name) {
    const NumberFormat format = written_format(buffer);
    const unsigned size = format.bits / 8U;
    std::vector<uint64_t> values;
    for (size_t at = 0; at < buffer.bytes.size(); at += size) values.push_back(read_bytes(&buffer.bytes[at], size));
    out_ += fmt::format("BUFFER {} DATA_TYPE uint{}", name, format.bits);
    if (!values.empty() && std::equal(values.begin() + 1, values.end(), values.begin())) {
      out_ += fmt::format(" SIZE {} FILL {}\n", values.size(), values[0]);
    } else {
      out_ += " DATA";
      for (size_t i = 0; i < values.size(); ++i)
        out_ += (i % numbers_per_line == 0 ? "\n  " : " ") + number_text(values[i]);
      out_ += "\nEND\n";
    }
    if (buffer.format != format) write_directives({fmt::format("type {} {}", name, name_of(buffer.format))});
  }

  std::string bind_line(const Dispatch& dispatch, const std::vector<Binding>& bindings) const {
    if (bindings[0].view.usage != graphics::Usage::buffer) return graphics_.bind_lines(bindings, names_.buffers);
    const ir::Resource resource = bindings[0].resource;
    std::string buffers, offsets, ranges;
    bool has_offset = false, has_range = false;
    for (const Binding& binding : bindings) {
      buffers += ' ' + names_.buffers[binding.buffer];
      offsets += ' ' + std::to_string(binding.offset);
      ranges += binding.size == Binding::to_end ? " -1" : ' ' + std::to_string(binding.size);
      has_offset = has_offset || binding.offset != 0;
      has_range = has_range || binding.size != Binding::to_end;
    }
    if (resource == ir::push_constants) return fmt::format("  BIND BUFFER{} AS push_constant\n", buffers);
    const ir::VariableData* variable = variable_at(test_.programs[dispatch.program].module, resource);
    if (!variable && dispatch.launch.draw)
      variable = variable_at(test_.programs[dispatch.launch.draw->vertex_program].module, resource);
    return fmt::format("  BIND BUFFER{}{} AS {} DESCRIPTOR_SET {} BINDING {}{}{}\n",
                       bindings.size() > 1 ? "_ARRAY" : "", buffers,
                       variable != nullptr && variable->space == ir::Space::uniform ? "uniform" : "storage",
                       resource.set, resource.binding, has_offset ? " DESCRIPTOR_OFFSET" + offsets : "",
                       has_range ? " DESCRIPTOR_RANGE" + ranges : "");
  }

  static std::string attach_line(const std::string& shader, const spirv::EntryPoint& entry) {
    std::string line = "  ATTACH " + shader;
    if (!entry.name.empty()) line += " ENTRY_POINT " + entry.name;
    for (const spirv::Specialization& constant : entry.specializations) {
      line += fmt::format(" \\\n    SPECIALIZE {} AS uint32 {}", constant.id, static_cast<uint32_t>(constant.bits));
    }
    return line + '\n';
  }

  std::string pipeline_body(const Dispatch& dispatch) const {
    const Program& program = test_.programs[dispatch.program];
    const std::string& shader = names_.programs[dispatch.program];
    const std::optional<graphics::Draw>& draw = dispatch.launch.draw;
    std::string body = attach_line(shader, program.entry);
    if (draw) {
      body += attach_line(names_.programs[draw->vertex_program], test_.programs[draw->vertex_program].entry);
      body += AmberGraphics::state_lines(*draw);
    }
    if (const uint32_t size = subgroup_size(program); size != 0) {
      body += fmt::format("  SUBGROUP {}\n    REQUIRED_SIZE {}\n  END\n", shader, size);
    }
    for (const auto& [place, bindings] : descriptors_of(dispatch.launch)) body += bind_line(dispatch, bindings);
    return body;
  }

  void write_dispatch(const Dispatch& dispatch) {
    const auto [pipeline, is_new] = pipelines_.emplace(pipeline_body(dispatch), pipelines_.size() + 1);
    const std::optional<graphics::Draw>& draw = dispatch.launch.draw;
    if (is_new)
      out_ += fmt::format("\nPIPELINE {} pipeline{}\n{}END\n\n", draw ? "graphics" : "compute", pipeline->second,
                          pipeline->first);
    const auto [x, y, z] = dispatch.launch.groups;
    out_ += fmt::format("RUN pipeline{} {}\n", pipeline->second,
                        draw ? AmberGraphics::draw_text(*draw) : fmt::format("{} {} {}", x, y, z));
  }

  // Amber reads a check's numbers in the buffer's own type.
  bool amber_can_check(const Expect& expect) const {
    const Buffer& buffer = test_.buffers[expect.buffer];
    if (expect.relation != Expect::Relation::eq || expect.pixels) return false;
    if (expect.other_buffer) return buffer.bytes.size() == test_.buffers[*expect.other_buffer].bytes.size();
    const std::optional<DataType> texels = graphics_.type_of(expect.buffer);
    if (texels && (texels->scalar != NumberFormat() || expect.format != NumberFormat())) return false;
    const unsigned size = expect.format.bits / 8U;
    const auto is_exact = [&](const Expect::Number& number) {
      return number.tolerance.amount == 0 && number.offset % size == 0 && number.offset < buffer.bytes.size();
    };
    return expect.format.kind != NumberFormat::Kind::floating && expect.format.bits == written_format(buffer).bits &&
           std::all_of(expect.numbers.begin(), expect.numbers.end(), is_exact);
  }

  void write_expect(const Expect& expect) {
    const std::string& name = names_.buffers[expect.buffer];
    if (!amber_can_check(expect)) return write_directives(expect_directives(expect, names_));
    if (expect.other_buffer)
      out_ += fmt::format("EXPECT {} EQ_BUFFER {}\n", name, names_.buffers[*expect.other_buffer]);
    for (const std::vector<Expect::Number>& run : runs_of(expect, numbers_per_line)) {
      out_ += fmt::format("EXPECT {} IDX {} EQ", name, run[0].offset);
      for (const Expect::Number& number : run) out_ += ' ' + number_text(number.bits & low_mask(expect.format.bits));
      out_ += '\n';
    }
  }

  const Test& test_;
  WrittenNames names_;
  AmberGraphics graphics_;
  std::map<std::string, size_t> pipelines_;  // Their numbers, by their text.
  std::string out_;
};

}  // namespace
}  // namespace formats

Result<std::string> write_amber(const Test& test) {
  const std::string_view obstacle = formats::obstacle_in(test);
  if (obstacle.empty()) return formats::AmberWriter(test).write();
  return Error{ErrorKind::unsupported, fmt::format("AmberScript cannot hold {}; write a .ir file", obstacle)};
}

std::string_view extension_for(const Test& test) { return formats::obstacle_in(test).empty() ? ".amber" : ".ir"; }

std::string write_test(const Test& test) {
  return extension_for(test) == ".amber" ? write_amber(test).or_throw() : write_ir_test(test);
}

}  // namespace lockstep
