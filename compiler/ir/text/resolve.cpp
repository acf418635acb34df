// The parser's second step: turns names and literals into sources, in source order, and infers the types left out.
// It rejects what it cannot represent; all else that is wrong is for the validator to find.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/edit.h"
#include "compiler/ir/query.h"
#include "compiler/ir/text.h"
#include "compiler/ir/text/parser.h"
#include "compiler/ir/text/typing.h"
#include "compiler/ir/text/words.h"

namespace lockstep::ir::text {
namespace {

bool needs_result(Op op) { return info(op).traits < Traits::writes; }

class Resolver {
 public:
  Resolver(ParseState& state, FunctionId function)
      : state_(state),
        lexer_(state.lexer),
        fn_(state.module.functions[function]),
        text_(state.texts[function]),
        typing_{state.module.types, state.module, fn_} {}

  void run() {
    for (const Statement& statement : text_.statements) resolve_target(statement);
    for (Statement& statement : text_.statements) resolve_operands(statement);
    // The edges of a switch are in its operands, so only now are the predecessors known.
    for (const Statement& statement : text_.statements) {
      if (fn_.op(statement.id) == Op::phi) resolve_predecessors(statement);
    }
  }

 private:
  void resolve_target(const Statement& statement) {
    Instr& instr = fn_[statement.id];
    if (instr.op == Op::call) instr.imm = index_of(state_.find(state_.functions, statement.target));
    if (instr.op != Op::jump_goto) return;
    const Block block = state_.find(text_.labels, statement.target);
    const Arm arm = fn_[block].arm;
    if (fn_[arm].first != block || fn_[fn_[arm].node].kind != NodeKind::region) {
      lexer_.fail(statement.target, fmt::format("{} is not an arm of a region", statement.target.text));
    }
    instr.imm = index_of(arm);
  }

  void check_count(const Statement& statement) const {
    const int wanted = info(fn_.op(statement.id)).sources;
    const size_t count = statement.operands.size();
    if (count > UINT16_MAX) lexer_.fail(statement.start, fmt::format("more than {} operands", UINT16_MAX));
    if (wanted < 0 || count == static_cast<size_t>(wanted)) return;
    lexer_.fail(statement.start, fmt::format("{} takes {} operand{}, not {}", statement.start.text, wanted,
                                             wanted == 1 ? "" : "s", count));
  }

  Value constant(const Operand& operand, Type type) {
    const Token& token = operand.spelling.token;
    if (type.is_none() && is_literal(token)) type = type_by_spelling(token.text);
    if (type.is_none()) lexer_.fail(token, fmt::format("write the type, as in {}:TYPE", token.text));
    if (token.text == "undef") return fn_.undef(type);
    if (token.text == "null" && type.is_pointer()) return fn_.constant(type, 0);
    if (!type.is_numeric() || type.components != 1) {
      lexer_.fail(token, fmt::format("{} is not a value of type {}", token.text, print(state_.module, type)));
    }
    return fn_.constant(type, literal_bits(lexer_, operand.spelling, type));
  }

  Type type_as_read(const Operand& operand) const {
    const Type type = fn_.type(operand.src.value);
    return operand.swizzle_length != 0 && type.is_numeric() ? type.vector(operand.swizzle_length) : type;
  }

  // Gives every operand its value, and returns their types as read.
  std::vector<Type> find_values(Statement& statement) {
    const Instr instr = fn_[statement.id];
    std::vector<Type> types;
    for (Operand& operand : statement.operands) {
      const Token& token = operand.spelling.token;
      if ((operand.modified || operand.swizzle_length != 0) && !takes_swizzles(instr.op)) {
        lexer_.fail(token, fmt::format("{} takes no swizzles or modifiers; use a mov", statement.start.text));
      }
      if (token.kind == TokenKind::value) {
        operand.src.value = state_.find(text_.values, token);
        if (fn_.type(operand.src.value).is_none() && instr.op != Op::phi) {
          lexer_.fail(token,
                      fmt::format("{} is used ahead of its definition, which must then give its type", token.text));
        }
      } else if (!operand.type.is_none()) {
        operand.src.value = constant(operand, operand.type);
      }
      types.push_back(type_as_read(operand));
    }
    for (unsigned i = 0; i < types.size(); ++i) {
      Operand& operand = statement.operands[i];
      if (operand.src.value == Value::none) operand.src.value = constant(operand, typing_.operand(instr, types, i));
    }
    for (unsigned i = 0; i < types.size(); ++i) types[i] = type_as_read(statement.operands[i]);
    return types;
  }

