// The parser works in two steps, because values, blocks and functions may be used ahead of their definitions. Reading
// builds the tree and instructions without operands; resolving then fills those in and infers the types left out.
#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "compiler/ir/ir.h"
#include "compiler/ir/text/lexer.h"
#include "compiler/ir/text/numbers.h"
#include "compiler/ir/text/type_parser.h"

namespace lockstep::ir::text {

template <class Id>
using NameMap = std::unordered_map<std::string_view, Id>;

struct Operand {
  Literal spelling;  // A %name, a literal, `undef` or `null`.
  Type type;         // If written.
  Src src;           // The swizzle and the tag; and the value, if it has no name.
  unsigned swizzle_length = 0;
  bool modified = false;
  Token predecessor;
};

struct Statement {
  Token start;  // The operation.
  Value id = Value::none;
  bool named = false;
  Token target;  // The function of a call, or the arm of a goto.
  std::vector<Operand> operands;
};

struct FunctionText {
  NameMap<Value> values;
  NameMap<Block> labels;
  NameMap<Reg> regs;
  std::vector<Statement> statements;  // In source order.
  Block block = Block::none;          // Being read.
};

struct ParseState {
  ParseState(std::string_view text, std::string_view path, uint32_t first_line) : lexer(text, path, first_line) {}

  template <class Id>
  void define(NameMap<Id>& names, const Token& name, Id id) const {
    if (!names.emplace(name.text, id).second) lexer.fail(name, std::string(name.text) + " is already defined");
  }
  template <class Id>
  Id find(const NameMap<Id>& names, const Token& name) const {
    const auto found = names.find(name.text);
    if (found == names.end()) lexer.fail(name, std::string(name.text) + " is not defined");
    return found->second;
  }

  Lexer lexer;
  Module module;
  TypeParser types{lexer, module.types};
  NameMap<Variable> variables;
  NameMap<FunctionId> functions;
  Arena<FunctionId, FunctionText> texts;
  uint32_t buffer_count = 0;
};

void read_variable(ParseState& state, FunctionId owner);
// One statement, and for a node all that is inside it.
void read_statement(ParseState& state, FunctionId function, unsigned depth = 0);
void read_instruction(ParseState& state, FunctionId function);
Operand read_operand(ParseState& state, FunctionId function);
Value append_statement(ParseState& state, FunctionId function, Instr instr, Statement statement);

void resolve(ParseState& state, FunctionId function);

}  // namespace lockstep::ir::text
