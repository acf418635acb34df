// Reads the statements that shape a function: nodes, labels and registers.
#include <fmt/format.h>

#include "compiler/ir/edit.h"
#include "compiler/ir/query.h"
#include "compiler/ir/text/parser.h"
#include "compiler/ir/text/words.h"

namespace lockstep::ir::text {
namespace {

constexpr unsigned max_nesting = 1000;

class StatementReader {
 public:
  StatementReader(ParseState& state, FunctionId function, unsigned depth)
      : state_(state),
        lexer_(state.lexer),
        function_(function),
        fn_(state.module.functions[function]),
        text_(state.texts[function]),
        depth_(depth) {}

  void read() {
    if (lexer_.at(TokenKind::end)) lexer_.fail_expected("'}'");
    if (lexer_.at(TokenKind::label)) {
      read_label();
      lexer_.skip_newlines();
      return;
    }
    if (lexer_.at("variable")) {
      read_variable(state_, function_);
    } else if (lexer_.accept("register")) {
      read_register();
    } else if (ends_in_jump(fn_, text_.block) && !lexer_.at("}")) {
      lexer_.fail(lexer_.peek(), "nothing may follow a jump in its arm");
    } else if (lexer_.at("if")) {
      read_two_arms(NodeKind::if_, "else");
    } else if (lexer_.at("loop")) {
      read_two_arms(NodeKind::loop, "continue");
    } else if (lexer_.at("switch") || lexer_.at("region")) {
      read_many_arms(lexer_.at("switch") ? NodeKind::switch_ : NodeKind::region);
    } else {
      read_instruction(state_, function_);
    }
    lexer_.end_statement();
  }

 private:
  void read_label() {
    const Token name = lexer_.expect(TokenKind::label, "a label such as ^start");
    lexer_.expect(":");
    if (fn_[text_.block].first != Value::none) {
      lexer_.fail(name, "a label stands at the start of a block: first in an arm, or right after a node");
    }
    state_.define(text_.labels, name, text_.block);
  }

  void read_register() {
    const Token name = lexer_.expect(TokenKind::reg, "a name such as $r");
    RegData reg{state_.types.take_type()};
    const TypeTable& types = state_.module.types;
    if (types.has_shape(reg.type, Shape::array)) reg = {types.element(reg.type, 0), types.length(reg.type)};
    if (reg.type.is_aggregate()) lexer_.fail(name, "a register holds scalars, vectors or pointers");
    state_.define(text_.regs, name, fn_.regs.add(reg));
  }

  // Reads up to the first arm. The node's `branch`, if it has one, is then the last statement.
  Node read_head(NodeKind kind) {
    Statement branch{.start = lexer_.take()};
    if (depth_ >= max_nesting) lexer_.fail(branch.start, fmt::format("nodes nest more than {} deep", max_nesting));
    if (kind == NodeKind::if_ || kind == NodeKind::switch_) branch.operands = {read_operand(state_, function_)};
    const Node node = insert_node(fn_, {text_.block}, kind);
    if (!branch.operands.empty()) append_statement(state_, function_, {.op = Op::branch}, std::move(branch));
    if (const std::optional<Hint> hint = meaning_of<Hint>(hint_words, lexer_.peek().text)) {
      fn_[node].hint = *hint;
      lexer_.take();
    }
    lexer_.expect("{");
    lexer_.skip_newlines();
    return node;
  }

  void read_arm(Arm arm) {
    text_.block = fn_[arm].first;
    lexer_.skip_newlines();
    while (!lexer_.accept("}")) read_statement(state_, function_, depth_ + 1);
  }

  void read_two_arms(NodeKind kind, std::string_view second) {
    const Node node = read_head(kind);
    read_arm(fn_[node].first);
    if (lexer_.accept(second)) {
      lexer_.expect("{");
      read_arm(fn_[node].last);
    }
    text_.block = fn_[node].after;
  }

  bool at_arm(NodeKind kind) const {
    return kind == NodeKind::region ? lexer_.at("arm") : lexer_.at("case") || lexer_.at("default");
  }

  void read_many_arms(NodeKind kind) {
    const Node node = read_head(kind);
    const size_t statements = text_.statements.size();
    do {
      if (!at_arm(kind)) lexer_.fail_expected(kind == NodeKind::region ? "'arm'" : "'case' or 'default'");
      const Arm arm = add_arm(fn_, node);
      text_.block = fn_[arm].first;
      if (lexer_.accept("arm")) {
        read_label();
      } else {
        read_case_labels(text_.statements[statements - 1], arm);
      }
      lexer_.skip_newlines();
      while (!lexer_.at("}") && !at_arm(kind)) read_statement(state_, function_, depth_ + 1);
    } while (!lexer_.accept("}"));
    text_.block = fn_[node].after;
  }

  void read_case_labels(Statement& branch, Arm arm) {
    lexer_.accept("case");
    for (bool first = true; !lexer_.accept(":"); first = false) {
      if (!first && !lexer_.accept(",")) lexer_.fail_expected("',' or ':'");
      if (!lexer_.at("default")) {
        branch.operands.push_back({.spelling = take_literal(lexer_), .src = {Value::none, arm}});
        continue;
      }
      if (fn_[branch.id].arm() != Arm::none) lexer_.fail(lexer_.peek(), "the switch already has a default");
      fn_[branch.id].imm = index_of(arm);
      lexer_.take();
    }
  }

  ParseState& state_;
  Lexer& lexer_;
  FunctionId function_;
  Function& fn_;
  FunctionText& text_;
  unsigned depth_;
};

}  // namespace

void read_statement(ParseState& state, FunctionId function, unsigned depth) {
  StatementReader(state, function, depth).read();
}

}  // namespace lockstep::ir::text
