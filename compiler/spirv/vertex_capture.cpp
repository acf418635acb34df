#include "compiler/spirv/vertex_capture.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

#include "compiler/ir/graphics.h"
#include "compiler/spirv/read/declarations.h"
#include "compiler/spirv/write/assembly.h"

namespace lockstep::spirv {
namespace {

class OutputCapturer {
 public:
  OutputCapturer(const Binary& binary, const EntryPoint& entry, const ir::Module& module)
      : binary_(binary),
        index_(binary.words, position_),
        unit_(index_, scratch_, entry.specializations),
        bound_(index_.bound()) {
    for (const Instruction one : index_.entry_points) {
      const bool is_named =
          entry.name.empty() ? entry_.op() == Op::OpNop || one.string(3) == "main" : one.string(3) == entry.name;
      if (is_named && one.as<spv::ExecutionModel>(1) == spv::ExecutionModel::Vertex) entry_ = one;
    }
    for (const ir::VariableData& data : module.variables.items()) {
      if (data.space == ir::Space::output) used_slots_.insert(data.slot);
    }
  }

  VertexCapture run(ir::Resource results) {
    for (const Id variable : entry_.words().subspan(4 + entry_.string(3).size() / 4)) survey(variable);
    const Instruction old = index_.definition(entry_[2]);
    const Id function = bound_++;
    writing::append(body_, Op::OpFunction, {old[1], function, 0, old[4]});
    writing::append(body_, Op::OpLabel, {bound_++});
    compute(Op::OpFunctionCall, {old[1], entry_[2]});
    for (auto& [slot, output] : built_ins_) {
      if (used_slots_.contains(slot)) capture(slot, output);
    }
    make_point();
    writing::append(body_, Op::OpReturn, {});
    writing::append(body_, Op::OpFunctionEnd, {});
    made_.vertex_shader = spliced(function);
    made_.fragment_shader = fmt::format(
        "#version 450\n{}struct Outputs {{\n{}}};\n"
        "layout(std430, set = {}, binding = {}) writeonly buffer Captured {{ Outputs of[]; }} outputs;\n"
        "void main() {{\n  int vertex = int(gl_FragCoord.x);\n{}}}\n",
        declarations_, members_, results.set, results.binding, stores_);
    if (members_.empty()) made_.fragment_shader = "#version 450\nvoid main() {}\n";
    return std::move(made_);
  }

 private:
  using Id = uint32_t;
  using Op = spv::Op;
  using Decoration = spv::Decoration;
  using Texels = ir::ImageType::Texels;
  using Words = writing::Words;

  struct BuiltInOutput {
    Id pointer = 0, type = 0;
    std::optional<uint32_t> member;  // Of the block, if `pointer` is still to that.
  };
  struct Part {  // A scalar or a vector.
    Id type;
    std::string path;
  };

  Instruction type(Id id) const { return index_.definition(id); }
  Instruction scalar_of(Id id) const { return type(id).op() == Op::OpTypeVector ? type(type(id)[2]) : type(id); }
  Texels texels_of(Id id) const {
    const Instruction scalar = scalar_of(id);
    return scalar.op() == Op::OpTypeFloat ? Texels::floats
           : scalar[3] != 0               ? Texels::signed_ints
                                          : Texels::unsigned_ints;
  }

  std::optional<uint32_t> of_member(Id structure, uint32_t member, Decoration kind) const {
    for (const reading::Decoration& one : index_.decorations(structure)) {
      if (one.member == member && one.kind == kind) return one.value;
    }
    return std::nullopt;
  }

