// GLSL statements as a tree, and the several forms in which a choice or a loop can be written.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/glsl/expressions.h"

namespace lockstep::glsl {

struct Statement;
using Statements = std::vector<Statement>;

struct Statement {
  enum class Kind : uint8_t { expression, declaration, jump, choice, block, other };

  Kind kind = Kind::expression;
  // Without a semicolon or an initializer. Of a choice, its attribute; of a block, what stands ahead of its brace.
  std::string text;
  std::string target;               // What is assigned to or declared,
  std::optional<Expression> value;  // and its new value. Of a choice, the condition.
  std::string ending;               // An initializer with its equals sign, or what follows a block's brace.
  Statements body, otherwise;
};

inline Statement jump(std::string text) { return {Statement::Kind::jump, std::move(text)}; }
inline Statement block(std::string head, Statements body, std::string ending = {}) {
  return {
      .kind = Statement::Kind::block, .text = std::move(head), .ending = std::move(ending), .body = std::move(body)};
}
inline Statement choice(Expression condition, Statements body) {
  return {.kind = Statement::Kind::choice, .value = std::move(condition), .body = std::move(body)};
}

std::string print(const Statements& statements, size_t depth);

struct Loop {
  Statements body, step;      // The body falls into the step,
  bool has_continue = false;  // or jumps there.
  std::string attribute;
  std::string spare_name;  // For a variable that the loop may need.
};

// Appends to a list of statements. Variables have names of their own, so moving a declaration outward is harmless.
class Composer {
 public:
  Composer(Expressions& make, Style style, Statements& to) : make_(make), style_(style), to_(to) {}

  void assign(const std::string& target, const Expression& value);
  void choose(Statement choice);
  void loop(Loop loop);

 private:
  std::vector<std::string> as_sequence(Statements statements);
  Expression after(Statements statements, const Expression& last);
  bool choose_by_operator(Statement& choice);
  std::optional<Expression> take_condition(Statements& statements, size_t at);

  Expressions& make_;
  const Style style_;
  Statements& to_;
};

}  // namespace lockstep::glsl
