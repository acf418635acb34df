// Reads one instruction: its name, type, attributes and operands.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/edit.h"
#include "compiler/ir/text/parser.h"
#include "compiler/ir/text/typing.h"
#include "compiler/ir/text/words.h"

namespace lockstep::ir::text {
namespace {

bool is_constant_word(const Token& token) { return is_literal(token) || token.text == "undef" || token.text == "null"; }

unsigned read_swizzle(Lexer& lexer, Src& src) {
  const Token token = lexer.expect(TokenKind::word, "a swizzle such as xy");
  const bool digits = token.text.starts_with('s');
  const std::string_view names = token.text.substr(digits ? 1 : 0);
  const std::string_view alphabet = digits ? swizzle_digits : swizzle_letters;
  if (names.empty() || names.size() > max_components || names.find_first_not_of(alphabet) != std::string_view::npos) {
    lexer.fail(token, fmt::format("'{}' is not a swizzle", token.text));
  }
  for (unsigned i = 0; i < names.size(); ++i) src.set_component(i, static_cast<unsigned>(alphabet.find(names[i])));
  return static_cast<unsigned>(names.size());
}

class InstructionReader {
 public:
  InstructionReader(ParseState& state, FunctionId function)
      : state_(state), lexer_(state.lexer), function_(function), fn_(state.module.functions[function]) {}

  void read() {
    std::optional<Token> name;
    if (lexer_.at(TokenKind::value)) {
      name = lexer_.take();
      lexer_.expect("=");
    }
    statement_ = {.start = lexer_.expect(TokenKind::word, "an operation"), .named = name.has_value()};
    instr_.op = operation();
    if (lexer_.accept(".")) instr_.type = state_.types.take_type();
    Value id = Value::none;
    if (is_blockless(instr_.op)) {
      id = read_named_constant();
    } else {
      while (lexer_.at(TokenKind::word) && !is_constant_word(lexer_.peek())) read_attribute();
      read_operands();
      id = append_statement(state_, function_, instr_, std::move(statement_));
    }
    if (name) state_.define(state_.texts[function_].values, *name, id);
  }

  Operand read_operand(unsigned depth = 0) {
    if (lexer_.at(TokenKind::global)) return read_place(depth);
    Operand operand;
    if (lexer_.at("-") && !is_literal(lexer_.peek_second())) {
      lexer_.take();
      operand.src.tag |= Src::negate;
    }
    const std::string_view closer = lexer_.accept("|") ? "|" : lexer_.accept("(") ? ")" : "";
    if (closer == "|") operand.src.tag |= Src::abs;
    operand.modified = operand.src.tag != 0;

    if (lexer_.at(TokenKind::value) || is_constant_word(lexer_.peek())) {
      operand.spelling = {lexer_.take()};
    } else if (lexer_.at("-")) {
      operand.spelling = take_literal(lexer_);
    } else {
      lexer_.fail_expected("an operand");
    }
    if (operand.spelling.token.kind != TokenKind::value && lexer_.accept(":")) operand.type = state_.types.take_type();
    if (lexer_.accept(".")) operand.swizzle_length = read_swizzle(lexer_, operand.src);
    if (!closer.empty()) lexer_.expect(closer);
    return operand;
  }

 private:
  Op operation() const {
    const std::string_view word = statement_.start.text;
    std::optional<Op> op = op_named(word);
    if (!op) op = op_named(std::string(jump_prefix) + std::string(word));
    if (!op || op == Op::none || op == Op::param || op == Op::branch) {
      lexer_.fail(statement_.start, fmt::format("unknown operation '{}'", word));
    }
    return *op;
  }

  Value read_named_constant() {
    const Type type = instr_.type;
    if (instr_.op == Op::undef && !type.is_none()) return fn_.undef(type);
    if (!type.is_numeric() || type.components != 1) {
      lexer_.fail(statement_.start, "write a scalar type, as in constant.u32 or undef.u32");
    }
    return fn_.constant(type, literal_bits(lexer_, take_literal(lexer_), type));
  }

  void read_attribute() {
    if (lexer_.accept_field(immediate_word(instr_.op), instr_.imm) || lexer_.accept_field("mode", instr_.mode) ||
        lexer_.accept_field("mask", instr_.write_mask)) {
      return;
    }
    const Token token = lexer_.take();
    const std::string_view word = token.text;
    const auto kind = meaning_of<unsigned>(memory_kind_words, word);
    const auto rounding = meaning_of<uint8_t>(rounding_words, word);
    const std::optional<Op> combine = op_named(word);
    if (const auto flag = meaning_of<unsigned>(flag_words, word)) {
      instr_.flags |= static_cast<Flags>(1U << *flag);
    } else if (const auto promise = meaning_of<unsigned>(fast_math_words, word);
               promise && info(instr_.op).family != Family::other) {
      instr_.imm |= 1U << *promise;
    } else if (kind && takes_memory_kinds(instr_.op)) {
      instr_.mode |= static_cast<uint8_t>(1U << *kind);
    } else if (rounding && takes_rounding(instr_.op)) {
      instr_.mode = *rounding;
    } else if (const auto how = meaning_of<uint8_t>(interpolation_words, word); how && takes_interpolation(instr_.op)) {
      instr_.mode = *how;
    } else if (combine && is_alu(*combine)) {
      instr_.combine = *combine;
    } else if (const auto space = meaning_of<Space>(space_words, word)) {
      instr_.space = *space;
      if (!is_bound(*space) || !lexer_.accept("[")) return;
      instr_.imm = lexer_.take_u32();
      lexer_.expect("]");
    } else {
      lexer_.fail(token, fmt::format("'{}' is no attribute of {}", word, statement_.start.text));
    }
  }

