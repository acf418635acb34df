// Instructions that change no result: NonSemantic debug information, OpExpectKHR and OpAssumeTrueKHR.
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include "compiler/ir/query.h"
#include "compiler/spirv/write/function_writer.h"

#define LOCKSTEP_DEBUG(name) NonSemanticShaderDebugInfo100##name

namespace lockstep::spirv::writing {

using ir::Type;
using ir::Value;

Id FunctionWriter::describe(uint32_t code, Operands operands) {
  Words words{type(ir::no_type), assembly_.debug_instructions(), code};
  words.insert(words.end(), operands.begin(), operands.end());
  return assembly_.constant(spv::Op::OpExtInst, words);
}

void FunctionWriter::note(uint32_t code, Operands operands) {
  Words words{type(ir::no_type), assembly_.debug_instructions(), code};
  words.insert(words.end(), operands.begin(), operands.end());
  append_result(body_, spv::Op::OpExtInst, assembly_.fresh(), words);
}

Id FunctionWriter::debug_source() { return describe(LOCKSTEP_DEBUG(DebugSource), {assembly_.string("shader")}); }

Id FunctionWriter::debug_unit() {
  constexpr uint32_t version = 1, dwarf_version = 4;
  return describe(LOCKSTEP_DEBUG(DebugCompilationUnit),
                  {declarations_.unsigned_word(version), declarations_.unsigned_word(dwarf_version), debug_source(),
                   declarations_.unsigned_word(word(spv::SourceLanguage::GLSL))});
}

Id FunctionWriter::debug_structure(Type of) {
  const auto number = [&](uint32_t value) { return declarations_.unsigned_word(value); };
  const Id name = assembly_.string("struct"), one = number(1), none = number(0);
  Words operands{name,
                 number(LOCKSTEP_DEBUG(Structure)),
                 debug_source(),
                 one,
                 one,
                 debug_unit(),
                 name,
                 number(8 * module_.types.size(of)),
                 none};
  for (const ir::Member& member : module_.types.info(of).members) {
    const Id described = debug_type(member.type);
    if (described == 0) return 0;
    operands.push_back(describe(LOCKSTEP_DEBUG(DebugTypeMember),
                                {assembly_.string("member"), described, debug_source(), one, one,
                                 number(8 * member.offset), number(8 * module_.types.size(member.type)), none}));
  }
  return describe(LOCKSTEP_DEBUG(DebugTypeComposite), operands);
}

Id FunctionWriter::debug_type(Type of) {
  const auto number = [&](uint32_t value) { return declarations_.unsigned_word(value); };
  if (of.is_pointer()) return 0;
  if (module_.types.has_shape(of, ir::Shape::structure)) return debug_structure(of);
  if (of.components != 1) {
    const Id element = debug_type(module_.types.element(of, 0));
    if (element == 0) return 0;
    return describe(of.is_aggregate() ? LOCKSTEP_DEBUG(DebugTypeArray) : LOCKSTEP_DEBUG(DebugTypeVector),
                    {element, number(module_.types.length(of))});
  }
  uint32_t encoding = declarations_.is_signed(of) ? LOCKSTEP_DEBUG(Signed) : LOCKSTEP_DEBUG(Unsigned);
  if (!of.is_int()) encoding = of.is_bool() ? LOCKSTEP_DEBUG(Boolean) : LOCKSTEP_DEBUG(Float);
  return describe(LOCKSTEP_DEBUG(DebugTypeBasic),
                  {assembly_.string("scalar"), number(8 * of.component_bytes()), number(encoding), number(0)});
}

void FunctionWriter::describe_function(Id function) {
  if (!module_.has(ir::Mode::debug_info)) return;
  const Id name = assembly_.string(fn_.name), none = declarations_.unsigned_word(0);
  const Id line = declarations_.unsigned_word(function);  // Any that tells the functions apart.
  const Id signature = describe(LOCKSTEP_DEBUG(DebugTypeFunction), {none, type(ir::no_type)});
  debug_function_ = describe(LOCKSTEP_DEBUG(DebugFunction),
                             {name, signature, debug_source(), line, none, debug_unit(), name, none, line});
}

// It follows the phis.
void FunctionWriter::annotate_block(ir::Block block) {
  const ir::Node node = ir::parent(fn_, block);
  if (module_.has(ir::Mode::debug_info)) {
    debug_scope_ = debug_function_;
    if (node != ir::Node::none && style_.uses(Spelling::lexical_blocks)) {
      const Id line = declarations_.unsigned_word(word(fn_[node].kind));
      debug_scope_ = describe(LOCKSTEP_DEBUG(DebugLexicalBlock), {debug_source(), line, line, debug_function_});
    }
    note(LOCKSTEP_DEBUG(DebugScope), {debug_scope_});
    if (block == ir::first_block(fn_))
      note(LOCKSTEP_DEBUG(DebugFunctionDefinition), {debug_function_, declarations_.function(function_)});
    for (const Value phi : ir::phis(fn_, block)) {
      if (style_.uses(Spelling::debug_values)) describe_local(LOCKSTEP_DEBUG(DebugValue), ids_[phi], fn_.type(phi));
    }
  }
  const bool starts_arm = fn_[node].kind == ir::NodeKind::if_ && fn_[block].before == ir::Node::none;
  if (!starts_arm || !module_.has(ir::Mode::expect_assume) || !style_.uses(Spelling::assumed_conditions)) return;
  assembly_.require(spv::Capability::ExpectAssumeKHR);
  const Id condition = operand(ir::branch_of(fn_, node), 0);
  const bool is_then = fn_[block].arm == fn_[node].first;
  emit(spv::Op::OpAssumeTrueKHR, {is_then ? condition : compute(spv::Op::OpLogicalNot, {type(ir::b1), condition})});
}

// Each store and call has a line, as a statement would.
void FunctionWriter::annotate_instruction(Value id) {
  if (!ir::has_effect(fn_.op(id))) return;
  if (style_.uses(Spelling::line_notes)) emit(spv::Op::OpLine, {assembly_.string("shader"), word(fn_.op(id)), 1});
  if (!module_.has(ir::Mode::debug_info)) return;
  const Id line = declarations_.unsigned_word(word(fn_.op(id))), column = declarations_.unsigned_word(0);
  note(LOCKSTEP_DEBUG(DebugLine), {debug_source(), line, line, column, column});
}

void FunctionWriter::describe_local(uint32_t code, Id variable_or_value, Type of) {
  const Id described = debug_type(of);
  if (described == 0) return;
  const Id none = declarations_.unsigned_word(0);
  const Id local = assembly_.distinct_value(
      spv::Op::OpExtInst,
      {type(ir::no_type), assembly_.debug_instructions(), LOCKSTEP_DEBUG(DebugLocalVariable), assembly_.string("local"),
       described, debug_source(), declarations_.unsigned_word(1), none, debug_scope_, none});
  note(code, {local, variable_or_value, describe(LOCKSTEP_DEBUG(DebugExpression), {})});
}

void FunctionWriter::declare_local(Id variable, Type of) {
  if (module_.has(ir::Mode::debug_info)) describe_local(LOCKSTEP_DEBUG(DebugDeclare), variable, of);
}

// What is expected need not come true.
Id FunctionWriter::perhaps_expected(Value id, Id result) {
  if (!module_.has(ir::Mode::expect_assume)) return result;
  const ir::Instr& instr = fn_[id];
  const bool fits = ir::is_alu(instr.op) && (instr.type.is_int() || instr.type.is_bool());
  if (!fits || !style_.uses(Spelling::expected_value, word(instr.op))) return result;
  assembly_.require(spv::Capability::ExpectAssumeKHR);
  return compute(spv::Op::OpExpectKHR, {type(instr.type), result, declarations_.literal(instr.type, 1)});
}

}  // namespace lockstep::spirv::writing

#undef LOCKSTEP_DEBUG