  // One for each location.
  void append_parts(Id id, const std::string& path, std::vector<Part>& parts) {
    const Instruction in = type(id);
    if (parts.size() > ir::Slots::locations) unsupported("an input or an output of more than 32 locations");
    if (in.op() == Op::OpTypeStruct) {
      for (uint32_t i = 2; i < in.size(); ++i) append_parts(in[i], fmt::format("{}.m{}", path, i - 2), parts);
    } else if (in.op() == Op::OpTypeArray || in.op() == Op::OpTypeMatrix) {
      const uint64_t length = in.op() == Op::OpTypeArray ? unit_.integer(in[3]) : in[3];
      for (uint64_t i = 0; i < length; ++i) append_parts(in[2], fmt::format("{}[{}]", path, i), parts);
    } else {
      if (scalar_of(id)[2] != 32) unsupported("an input or an output that is not of 32-bit numbers");
      parts.push_back({id, path});
    }
  }

  std::vector<Part> parts_of(Id id, const std::string& path) {
    std::vector<Part> parts;
    append_parts(id, path, parts);
    return parts;
  }

  std::string glsl_type(Id id) {
    const Instruction in = type(id);
    if (in.op() == Op::OpTypeMatrix) return fmt::format("mat{}x{}", in[3], type(in[2])[3]);
    if (in.op() == Op::OpTypeArray) {
      std::string element = glsl_type(in[2]);
      return element.insert(std::min(element.find('['), element.size()), fmt::format("[{}]", unit_.integer(in[3])));
    }
    if (in.op() == Op::OpTypeStruct) {
      std::string members;
      for (uint32_t i = 2; i < in.size(); ++i) members += fmt::format(" {} m{};", glsl_type(in[i]), i - 2);
      if (structures_.insert(id).second) declarations_ += fmt::format("struct S{} {{{} }};\n", id, members);
      return fmt::format("S{}", id);
    }
    const auto kind = static_cast<size_t>(texels_of(id));
    if (in.op() == Op::OpTypeVector) return fmt::format("{}vec{}", std::array{"", "i", "u"}[kind], in[3]);
    return std::array{"float", "int", "uint"}[kind];
  }

  static std::string glsl_layout(std::optional<uint32_t> location, uint32_t component = 0) {
    if (!location) return "";
    return fmt::format("layout(location = {}{}) ", *location,
                       component == 0 ? "" : fmt::format(", component = {}", component));
  }

  void store_in_fragment(const std::vector<Part>& parts) {
    for (const Part& part : parts) {
      members_ += fmt::format("  {} part{};\n", glsl_type(part.type), part_count_);
      stores_ += fmt::format("  outputs.of[vertex].part{} = {};\n", part_count_++, part.path);
    }
  }

  bool note_built_in(std::optional<uint32_t> which, const BuiltInOutput& output) {
    constexpr std::pair<spv::BuiltIn, uint32_t> slots[] = {{spv::BuiltIn::Position, ir::Slots::position},
                                                           {spv::BuiltIn::PointSize, ir::Slots::point_size},
                                                           {spv::BuiltIn::ClipDistance, ir::Slots::clip_distance},
                                                           {spv::BuiltIn::CullDistance, ir::Slots::cull_distance}};
    for (const auto& [built_in, slot] : slots) {
      if (which == writing::word(built_in)) built_ins_[slot] = output;
    }
    return which.has_value();
  }

  // Gives the location after it.
  uint32_t note_output(Id id, uint32_t location, uint32_t component, const std::string& name) {
    const std::vector<Part> parts = parts_of(id, name);
    const auto end = static_cast<uint32_t>(location + parts.size());
    for (uint32_t at = location; at < end; ++at) taken_locations_.insert(at);
    if (used_slots_.contains(4 * location + component)) store_in_fragment(parts);
    return end;
  }

