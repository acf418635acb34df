// Writes the instructions on memory, inputs, outputs, textures and images.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/graphics.h"
#include "compiler/ir/query.h"
#include "compiler/tgsi/opcodes.h"
#include "compiler/tgsi/writer.h"

namespace lockstep::tgsi {

using namespace ir;

namespace {

constexpr uint32_t max_constant_rows = 4096;
constexpr unsigned absent = ImageOperands::absent;

uint32_t index_in(Interface::Bindings& bindings, Resource resource) {
  for (const auto& [index, known] : bindings) {
    if (known == resource) return index;
  }
  return bindings.emplace(static_cast<uint32_t>(bindings.size()), resource).first->first;
}

std::string_view atomic_name(Op combine) {
  for (const NamedOp& row : atomics()) {
    if (row.op == (combine == Op::isub ? Op::iadd : combine)) return row.name;
  }
  cannot_express(fmt::format("an atomic {}", name_of(combine)));
}

std::string describe(Interpolation how) {
  if (how == Interpolation::flat) return "CONSTANT";
  constexpr std::array places{"", ", CENTROID", ", SAMPLE"};
  return std::string(is_linear(how) ? "LINEAR" : "PERSPECTIVE") + places[static_cast<unsigned>(how) % 3];
}

std::string image_description(ImageType type) {
  if (type.format >= image_formats().size()) cannot_express("this image format");
  return fmt::format("{}, PIPE_FORMAT_{}", targets[type.dimensions], image_formats()[type.format]);
}

}  // namespace

std::string Writer::buffer(uint32_t resource) {
  const uint32_t index = index_in(interface_.buffers, module_.resources[resource]);
  if (index >= static_cast<uint32_t>(max_units)) cannot_express(fmt::format("more than {} buffers", max_units));
  return out_.declare("BUFFER", index);
}

std::string Writer::constants(uint32_t resource, uint32_t rows) {
  const uint32_t index = index_in(interface_.constants, module_.resources[resource]);
  uint32_t& most = constant_rows_[index];
  most = std::max(most, rows);
  out_.declare("CONST", index, fmt::format("[0..{}]", most - 1));
  return fmt::format("[{}]", index);
}

// Memories are numbered by their kind, as in Gallium.
std::string Writer::memory(const Instr& instr) {
  const auto resource = static_cast<uint32_t>(instr.imm);
  switch (instr.space) {
    case Space::global: return out_.declare("MEMORY", 0, ", GLOBAL");
    case Space::shared: return out_.declare("MEMORY", 1, ", SHARED");
    case Space::private_: return out_.declare("MEMORY", 2, ", PRIVATE");
    case Space::storage: return buffer(resource);
    default: return "CONSTBUF" + constants(resource, max_constant_rows);
  }
}

void Writer::write_memory(Value id) {
  const Instr& instr = fn_[id];
  const auto resource = static_cast<uint32_t>(instr.imm);
  if (instr.op == Op::resource_size) {
    out_.add("RESQ", {result(id), buffer(resource)});
    return;
  }
  if (instr.op == Op::resource_address) {
    buffer(resource);
    const uint64_t offset = uint64_t{8} * index_in(interface_.buffers, module_.resources[resource]);
    out_.add("LOAD", {result(id), out_.declare("MEMORY", 3, ", INPUT"), out_.immediate(offset).source()});
    return;
  }
  const Type type = fn_.type(instr.op == Op::store_at ? fn_.operand(id, 1) : id);
  const bool is_atomic = instr.op >= Op::atomic_at;
  if (type.bits == 64 && (is_atomic || instr.has(Flag::atomic))) cannot_express("64-bit atomics");
  const unsigned words = type.components * type.bits / 32U;
  const std::optional<uint64_t> fixed = constant_component(fn_, fn_.src(id, 0));
  if ((instr.space == Space::uniform || instr.space == Space::push) && fixed && *fixed / 16 < max_constant_rows) {
    whole(id);
    for (auto at = static_cast<uint32_t>(*fixed / 4), i = 0U; i < words; ++i, ++at) {
      const Place from{fmt::format("CONST{}[{}]", constants(resource, at / 4 + 1), at / 4), at % 4};
      move({place(id).reg, i}, from.source());
    }
  } else if (instr.op == Op::store_at) {
    const std::string to = memory(instr) + mask_text(static_cast<unsigned>(low_mask(words)));
    out_.add("STORE", {to, source(id, 0), whole(fn_.operand(id, 1))});
  } else {
    const bool compares = instr.op == Op::atomic_cmpxchg_at;
    out_.add(is_atomic ? atomic_name(compares ? Op::none : instr.combine) : "LOAD",
             {result(id), memory(instr), source(id, 0)});
    for (unsigned i = 1; i < instr.num_srcs; ++i) out_.append((instr.combine == Op::isub ? "-" : "") + source(id, i));
  }
  if (!is_atomic && instr.has(Flag::atomic) && instr.space != Space::uniform && instr.space != Space::push)
    out_.append("COHERENT, VOLATILE");
}

void Writer::write_varying(Value id) {
  const Instr& instr = fn_[id];
  const bool stores = instr.op == Op::store_output;
  const auto slot = static_cast<uint32_t>(instr.imm);
  const auto how = static_cast<Interpolation>(instr.mode);
  const unsigned components = fn_.type(stores ? fn_.operand(id, 0) : id).components;
  const unsigned first = slot == Slots::depth ? 2 : slot % 4;
  auto& all = stores ? outputs_ : inputs_;
  Varying& varying = all.try_emplace(slot / 4, Varying{static_cast<uint32_t>(all.size()), 0, how}).first->second;
  varying.mask |= static_cast<unsigned>(low_mask(components)) << first;
  if (stores) {
    const std::string semantic = slot == Slots::depth         ? "POSITION"
                                 : slot == Slots::sample_mask ? "SAMPLEMASK"
                                                              : fmt::format("COLOR[{}]", slot / 4);
    if (slot >= 4 * max_color_attachments && slot < Slots::depth) cannot_express("an output beyond the eighth colour");
    const std::string reg =
        out_.declare("OUT", varying.index, fmt::format("{}, {}", mask_text(varying.mask), semantic));
    for (unsigned c = 0; c < components; ++c) move({reg, first + c}, source(id, 0, c));
    return;
  }
  const bool is_centroid = how == Interpolation::centroid || how == Interpolation::linear_centroid;
  const bool is_plain = instr.op == Op::load_input && !is_centroid;
  if (is_linear(how) != is_linear(varying.how) || (how == Interpolation::flat) != (varying.how == Interpolation::flat))
    cannot_express("a location that is interpolated in two ways");
  if (is_plain) varying.how = how;
  const std::string reg =
      out_.declare("IN", varying.index,
                   fmt::format("{}, GENERIC[{}], {}", mask_text(varying.mask), slot / 4, describe(varying.how)));
  const std::string_view name = is_plain                          ? "MOV"
                                : instr.op == Op::load_input      ? "INTERP_CENTROID"
                                : instr.op == Op::input_at_sample ? "INTERP_SAMPLE"
                                                                  : "INTERP_OFFSET";
  std::string from = reg + '.';
  for (unsigned c = 0; c < 4; ++c) from += "xyzw"[first + std::min(c, components - 1)];
  out_.add(name, {result(id), from});
  if (instr.num_srcs != 0) out_.append(whole(fn_.operand(id, 0)));
}

const VariableData& Writer::opaque_variable(uint32_t resource) const {
  const Resource wanted = resource < module_.resources.size() ? module_.resources[resource] : push_constants;
  for (const VariableData& data : source_.variables.items()) {
    if (data.space == Space::opaque && data.resource.set == wanted.set && data.resource.binding == wanted.binding &&
        wanted.element - data.resource.element < std::max(data.descriptors, 1U)) {
      if (data.image.is_cube || data.image.is_layered || data.image.kind == ImageType::Kind::attachment)
        cannot_express("cube maps, layered images and input attachments, as we write it");
      return data;
    }
  }
  cannot_express("an image whose declaration is gone");
}

std::string Writer::declare_unit(uint32_t unit, uint32_t resource) {
  const ImageType type = opaque_variable(resource).image;
  if (type.kind == ImageType::Kind::storage) {
    interface_.images[unit] = module_.resources[resource];
    return out_.declare("IMAGE", unit, fmt::format(", {}, WR", image_description(type)));
  }
  interface_.views[unit] = module_.resources[resource];
  out_.declare("SVIEW", unit,
               fmt::format(", {}, {}", targets[type.dimensions], texel_types[static_cast<size_t>(type.texels)]));
  return out_.declare("SAMP", unit);
}

// A unit has the number of its resource, so that a handle can index the file. An image with a sampler of another
// binding takes a further one.
std::string Writer::unit_for(Value id, ImageType& type) {
  const ImageOperands at(fn_.op(id), fn_[id].num_srcs);
  const Value handle = fn_.operand(id, 0), sampler = at.sampler == absent ? handle : fn_.operand(id, at.sampler);
  const auto count = static_cast<uint32_t>(module_.resources.size());
  if (fn_.op(handle) == Op::constant && fn_.op(sampler) == Op::constant) {
    const auto image = static_cast<uint32_t>(fn_[handle].imm), other = static_cast<uint32_t>(fn_[sampler].imm);
    type = opaque_variable(image).image;
    if (other == image) return declare_unit(image, image);
    opaque_variable(other);
    uint32_t unit = count;
    while (interface_.samplers.contains(unit) && (interface_.samplers[unit] != module_.resources[other] ||
                                                  interface_.views[unit] != module_.resources[image])) {
      ++unit;
    }
    interface_.samplers[unit] = module_.resources[other];
    return declare_unit(unit, image);
  }
  if (sampler != handle) cannot_express("a separate sampler or image that is chosen at run time");
  // The handle no longer says which array it indexes, so all that could be meant must have one type.
  const bool is_storage = fn_.op(id) >= Op::image_load;
  std::optional<ImageType> found;
  for (const VariableData& data : source_.variables.items()) {
    if (data.space != Space::opaque || data.image.kind == ImageType::Kind::sampler) continue;
    if (fn_.op(id) != Op::image_size && (data.image.kind == ImageType::Kind::storage) != is_storage) continue;
    if (data.descriptors == 0) continue;
    if (found.value_or(data.image) != data.image) cannot_express("a dynamic index among arrays of unlike images");
    found = data.image;
    for (uint32_t resource = 0; resource < count; ++resource) {
      const Resource bound = module_.resources[resource];
      if (bound.set == data.resource.set && bound.binding == data.resource.binding) declare_unit(resource, resource);
    }
  }
  if (!found) cannot_express("an image that is chosen at run time, outside an array");
  type = *found;
  out_.add("UARL", {out_.declare("ADDR", 2) + ".x", source(id, 0)});
  return type.kind == ImageType::Kind::storage ? "IMAGE[ADDR[2].x]" : "SAMP[ADDR[2].x]";
}

void Writer::write_image(Value id) {
  const Instr& instr = fn_[id];
  ImageType type;
  const std::string unit = unit_for(id, type), position = whole(fn_.operand(id, 1));
  if (instr.op == Op::image_store) {
    out_.add("STORE", {unit, position, whole(fn_.operand(id, 2))});
  } else {
    const Op combine = instr.num_srcs == 4 ? Op::none : instr.combine;
    out_.add(instr.op == Op::image_load ? "LOAD" : atomic_name(combine), {result(id), unit, position});
    for (unsigned i = 2; i < instr.num_srcs; ++i) out_.append((combine == Op::isub ? "-" : "") + source(id, i));
  }
  out_.append(image_description(type));
}

void Writer::write_texture(Value id) {
  const Instr& instr = fn_[id];
  const ImageOperands at(instr.op, instr.num_srcs);
  ImageType type;
  const std::string unit = unit_for(id, type);
  const std::string level = at.level == absent ? out_.immediate(0).source() : source(id, at.level);
  const std::string target = fmt::format("{}{}", at.reference == absent ? "" : "SHADOW", targets[type.dimensions]);
  if (type.kind == ImageType::Kind::storage) {
    if (instr.op != Op::image_size) cannot_express("sampling a storage image");
    out_.add("RESQ", {result(id), unit, image_description(type)});
    return;
  }
  if (instr.op == Op::image_size || instr.op == Op::image_levels) {
    const Place levels{place(id).reg, 3};
    out_.add("TXQ", {instr.op == Op::image_size ? result(id) : levels.destination(), level, unit, target});
    if (instr.op == Op::image_levels) move(place(id), levels.source());
    return;
  }
  if (at.reference != absent && type.dimensions == 3) cannot_express("a comparison in three dimensions");
  const std::string packed = out_.temporary().reg;
  out_.add("MOV", {packed, whole(fn_.operand(id, at.coordinate))});
  if (at.reference != absent) move({packed, 2}, source(id, at.reference));
  move({packed, 3}, level);
  constexpr std::array names{"TEX", "TXB", "TXL", "TXD", "TG4", "TXF"};
  out_.add(names[static_cast<size_t>(instr.op) - static_cast<size_t>(Op::sample)], {result(id), packed});
  for (unsigned i = 0; at.gradient != absent && i < 2; ++i) out_.append(whole(fn_.operand(id, at.gradient + i)));
  if (instr.op == Op::gather) out_.append(out_.immediate(instr.mode).source());
  out_.append(unit + ", " + target);
  if (instr.imm != 0) out_.append(out_.immediate_row(unpack_offsets(instr.imm)) + ".xyz");
}

}  // namespace lockstep::tgsi
