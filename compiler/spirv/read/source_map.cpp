#include "compiler/spirv/read/source_map.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/spirv/read/expressions.h"

namespace lockstep::spirv::reading {
namespace {

// Names come from the user's module, and a message is one line.
std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return text;
}

// The part of an aggregate or a vector that holds the byte, or that its padding follows.
uint32_t part_holding(const ir::TypeTable& types, ir::Type type, uint64_t offset) {
  if (!types.has_shape(type, ir::Shape::structure)) {
    // The columns of a row-major matrix lie between each other.
    const bool is_row_major = type.is_aggregate() && types.has_shape(types.element(type, 0), ir::Shape::strided_vector);
    const uint64_t within = is_row_major ? offset % types.stride(types.element(type, 0)) : offset;
    return static_cast<uint32_t>(within / std::max(types.stride(type), 1U));
  }
  uint32_t best = 0;
  for (uint32_t i = 1; i < types.length(type); ++i) {
    const uint32_t start = types.offset(type, i), best_start = types.offset(type, best);
    if (start <= offset && (start > best_start || best_start > offset)) best = i;
  }
  return best;
}

class BinarySourceMap final : public ir::SourceMap {
 public:
  BinarySourceMap(Binary binary, std::map<ir::Variable, Id> variables)
      : binary_(std::move(binary)), variables_(std::move(variables)) {}

  Place place(uint32_t key) const override {
    if (key - 1 >= debug().instructions().size()) return {binary_.path};
    if (const DebugInfo::Line line = debug().instructions()[key - 1].line; line.number != 0)
      return {printable(line.file.empty() ? "the source of " + binary_.path : std::string(line.file)), line.number,
              false};
    if (binary_.lines.empty()) return {location(binary_, key - 1)};
    const SourceLine line = source_line(binary_, key - 1);
    return {std::string(line.file), line.number, line.file == binary_.path};
  }

  std::string subject(uint32_t key) const override {
    if (key - 1 >= debug().instructions().size()) return "";
    const Result<std::string> text =
        guarded([&] { return subject_of(debug(), debug().instructions()[key - 1].instruction); });
    return text ? printable(*text) : "";
  }

  std::string scalar_at(const ir::Module& module, ir::Variable variable, uint64_t offset) const override {
    const Result<std::string> text = guarded([&] { return path_to(module, variable, offset); });
    return text ? printable(*text) : "";
  }

 private:
  const DebugInfo& debug() const { return debug_ ? *debug_ : debug_.emplace(binary_.words); }

  // The IR's type has the layout, and SPIR-V's the names. A kernel's argument has only the first.
  std::string path_to(const ir::Module& module, ir::Variable variable, uint64_t offset) const {
    const ir::TypeTable& types = module.types;
    const Index& index = debug().index();
    const ir::VariableData& data = module.variables[variable];
    const auto found = variables_.find(variable);
    Id declared = found == variables_.end() ? 0 : index.pointee_type(found->second);
    if (declared != 0 && data.descriptors != 0) declared = index.definition(declared)[2];
    std::string text(index.is_kernel ? without_clangs_affixes(data.name) : declared ? debug().name(found->second) : "");
    for (ir::Type type = data.type; type.components != 1;) {
      const uint32_t part = part_holding(types, type, offset);
      const bool is_structure = types.has_shape(type, ir::Shape::structure);
      if (part >= types.length(type) && (is_structure || types.length(type) != 0)) break;
      if (is_structure) {
        const std::string_view member = debug().member_name(declared, part);
        if (member.empty() && !index.is_kernel) return "";
        text += (text.empty() ? "" : ".") + (member.empty() ? fmt::format("member{}", part) : std::string(member));
      } else if (text.empty()) {
        return "";
      } else {
        const bool is_vector = !type.is_aggregate() || types.has_shape(type, ir::Shape::strided_vector);
        text += is_vector && part < 4 ? std::string{'.', "xyzw"[part]} : fmt::format("[{}]", part);
      }
      if (declared != 0) declared = index.definition(declared)[is_structure ? 2 + part : 2];
      offset -= std::min<uint64_t>(offset, types.offset(type, part));
      type = types.element(type, part);
    }
    return text;
  }

  Binary binary_;
  std::map<ir::Variable, Id> variables_;
  mutable std::optional<DebugInfo> debug_;
};

}  // namespace

std::shared_ptr<const ir::SourceMap> make_source_map(Translation& translation) {
  std::map<ir::Variable, Id> variables;
  for (const Instruction in : translation.index.variables) {
    if (const uint32_t variable = translation.user.slot(in[2]).declared) variables[ir::Variable{variable}] = in[2];
  }
  return std::make_shared<BinarySourceMap>(translation.binary, std::move(variables));
}

}  // namespace lockstep::spirv::reading