  void survey_block(Id variable, Id block, std::optional<uint32_t> start) {
    std::string members;
    uint32_t location = start.value_or(0);
    for (uint32_t i = 0; i + 2 < type(block).size(); ++i) {
      const Id member = type(block)[i + 2];
      if (note_built_in(of_member(block, i, Decoration::BuiltIn), {variable, member, i})) continue;
      const std::optional<uint32_t> own = of_member(block, i, Decoration::Location);
      location = own.value_or(location);
      const uint32_t component = of_member(block, i, Decoration::Component).value_or(0);
      members += fmt::format("  {}flat {} m{};\n", glsl_layout(component == 0 ? own : location, component),
                             glsl_type(member), i);
      location = note_output(member, location, component, fmt::format("v{}.m{}", variable, i));
    }
    if (!members.empty())
      declarations_ += fmt::format("{2}in B{0} {{\n{1}}} v{0};\n", variable, members, glsl_layout(start));
  }

  void survey(Id variable) {
    const spv::StorageClass storage = index_.storage_class(variable);
    const Id held = index_.pointee_type(variable);
    const std::optional<uint32_t> location = index_.decoration(variable, Decoration::Location);
    if (storage == spv::StorageClass::Input && location) {
      uint32_t at = *location;
      for (const Part& part : parts_of(held, "")) made_.attributes[at++] = texels_of(part.type);
    }
    if (storage != spv::StorageClass::Output) return;
    if (index_.has(held, Decoration::Block)) return survey_block(variable, held, location);
    if (note_built_in(index_.decoration(variable, Decoration::BuiltIn), {variable, held})) return;
    declare_output(held, location.value_or(0), index_.decoration(variable, Decoration::Component).value_or(0),
                   variable);
  }

  void declare_output(Id held, uint32_t location, uint32_t component, Id variable) {
    const std::string name = fmt::format("v{}", variable), spelling = glsl_type(held);
    declarations_ += fmt::format("{}flat in {} {};\n", glsl_layout(location, component), spelling, name);
    note_output(held, location, component, name);
  }

  // SPIR-V allows each scalar and vector type only once.
  Id find_type(Op op, const Words& operands) {
    for (const Instruction in : Instructions(binary_.words)) {
      if (in.op() == op && std::ranges::equal(in.words().subspan(2), operands)) return in[1];
    }
    Id& id = new_types_[{op, operands}];
    if (id != 0) return id;
    Words all{id = bound_++};
    all.insert(all.end(), operands.begin(), operands.end());
    writing::append(globals_, op, all);
    return id;
  }

  Id pointer_type(spv::StorageClass storage, Id to) {
    return find_type(Op::OpTypePointer, {writing::word(storage), to});
  }

  Id declare(Op op, const Words& type_and_operands) {
    writing::append_result(globals_, op, bound_, type_and_operands);
    return bound_++;
  }

  Id compute(Op op, const Words& type_and_operands) {
    writing::append_result(body_, op, bound_, type_and_operands);
    return bound_++;
  }

  Id new_variable(spv::StorageClass storage, Id held, Decoration kind, uint32_t value) {
    const Id id = declare(Op::OpVariable, {pointer_type(storage, held), writing::word(storage)});
    writing::append(annotations_, Op::OpDecorate, {id, writing::word(kind), value});
    return interface_.emplace_back(id);
  }

  Id pointer_to(BuiltInOutput& output) {
    if (!output.member) return output.pointer;
    const Id member = declare(Op::OpConstant, {find_type(Op::OpTypeInt, {32, 1}), *output.member});
    output.member.reset();
    return output.pointer = compute(Op::OpAccessChain,
                                    {pointer_type(spv::StorageClass::Output, output.type), output.pointer, member});
  }

  void capture(uint32_t slot, BuiltInOutput& output) {
    const auto length = static_cast<uint32_t>(parts_of(output.type, "").size());
    uint32_t location = 0;
    for (const uint32_t taken : taken_locations_) location = taken < location + length ? taken + 1 : location;
    if (location + length > ir::Slots::locations)
      unsupported("a vertex shader that leaves no location free, outside a draw");
    const Id copy = new_variable(spv::StorageClass::Output, output.type, Decoration::Location, location);
    const Id pointer = pointer_to(output);
    writing::append(body_, Op::OpStore, {copy, compute(Op::OpLoad, {output.type, pointer})});
    used_slots_.insert(4 * location);
    declare_output(output.type, location, 0, copy);
    if (slot < ir::Slots::clip_distance) return;
    Words ones(length + 1, one());
    ones[0] = output.type;
    writing::append(body_, Op::OpStore, {pointer, compute(Op::OpCompositeConstruct, ones)});
  }

