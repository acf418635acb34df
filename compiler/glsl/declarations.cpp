#include "compiler/glsl/declarations.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <bit>

#include "compiler/ir/graphics.h"
#include "compiler/ir/walk.h"
#include "support/result.h"

namespace lockstep::glsl {
namespace {

constexpr std::array<std::string_view, 3> packing_names{"std430", "std140", "scalar"};

std::array<Packing, 3> packings_for(ir::Space space, Style style) {
  using enum Packing;
  const Packing usual = space == ir::Space::uniform ? std140 : std430, other = usual == std140 ? std430 : std140;
  if (!style.uses(Spelling::other_packing)) return {usual, other, scalar};
  return style.uses(Spelling::other_packing, static_cast<uint64_t>(space)) ? std::array{scalar, other, usual}
                                                                           : std::array{other, scalar, usual};
}

std::optional<std::vector<Layout>> lay_out_members(const ir::TypeTable& types, const std::vector<ir::Member>& members,
                                                   Packing packing) {
  std::vector<Layout> parts;
  uint32_t end = 0;
  for (const ir::Member& member : members) {
    std::optional<Layout> part =
        lay_out(types, member.type, packing, starts_row_major(types, member.type).value_or(false));
    if (!part || member.offset < end || member.offset % part->alignment != 0) return std::nullopt;
    end = member.offset + part->size;
    parts.push_back(*std::move(part));
  }
  return parts;
}

std::string dimension(uint32_t length) { return length == 0 ? "[]" : fmt::format("[{}]", length); }

}  // namespace

std::string member_name(size_t index) { return fmt::format("m{}", index); }

std::vector<std::string> member_names(size_t count) {
  std::vector<std::string> names;
  while (names.size() < count) names.push_back(member_name(names.size()));
  return names;
}

Declarations::Declarations(const ir::Module& in_module, Style in_style) : module(in_module), style(in_style) {
  for (const unsigned bits : {8, 16, 32, 64}) {
    if (style.uses(Spelling::signed_types, bits)) signed_widths_ |= bits;
  }
  // An input or an output must have the sign of its format and of the other shader's.
  if (module.stage != ir::ShaderStage::compute) signed_widths_ &= ~32U;
  for (const ir::Function& fn : module.functions.items()) {
    for (const ir::Value id : ir::instrs(fn))
      has_coherent_buffers_ |= ir::info(fn.op(id)).traits == ir::Traits::sync && fn[id].mode & ir::MemoryKinds::buffers;
  }
  if (module.has(ir::Mode::maximal_reconvergence)) require("GL_EXT_maximal_reconvergence");
  if (module.has(ir::Mode::full_quads | ir::Mode::quad_derivatives)) require("GL_EXT_shader_quad_control");
}

std::string Declarations::stage_modes() const {
  std::string modes;
  if (module.stage == ir::ShaderStage::compute) {
    const auto [x, y, z] = module.workgroup_size;
    modes += fmt::format("layout(local_size_x = {}{}{}) in;\n", x, y == 1 ? "" : fmt::format(", local_size_y = {}", y),
                         z == 1 ? "" : fmt::format(", local_size_z = {}", z));
  }
  if (module.early_fragment_tests) modes += "layout(early_fragment_tests) in;\n";
  if (module.has(ir::Mode::full_quads)) modes += "layout(full_quads) in;\n";
  if (module.has(ir::Mode::quad_derivatives)) modes += "layout(quad_derivatives) in;\n";
  return modes;
}

std::string Declarations::text() const {
  std::string text = "#version 460\n";
  for (const std::string& extension : extensions_) text += fmt::format("#extension {} : require\n", extension);
  return text + stage_modes() + types_ + constants_ + variables_;
}

ir::Type Declarations::element(ir::Type whole, uint32_t index) const {
  const ir::TypeTable& types = module.types;
  const ir::Type type = types.element(whole, index);
  return types.has_shape(type, ir::Shape::strided_vector) ? types.element(type, 0).vector(types.length(type)) : type;
}

std::string Declarations::numeric_name(ir::Type type, bool is_signed) {
  if (type.components > 4) unsupported(fmt::format("a vector of {} components in GLSL", type.components));
  std::string scalar = "bool", prefix = "b";
  if (type.is_float() && type.bits >= 32) {
    scalar = type.bits == 32 ? "float" : "double";
    prefix = type.bits == 32 ? "" : "d";
  } else if (type.is_int() && type.bits == 32) {
    scalar = is_signed ? "int" : "uint";
    prefix = is_signed ? "i" : "u";
  } else if (!type.is_bool()) {
    const std::string_view kind = type.is_float() ? "float" : is_signed ? "int" : "uint";
    require(fmt::format("GL_EXT_shader_explicit_arithmetic_types_{}{}", type.is_float() ? "float" : "int", type.bits));
    scalar = fmt::format("{}{}_t", kind, type.bits);
    prefix = fmt::format("{}{}", kind[0], type.bits);
  }
  return type.components == 1 ? scalar : fmt::format("{}vec{}", prefix, type.components);
}

std::string Declarations::matrix_name(ir::Type type, bool is_transposed) {
  const std::string column = name(element(type, 0)).base;
  const uint32_t columns = module.types.length(type), rows = module.types.length(module.types.info(type).element);
  return fmt::format("{}mat{}x{}", column.substr(0, column.find("vec")), is_transposed ? rows : columns,
                     is_transposed ? columns : rows);
}

std::string Declarations::structure_name(const std::string& members) {
  if (members.empty()) unsupported("a structure without members in GLSL");
  const auto [entry, is_new] = structures_.emplace(members, fmt::format("S{}", structures_.size() + 1));
  if (is_new) types_ += fmt::format("struct {} {{{} }};\n", entry->second, members);
  return entry->second;
}

TypeName Declarations::name(ir::Type type, bool is_signed) {
  if (type.is_none()) return {"void"};
  if (type.is_numeric()) return {numeric_name(type, is_signed)};
  if (type.is_pointer()) return {reference(type).name};
  const ir::TypeInfo& info = module.types.info(type);
  if (info.shape == ir::Shape::strided_vector) unsupported("a strided vector outside a matrix");
  if (info.shape == ir::Shape::matrix) return {matrix_name(type, false)};
  if (info.shape == ir::Shape::array) {
    const TypeName each = name(info.element);
    return {each.base, dimension(info.length) + each.dimensions};
  }
  std::string members;
  for (size_t i = 0; i < info.members.size(); ++i)
    members += fmt::format(" {};", declarator(name(info.members[i].type), member_name(i)));
  return {structure_name(members)};
}

std::string Declarations::declarator(const TypeName& type, std::string_view variable) const {
  if (style.uses(Spelling::array_types)) return fmt::format("{} {}", type.text(), variable);
  return fmt::format("{} {}{}", type.base, variable, type.dimensions);
}

std::string Declarations::padding_members(const std::vector<Padding>& padding) {
  std::string members;
  for (const Padding& one : padding) {
    members += fmt::format(" {} pad{}{};", numeric_name(one.type, false), one.offset,
                           one.length == 0 ? "" : dimension(one.length));
  }
  return members;
}

TypeName Declarations::stored_name(const Layout& layout) {
  if (layout.is_plain) return name(layout.type);
  if (layout.is_transposed) return {matrix_name(layout.type, true)};
  if (module.types.has_shape(layout.type, ir::Shape::array)) {
    TypeName each = stored_name(layout.parts[0]);
    if (!layout.padding.empty())
      each = {structure_name(' ' + declarator(each, "value") + ';' + padding_members(layout.padding[0]))};
    return {each.base, dimension(module.types.length(layout.type)) + each.dimensions};
  }
  std::string members;
  for (size_t i = 0; i < layout.parts.size(); ++i) {
    members += padding_members(layout.padding[i]);
    members += fmt::format(" {};", declarator(stored_name(layout.parts[i]), member_name(i)));
  }
  return {structure_name(members + padding_members(layout.padding.back()))};
}

std::string Declarations::member_qualifiers(const ir::Member& member, uint32_t end, uint32_t alignment,
                                            bool in_row_major) const {
  std::vector<std::string> qualifiers;
  const uint32_t widest = member.offset & (0 - member.offset);
  if (style.uses(Spelling::explicit_offsets, member.offset) && widest != 0 && align_up(end, widest) == member.offset) {
    qualifiers.push_back(fmt::format("align = {}", widest));
  } else if (style.uses(Spelling::explicit_offsets) || align_up(end, alignment) != member.offset) {
    qualifiers.push_back(fmt::format("offset = {}", member.offset));
  }
  const bool is_row_major = starts_row_major(module.types, member.type).value_or(in_row_major);
  if (is_row_major != in_row_major) qualifiers.emplace_back(is_row_major ? "row_major" : "column_major");
  return qualifiers.empty() ? "" : fmt::format("layout({}) ", fmt::join(qualifiers, ", "));
}

BlockText Declarations::block(ir::Type structure, ir::Space space, std::vector<std::string> names) {
  BlockText text = block(module.types.info(structure).members, space, std::move(names));
  text.layout.type = structure;
  return text;
}

BlockText Declarations::block(const std::vector<ir::Member>& members, ir::Space space, std::vector<std::string> names) {
  constexpr size_t longest_line = 60;
  if (members.empty()) unsupported("a block without members in GLSL");
  for (const Packing packing : packings_for(space, style)) {
    std::optional<std::vector<Layout>> parts = lay_out_members(module.types, members, packing);
    if (!parts) continue;
    if (packing == Packing::scalar || (packing == Packing::std430 && space == ir::Space::uniform))
      require("GL_EXT_scalar_block_layout");
    const bool is_row_major = style.uses(Spelling::row_major_blocks);
    std::vector<std::string> lines;
    uint32_t end = 0;
    for (size_t i = 0; i < members.size(); ++i) {
      const Layout& part = (*parts)[i];
      lines.push_back(member_qualifiers(members[i], end, part.alignment, is_row_major) +
                      declarator(stored_name(part), names[i]) + ';');
      end = members[i].offset + part.size;
    }
    std::string body = fmt::format("{{ {} }}", fmt::join(lines, " "));
    if (body.size() > longest_line) body = fmt::format("{{\n  {}\n}}", fmt::join(lines, "\n  "));
    return {{.is_plain = false, .parts = *std::move(parts), .names = std::move(names)},
            fmt::format("{}{}", packing_names[static_cast<size_t>(packing)], is_row_major ? ", row_major" : ""),
            std::move(body)};
  }
  unsupported("a buffer whose layout is none of std140, std430 and scalar, in GLSL");
}

const Declarations::Reference& Declarations::reference(ir::Type address) {
  if (address.space != ir::Space::global) unsupported("a variable pointer in GLSL");
  if (const auto known = references_.find(address.index); known != references_.end()) return known->second;
  require("GL_EXT_buffer_reference");
  const ir::Type pointee = module.types.pointee(address);
  const bool is_structure = module.types.has_shape(pointee, ir::Shape::structure);
  BlockText text = is_structure ? block(pointee, address.space, member_names(module.types.length(pointee)))
                                : block(std::vector{ir::Member{pointee}}, address.space, member_names(1));
  std::string name = fmt::format("Address{}", references_.size() + 1);
  types_ += fmt::format("layout(buffer_reference, buffer_reference_align = {}, {}) {}buffer {} {};\n",
                        module.types.alignment(pointee), text.qualifiers, has_coherent_buffers_ ? "coherent " : "",
                        name, text.members);
  return references_.emplace(address.index, Reference{std::move(name), std::move(text.layout)}).first->second;
}

}  // namespace lockstep::glsl
