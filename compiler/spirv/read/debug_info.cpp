#include "compiler/spirv/read/debug_info.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include "compiler/spirv/recent.h"

namespace lockstep::spirv::reading {
namespace {

#define LOCKSTEP_DEBUG(name) NonSemanticShaderDebugInfo100##name

constexpr uint32_t code_word = 4, first_operand = 5;

bool is_extended(Instruction in) {
  return in.op() == spv::Op::OpExtInst || in.op() == recent::OpExtInstWithForwardRefsKHR;
}

}  // namespace

DebugInfo::DebugInfo(std::span<const uint32_t> words) : index_(words, position_) {
  // A line formally ends with its block, but glslang does not repeat it for a block that starts on the same line.
  Line line;
  for (const Instruction in : Instructions(words)) {
    (void)guarded([&] {  // Compilers make mistakes in debug information, and those only cost a name.
      if (in.op() == spv::Op::OpMemberName) member_names_[{in[1], in[2]}] = in.string(3);
      if (in.op() == spv::Op::OpLine) line = {text(in[1]), in[2]};
      if (in.op() == spv::Op::OpNoLine || in.op() == spv::Op::OpFunctionEnd) line = {};
      if (is_extended(in)) read_extended(in, line);
      return Done();
    });
    instructions_.push_back({in, line});
  }
}

std::string_view DebugInfo::text(Id string) const { return index_.definition(string, spv::Op::OpString).string(2); }

// OpenCL.DebugInfo.100 has the same numbers and names for variables, and leaves lines to OpLine.
void DebugInfo::read_extended(Instruction in, Line& line) {
  if (index_.definition(in[3]).string(2).find(".DebugInfo.") == std::string_view::npos) return;
  const auto operand = [&](uint32_t i) { return index_.definition(in[first_operand + i]); };
  switch (in[code_word]) {
    case LOCKSTEP_DEBUG(DebugLine): line = {text(operand(0)[first_operand]), operand(1)[3]}; break;
    case LOCKSTEP_DEBUG(DebugNoLine): line = {}; break;
    case LOCKSTEP_DEBUG(DebugGlobalVariable): {
      const Instruction variable = operand(7);
      if (variable.op() != spv::Op::OpVariable) break;
      declared_names_.emplace(variable[2], text(in[first_operand]));
      name_members(index_.pointee_type(variable[2]), in[first_operand + 1], 0);
      break;
    }
    case LOCKSTEP_DEBUG(DebugDeclare):
    case LOCKSTEP_DEBUG(DebugValue):
      // With indices, the value is only a part of the variable.
      if (in.size() == first_operand + 3)
        declared_names_.emplace(in[first_operand + 1], text(operand(0)[first_operand]));
      break;
    default: break;
  }
}

// For a module that has no OpMemberName.
void DebugInfo::name_members(Id type, Id described, unsigned depth) {
  constexpr unsigned deepest = 8;
  constexpr uint32_t first_member = first_operand + 9;
  Instruction in = index_.definition(type), description = index_.definition(described);
  while (in.op() == spv::Op::OpTypeArray || in.op() == spv::Op::OpTypeRuntimeArray) in = index_.definition(in[2]);
  const auto is = [&](uint32_t code) { return is_extended(description) && description[code_word] == code; };
  for (unsigned i = 0; i < deepest && is(LOCKSTEP_DEBUG(DebugTypeArray)); ++i)
    description = index_.definition(description[first_operand]);
  if (in.op() != spv::Op::OpTypeStruct || !is(LOCKSTEP_DEBUG(DebugTypeComposite)) || depth == deepest) return;
  if (description.size() - first_member != in.size() - 2 || member_names_.contains({in[1], 0})) return;
  for (uint32_t i = 0; i + 2 < in.size(); ++i) {
    const Instruction member = index_.definition(description[first_member + i]);
    member_names_.emplace(std::pair(in[1], i), text(member[first_operand]));
    name_members(in[2 + i], member[first_operand + 1], depth + 1);
  }
}

std::string_view DebugInfo::declared_name(Id id) const {
  const auto found = declared_names_.find(id);
  return found == declared_names_.end() ? std::string_view() : found->second;
}

std::string_view DebugInfo::name(Id id) const {
  const std::string_view declared = declared_name(id);
  return declared.empty() ? index_.name(id) : declared;
}

std::string_view DebugInfo::member_name(Id structure, uint32_t member) const {
  const auto found = member_names_.find({structure, member});
  return found == member_names_.end() ? std::string_view() : found->second;
}

}  // namespace lockstep::spirv::reading