  Id one() { return declare(Op::OpConstant, {find_type(Op::OpTypeFloat, {32}), std::bit_cast<uint32_t>(1.0F)}); }

  void make_point() {
    const auto set = [&](uint32_t slot, spv::BuiltIn which, Id held, Id value) {
      const Id pointer = built_ins_.contains(slot)
                             ? pointer_to(built_ins_[slot])
                             : new_variable(spv::StorageClass::Output, held, Decoration::BuiltIn, writing::word(which));
      writing::append(body_, Op::OpStore, {pointer, value});
    };
    while (made_.attributes.contains(made_.position_attribute)) ++made_.position_attribute;
    const Id real = find_type(Op::OpTypeFloat, {32}), vector = find_type(Op::OpTypeVector, {real, 4});
    const Id attribute = new_variable(spv::StorageClass::Input, vector, Decoration::Location, made_.position_attribute);
    set(ir::Slots::position, spv::BuiltIn::Position, vector, compute(Op::OpLoad, {vector, attribute}));
    set(ir::Slots::point_size, spv::BuiltIn::PointSize, real, one());
  }

  Binary spliced(Id function) {
    Binary out{{binary_.words.begin(), binary_.words.begin() + header_words},
               binary_.path,
               {},
               binary_.included,
               binary_.is_users};
    out.words[3] = bound_;
    const auto add = [&](const Words& words, uint32_t line) {
      for (size_t at = 0; at < words.size() && !binary_.lines.empty(); at += words[at] >> spv::WordCountShift)
        out.lines.push_back(line);
      out.words.insert(out.words.end(), words.begin(), words.end());
    };
    size_t number = 0;
    for (const Instruction in : Instructions(binary_.words)) {
      const Op op = in.op();
      if (op == Op::OpLine || op == Op::OpNoLine || (op >= Op::OpTypeVoid && op <= Op::OpTypeForwardPointer))
        add(std::exchange(annotations_, {}), 0);
      if (op == Op::OpFunction) add(std::exchange(globals_, {}), 0);
      Words words(in.words().begin(), in.words().end());
      if ((op == Op::OpExecutionMode || op == Op::OpExecutionModeId) && in[1] == entry_[2]) words[1] = function;
      if (in == entry_) {
        words[2] = function;
        words.insert(words.end(), interface_.begin(), interface_.end());
        words[0] += static_cast<uint32_t>(interface_.size()) << spv::WordCountShift;
      }
      add(words, number < binary_.lines.size() ? binary_.lines[number] : 0);
      ++number;
    }
    add(body_, 0);
    return out;
  }

  const Binary& binary_;
  uint32_t position_ = 0;
  const reading::Index index_;
  ir::Module scratch_;
  reading::Declarations unit_;  // For the lengths of arrays.
  Instruction entry_;
  Id bound_;
  std::set<uint32_t> used_slots_, taken_locations_, structures_;
  std::map<uint32_t, BuiltInOutput> built_ins_;  // By slot.
  std::map<std::pair<Op, Words>, Id> new_types_;
  Words interface_, annotations_, globals_, body_;
  std::string declarations_, members_, stores_;  // Of the fragment shader.
  uint32_t part_count_ = 0;
  VertexCapture made_;
};

}  // namespace

VertexCapture capture_outputs(const Binary& binary, const EntryPoint& entry, const ir::Module& module,
                              ir::Resource results) {
  return OutputCapturer(binary, entry, module).run(results);
}

}  // namespace lockstep::spirv