  void fit_swizzle(Operand& operand, unsigned components) const {
    const Type type = type_as_read(operand);
    const Token& token = operand.spelling.token;
    if (!type.is_numeric()) {
      if (operand.swizzle_length != 0) lexer_.fail(token, fmt::format("{} is not a vector", token.text));
    } else if (type.components == 1) {
      if (components > 1 || operand.swizzle_length != 0) operand.src = operand.src.channel(0);
    } else if (type.components != components) {
      lexer_.fail(token, fmt::format("{} gives {} components where the instruction reads {}", token.text,
                                     type.components, components));
    }
  }

  void resolve_operands(Statement& statement) {
    check_count(statement);
    const std::vector<Type> types = find_values(statement);
    Instr& instr = fn_[statement.id];
    if (instr.type.is_none()) instr.type = typing_.result(instr, types);
    if (instr.type.is_none() && needs_result(instr.op)) {
      lexer_.fail(statement.start,
                  fmt::format("the operands do not tell the result's type; write {}.TYPE", statement.start.text));
    }
    if (instr.type.is_none() && statement.named) {
      lexer_.fail(statement.start, fmt::format("this {} has no result", statement.start.text));
    }
    if (reads_mode_components(instr.op) && instr.mode == 0) {
      for (const Type type : types) instr.mode = std::max(instr.mode, type.components);
    }
    const unsigned components = reads_mode_components(instr.op) ? instr.mode
                                : instr.op == Op::vec           ? 1
                                                                : instr.type.components;
    std::vector<Src> srcs;
    for (Operand& operand : statement.operands) {
      if (takes_swizzles(instr.op)) fit_swizzle(operand, components);
      srcs.push_back(operand.src);
    }
    set_srcs(fn_, statement.id, srcs);
  }

  const std::vector<Block>& predecessors(Block block) {
    if (!predecessors_) {
      predecessors_.emplace(fn_.blocks.size());
      std::vector<Block> successors;
      for (const Block from : blocks(fn_)) {
        successors.clear();
        append_successors(fn_, from, successors);
        for (const Block to : successors) (*predecessors_)[to].push_back(from);
      }
    }
    return (*predecessors_)[block];
  }

  void resolve_predecessors(const Statement& phi) {
    for (size_t i = 0; i < phi.operands.size(); ++i) {
      const Token& label = phi.operands[i].predecessor;
      if (label.kind == TokenKind::label) {
        fn_.srcs(phi.id)[i].tag = index_of(state_.find(text_.labels, label));
        continue;
      }
      const std::vector<Block>& in_order = predecessors(fn_[phi.id].block);
      if (in_order.size() != phi.operands.size()) {
        lexer_.fail(phi.start, fmt::format("the phi needs one operand for each predecessor of its block: {}, not {}",
                                           in_order.size(), phi.operands.size()));
      }
      fn_.srcs(phi.id)[i].tag = index_of(in_order[i]);
    }
  }

  ParseState& state_;
  const Lexer& lexer_;
  Function& fn_;
  FunctionText& text_;
  Typing typing_;
  std::optional<Arena<Block, std::vector<Block>>> predecessors_;
};

}  // namespace

void resolve(ParseState& state, FunctionId function) { Resolver(state, function).run(); }

}  // namespace lockstep::ir::text