  void read_operands() {
    const Op op = instr_.op;
    if (op == Op::call) {
      statement_.target = lexer_.expect(TokenKind::global, "a function such as @f");
      lexer_.expect("(");
      if (!lexer_.at(")")) read_list();
      lexer_.expect(")");
    } else if (op == Op::jump_goto) {
      statement_.target = lexer_.expect(TokenKind::label, "an arm such as ^start");
    } else if (op == Op::deref_var) {
      instr_.imm = index_of(state_.find(state_.variables, lexer_.expect(TokenKind::global, "a variable such as @v")));
      if (lexer_.accept(",")) read_list();
    } else if (op == Op::load_reg || op == Op::store_reg) {
      read_register_operands();
    } else if (ends_with_index(op)) {
      for (int i = 0; i < info(op).sources; ++i) {
        statement_.operands.push_back(read_operand());
        lexer_.expect(",");
      }
      instr_.imm = lexer_.take_u32();
    } else if (!lexer_.at_statement_end()) {
      read_list();
    }
  }

  void read_list() {
    do {
      Token predecessor;
      if (instr_.op == Op::phi && lexer_.at(TokenKind::label)) {
        predecessor = lexer_.take();
        lexer_.expect(":");
      }
      statement_.operands.push_back(read_operand());
      statement_.operands.back().predecessor = predecessor;
    } while (lexer_.accept(","));
  }

  void read_register_operands() {
    const Reg reg = state_.find(state_.texts[function_].regs, lexer_.expect(TokenKind::reg, "a register such as $r"));
    instr_.imm = index_of(reg);
    if (lexer_.accept("[")) {
      statement_.operands.push_back(read_operand());
      lexer_.expect("]");
    }
    if (instr_.op == Op::load_reg) return;
    Src written;
    const Token start = lexer_.peek();
    const unsigned count = lexer_.accept(".") ? read_swizzle(lexer_, written) : fn_.regs[reg].type.components;
    instr_.write_mask = 0;
    for (unsigned i = 0; i < count; ++i) {
      if (instr_.write_mask >> written.component(i) != 0) lexer_.fail(start, "a write mask lists components in order");
      instr_.write_mask |= static_cast<uint16_t>(1U << written.component(i));
    }
    lexer_.expect(",");
    statement_.operands.insert(statement_.operands.begin(), read_operand());
  }

  // @variable[index]..., which stands for a chain of derefs.
  Operand read_place(unsigned depth) {
    const Token name = lexer_.take();
    if (depth > 0) lexer_.fail(name, "an index is a value or a number");
    const Variable id = state_.find(state_.variables, name);
    const Typing typing{state_.module.types, state_.module, fn_};
    Instr deref{.op = Op::deref_var, .imm = index_of(id)};
    deref.type = typing.result(deref, {});
    std::vector<Operand> operands;
    if (state_.module.variables[id].descriptors != 0) {
      lexer_.expect("[");
      operands.push_back(read_operand(depth + 1));
      lexer_.expect("]");
    }
    while (true) {
      const Value pointer = append_statement(state_, function_, deref, {.start = name, .operands = operands});
      operands = {{.spelling = {name}, .src = pointer}};
      if (!lexer_.accept("[")) return operands[0];
      const Token index = lexer_.peek();
      if (typing.types.has_shape(typing.types.pointee(deref.type), Shape::structure)) {
        deref = {.op = Op::deref_struct, .imm = lexer_.take_u32()};
      } else {
        deref = {.op = Op::deref_array};
        operands.push_back(read_operand(depth + 1));
      }
      deref.type = typing.pointer_to_element(fn_.type(pointer), deref.imm);
      if (deref.type.is_none()) lexer_.fail(index, fmt::format("{} has no such element", name.text));
      lexer_.expect("]");
    }
  }

  ParseState& state_;
  Lexer& lexer_;
  FunctionId function_;
  Function& fn_;
  Instr instr_;
  Statement statement_;
};

}  // namespace

void read_instruction(ParseState& state, FunctionId function) { InstructionReader(state, function).read(); }

Operand read_operand(ParseState& state, FunctionId function) {
  return InstructionReader(state, function).read_operand();
}

Value append_statement(ParseState& state, FunctionId function, Instr instr, Statement statement) {
  Function& fn = state.module.functions[function];
  FunctionText& text = state.texts[function];
  instr.line = statement.start.line;
  statement.id = create(fn, instr, {});
  insert(fn, {text.block}, statement.id);
  text.statements.push_back(std::move(statement));
  return text.statements.back().id;
}

}  // namespace lockstep::ir::text
