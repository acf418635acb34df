#include "compiler/spirv/output_checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "compiler/spirv/read/translation.h"
#include "compiler/spirv/recent.h"

namespace lockstep::spirv {
namespace {

using reading::Id;
using reading::Index;
using spv::Decoration;
using spv::Op;
using Names = std::set<std::string>;

void require_one_value_each(const Index& index, Id target) {
  constexpr std::array single{Decoration::DescriptorSet, Decoration::Binding,      Decoration::Location,
                              Decoration::Component,     Decoration::BuiltIn,      Decoration::Offset,
                              Decoration::ArrayStride,   Decoration::MatrixStride, Decoration::SpecId};
  std::map<std::pair<Decoration, uint32_t>, uint32_t> values;
  for (const reading::Decoration& one : index.decorations(target)) {
    if (std::find(single.begin(), single.end(), one.kind) == single.end()) continue;
    if (values.try_emplace({one.kind, one.member}, one.value).first->second != one.value)
      reject(fmt::format("%{} has one decoration twice, with different values", target));
  }
}

void require_distinct_cases(const Index& index, Instruction in) {
  const uint32_t words = index.definition(index.type_of(in[1]), Op::OpTypeInt)[2] > 32 ? 2 : 1;
  std::set<uint64_t> labels;
  for (uint32_t i = 3; i < in.size(); i += words + 1) {
    const uint64_t label = in[i] | (words == 2 ? uint64_t{in[i + 1]} << 32 : 0);
    if (!labels.insert(label).second) reject(fmt::format("a switch has two cases for {}", label));
  }
}

// The validator knows an array's length only if that is a plain constant of 32 bits.
void require_all_elements(reading::Translation& translation, Instruction in) {
  const Instruction type = translation.index.definition(in[1]);
  if (type.op() == Op::OpTypeArray && translation.user.integer(type[3]) != in.size() - 3)
    reject("a composite has the wrong number of parts");
}

void check_instruction(reading::Translation& translation, Instruction in) {
  switch (in.op()) {
    case Op::OpConstantComposite:
    case Op::OpSpecConstantComposite:
    case Op::OpSpecConstantOp: translation.user.constant(in[2]); return;
    case Op::OpCompositeConstruct: return require_all_elements(translation, in);
    case Op::OpSwitch: return require_distinct_cases(translation.index, in);
    case Op::OpVariable:
    case Op::OpSpecConstant: return require_one_value_each(translation.index, in[2]);
    case Op::OpTypeArray:
    case Op::OpTypeRuntimeArray:
    case Op::OpTypeStruct: return require_one_value_each(translation.index, in[1]);
    default:
      if (recent::is_replicated_constant(in.op())) translation.user.constant(in[2]);
  }
}

std::string name_of_location(bool is_output, uint32_t location) {
  return fmt::format("an {} at location {}", is_output ? "output" : "input", location);
}

Names places_in(const Binary& binary) {
  uint32_t position = 0;
  const Index index(binary.words, position);
  Names places;
  for (const Instruction variable : index.variables) {
    const Id id = variable[2];
    if (const auto binding = index.decoration(id, Decoration::Binding))
      places.insert(
          fmt::format("set {} binding {}", index.decoration(id, Decoration::DescriptorSet).value_or(0), *binding));
    for (const Id decorated : {id, index.pointee_type(id)}) {
      for (const reading::Decoration& one : index.decorations(decorated)) {
        if (one.kind != Decoration::Location) continue;
        places.insert(name_of_location(variable.as<spv::StorageClass>(3) == spv::StorageClass::Output, one.value));
      }
    }
  }
  return places;
}

Names extensions_in(const Binary& binary) {
  Names names;
  for (const Instruction in : Instructions(binary.words)) {
    if (in.op() == Op::OpExtension) names.emplace(in.string(1));
    if (in.op() == Op::OpMemoryModel) break;
  }
  return names;
}

std::optional<std::string> first_new(Names (*list)(const Binary&), const Binary& input, const Binary& output) {
  const Result<std::array<Names, 2>> names = guarded([&] { return std::array{list(input), list(output)}; });
  if (!names) return std::nullopt;
  for (const std::string& name : (*names)[1]) {
    if (!(*names)[0].contains(name)) return name;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> find_overlooked_fault(const Binary& binary, const EntryPoint& entry) {
  uint32_t position = 0;
  const Result<Done> checked = guarded([&] {
    reading::Translation translation(binary, entry, position);
    for (const Instruction in : Instructions(binary.words)) {
      const Result<Done> one = guarded([&] { return check_instruction(translation, in), Done(); });
      if (!one && one.error().kind == ErrorKind::bad_input) reject(one.error().message);
      ++position;
    }
    return Done();
  });
  if (checked || checked.error().kind == ErrorKind::unsupported) return std::nullopt;
  return fmt::format("{}: {}", location(binary, position), checked.error().message);
}

std::string default_entry_point(std::span<const uint32_t> words) {
  std::vector<std::string_view> names;
  for (const Instruction in : Instructions(words)) {
    if (in.op() == Op::OpEntryPoint) names.push_back(in.string(3));
  }
  return std::string(names.size() == 1 ? names[0] : "main");
}

bool has_entry_point(const Binary& binary, std::string_view name, ir::ShaderStage stage) {
  constexpr std::array models{spv::ExecutionModel::GLCompute, spv::ExecutionModel::Fragment,
                              spv::ExecutionModel::Vertex};
  const spv::ExecutionModel model = models[static_cast<size_t>(stage)];
  for (const Instruction in : Instructions(binary.words)) {
    if (in.op() == Op::OpEntryPoint && in.as<spv::ExecutionModel>(1) == model && in.string(3) == name) return true;
  }
  return false;
}

std::optional<std::string> find_new_place(const Binary& input, const Binary& output) {
  return first_new(places_in, input, output);
}

std::optional<std::string> find_new_extension(const Binary& input, const Binary& output) {
  return first_new(extensions_in, input, output);
}

void forget_newer_source_language(Binary& binary) {
  constexpr auto newest_known = static_cast<uint32_t>(spv::SourceLanguage::SYCL);
  constexpr uint32_t plausible = 32;
  (void)guarded([&] {  // What is wrong with a broken module is for the validator to say.
    for (const Instruction in : Instructions(binary.words)) {
      if (in.op() == Op::OpFunction) break;
      if (in.op() == Op::OpSource && in[1] > newest_known && in[1] < plausible)
        binary.words[in.words().data() - binary.words.data() + 1] = 0;
    }
    return Done();
  });
}

bool has_specialization_constants(const std::vector<uint32_t>& words) {
  for (const Instruction in : Instructions(words)) {
    if (in.op() == spv::Op::OpDecorate && in.as<spv::Decoration>(2) == spv::Decoration::SpecId) return true;
  }
  return false;
}

}  // namespace lockstep::spirv
