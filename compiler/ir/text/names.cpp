#include "compiler/ir/text/names.h"

#include <fmt/format.h>

#include <unordered_map>

#include "compiler/ir/text/numbers.h"
#include "compiler/ir/text/words.h"

namespace lockstep::ir::text {
namespace {

class Labels {
 public:
  std::string next(const std::string& name) {
    const uint32_t uses = ++uses_[name];
    if (name.empty()) return fmt::format("@{}", uses);
    const std::string label = '@' + (is_identifier(name) ? name : quote(name));
    return uses == 1 ? label : fmt::format("{}.{}", label, uses);
  }

 private:
  std::unordered_map<std::string, uint32_t> uses_;
};

}  // namespace

Names::Names(const Module& module, bool name_structures)
    : types_(module.types),
      name_structures_(name_structures),
      variables_(module.variables.size(), "@?"),
      functions_(module.functions.size(), "@?") {
  Labels variable_labels, function_labels;
  // In the order of their declarations, which is the order of their ids once parsed.
  for (uint32_t owner = 0; owner < module.functions.size(); ++owner) {
    for (const Variable id : module.variables.ids()) {
      const VariableData& variable = module.variables[id];
      if (is_declared_in(variable, static_cast<FunctionId>(owner)))
        variables_[id] = variable_labels.next(variable.name);
    }
  }
  for (const FunctionId id : module.functions.ids()) functions_[id] = function_labels.next(module.functions[id].name);
}

std::string Names::of(Type type, unsigned depth) {
  if (type.is_none()) return "none";
  if (type.is_numeric()) return numeric_type_name(type);
  if (type.index >= types_.count()) return "?";
  // Spelt in full, structures that share members grow exponentially.
  if (!name_structures_ && depth > 6) return "...";
  const TypeInfo info = types_.info(type);
  switch (info.shape) {
    case Shape::pointer:
      return fmt::format("ptr<{}, {}>", word_for(space_words, type.space), of(info.element, depth + 1));
    case Shape::array: {
      const bool natural = types_.array(info.element, info.length) == type;
      return fmt::format("[{}{}{}]", info.length != 0 ? fmt::format("{} x ", info.length) : "",
                         of(info.element, depth + 1), natural ? "" : fmt::format(" stride={}", info.stride));
    }
    case Shape::matrix: return matrix(type, depth);
    case Shape::strided_vector:
      return fmt::format("strided<{} x {} stride={}>", info.length, of(info.element, depth + 1), info.stride);
    case Shape::structure: return structure(type, depth);
  }
  return "?";
}

std::string Names::matrix(Type type, unsigned depth) {
  const TypeInfo info = types_.info(type);
  const bool row_major = info.element.is_aggregate();
  const Type column = types_.value_type(info.element);
  const uint32_t stride = row_major ? types_.stride(info.element) : info.stride;
  const bool natural = types_.matrix(column, info.length, 0, row_major) == type;
  return fmt::format("matrix<{} x {}{}{}>", info.length, of(column, depth + 1),
                     natural ? "" : fmt::format(" stride={}", stride), row_major ? " row_major" : "");
}

std::string Names::structure(Type type, unsigned depth) {
  if (structure_numbers_.size() <= type.index) structure_numbers_.resize(type.index + 1);
  if (structure_numbers_[type.index] != 0) return fmt::format("S{}", structure_numbers_[type.index]);

  const TypeInfo info = types_.info(type);
  std::vector<Type> member_types;
  member_types.reserve(info.members.size());
  for (const Member& member : info.members) member_types.push_back(member.type);
  const bool natural = types_.structure(member_types) == type;
  std::string text;
  const auto separate = [&text] { text += text.empty() ? "" : ", "; };
  for (const Member& member : info.members) {
    separate();
    text += of(member.type, depth + 1);
    if (!natural) text += fmt::format(" at {}", member.offset);
  }
  if (!natural && types_.structure_at(info.members) != type) {
    separate();
    text += fmt::format("size={}", info.size);
  }
  if (!name_structures_) return '{' + text + '}';
  structure_numbers_[type.index] = ++structure_count_;
  definitions_ += fmt::format("type S{} = {{{}}}\n", structure_count_, text);
  return fmt::format("S{}", structure_count_);
}

}  // namespace lockstep::ir::text
