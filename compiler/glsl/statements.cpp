#include "compiler/glsl/statements.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "support/characters.h"

namespace lockstep::glsl {
namespace {

using Kind = Statement::Kind;

bool ends_in_jump(const Statements& statements) { return !statements.empty() && statements.back().kind == Kind::jump; }

bool is_exit(const Statement& statement) {
  return statement.kind == Kind::choice && statement.otherwise.empty() && statement.body.size() == 1 &&
         statement.body[0].text == "break";
}

bool is_expression(const Statement& statement) { return statement.kind == Kind::expression; }

bool fits_sequence(const Statement& statement) {
  return is_expression(statement) || (statement.kind == Kind::declaration && !statement.text.starts_with("const "));
}

// The variable that the last statement assigns as a whole. Empty if there is none.
std::string_view final_target(const Statements& statements) {
  if (statements.empty() || !is_expression(statements.back())) return {};
  const std::string& target = statements.back().target;
  return std::ranges::all_of(target, is_word_character) ? std::string_view(target) : "";
}

void append(Statements& to, Statements more) { std::ranges::move(more, std::back_inserter(to)); }

std::string print_choice(const Statement& choice, size_t depth) {
  const std::string indent(2 * depth, ' '), head = fmt::format("{}if ({})", choice.text, choice.value.value().text);
  if (choice.otherwise.empty() && choice.body.size() == 1 && ends_in_jump(choice.body))
    return fmt::format("{} {};", head, choice.body[0].text);
  std::string text = fmt::format("{} {{\n{}{}}}", head, print(choice.body, depth + 1), indent);
  if (choice.otherwise.empty()) return text;
  if (choice.otherwise.size() == 1 && choice.otherwise[0].kind == Kind::choice)
    return text + " else " + print_choice(choice.otherwise[0], depth);
  return fmt::format("{} else {{\n{}{}}}", text, print(choice.otherwise, depth + 1), indent);
}

}  // namespace

std::string print(const Statements& statements, size_t depth) {
  const std::string indent(2 * depth, ' ');
  std::string text;
  for (const Statement& statement : statements) {
    text += indent;
    if (statement.kind == Kind::choice) {
      text += print_choice(statement, depth);
    } else if (statement.kind == Kind::block) {
      text += fmt::format("{}{{\n{}{}}}{}", statement.text, print(statement.body, depth + 1), indent, statement.ending);
    } else {
      text += statement.text + statement.ending + ';';
    }
    text += '\n';
  }
  return text;
}

void Composer::assign(const std::string& target, const Expression& value) {
  std::string text = fmt::format("{} = {}", target, make_.assigned(value));
  const bool is_one = value.right == "1" || value.right == "1u" || value.right == "1.0" || value.right == "1ul";
  if (value.left == target && is_one && (value.symbol == "+" || value.symbol == "-") &&
      style_.uses(Spelling::increments)) {
    const std::string twice = value.symbol + value.symbol;
    text = style_.uses(Spelling::increments, value.symbol[0]) ? target + twice : twice + target;
  } else if (value.left == target && style_.uses(Spelling::compound_assignment)) {
    text = fmt::format("{} {}= {}", target, value.symbol, value.right);
  }
  to_.push_back({Kind::expression, std::move(text), target, value});
}

// The declarations among them stay behind.
std::vector<std::string> Composer::as_sequence(Statements statements) {
  std::vector<std::string> parts;
  for (Statement& statement : statements) {
    if (is_expression(statement)) {
      parts.push_back(std::move(statement.text));
      continue;
    }
    if (statement.value) parts.push_back(fmt::format("{} = {}", statement.target, make_.assigned(*statement.value)));
    to_.push_back({Kind::declaration, std::move(statement.text), std::move(statement.target)});
  }
  return parts;
}

Expression Composer::after(Statements statements, const Expression& last) {
  const std::vector<std::string> parts = as_sequence(std::move(statements));
  if (parts.empty()) return last;
  return {fmt::format("({}, {})", fmt::join(parts, ", "), last.text), last.type, last.is_signed,
          Trait::run_time | Trait::acts};
}

bool Composer::choose_by_operator(Statement& choice) {
  Statements &yes = choice.body, &no = choice.otherwise;
  if (yes.empty() || !std::ranges::all_of(yes, fits_sequence) || !std::ranges::all_of(no, fits_sequence)) return false;
  const Expression& condition = choice.value.value();
  const bool short_circuits = style_.uses(Spelling::short_circuits);
  if (no.empty() && short_circuits) {
    const bool by_and = style_.uses(Spelling::short_circuits, 0);
    const Expression effects = after(std::move(yes), make_.literal(ir::b1, 1, false));
    to_.push_back(
        {.text = make_.binary(by_and ? condition : make_.opposite(condition), by_and ? "&&" : "||", effects).text});
    return true;
  }
  const std::string target(final_target(yes));
  if (target.empty() || target != final_target(no)) return false;
  const auto is_only = [&](const Statements& arm, std::string_view truth) {
    const std::string& text = arm.back().value.value().text;
    return arm.size() == 1 && (text == truth || (condition.is_atom && text == condition.text));
  };
  const auto value_of = [&](Statements& arm) {
    const Expression last = arm.back().value.value();
    arm.pop_back();
    return after(std::move(arm), last);
  };
  if (short_circuits && is_only(no, "false")) {
    assign(target, make_.binary(condition, "&&", value_of(yes)));
  } else if (short_circuits && is_only(yes, "true")) {
    assign(target, make_.binary(condition, "||", value_of(no)));
  } else if (style_.uses(Spelling::conditionals)) {
    const Arguments arms{value_of(yes), value_of(no)};
    assign(target, make_.conditional(condition, arms[0], arms[1]));
  } else {
    return false;
  }
  return true;
}

void Composer::choose(Statement choice) {
  const bool exits_otherwise =
      ends_in_jump(choice.otherwise) && !ends_in_jump(choice.body) && !style_.uses(Spelling::nested_exits);
  if ((choice.body.empty() && !choice.otherwise.empty()) || exits_otherwise) {
    std::swap(choice.body, choice.otherwise);
    choice.value = make_.opposite(choice.value.value());
  }
  if (choose_by_operator(choice)) return;
  Statements rest = exits_otherwise ? std::exchange(choice.otherwise, {}) : Statements();
  to_.push_back(std::move(choice));
  append(to_, std::move(rest));
}

// If the statement `at` is an exit, and all before it can join its condition: takes them, and gives the condition under
// which the loop goes on.
std::optional<Expression> Composer::take_condition(Statements& statements, size_t at) {
  if (at >= statements.size() || !is_exit(statements[at]) || style_.uses(Spelling::endless_loops)) return std::nullopt;
  const auto exit = statements.begin() + static_cast<ptrdiff_t>(at);
  if (at != 0 && !(style_.uses(Spelling::sequences) && std::all_of(statements.begin(), exit, fits_sequence)))
    return std::nullopt;
  const Expression goes_on = after({statements.begin(), exit}, make_.opposite(exit->value.value()));
  statements.erase(statements.begin(), exit + 1);
  return goes_on;
}

void Composer::loop(Loop loop) {
  Statements &body = loop.body, &step = loop.step;
  if (const std::optional<Expression> again = take_condition(step, step.size() - 1)) {
    to_.push_back(block(loop.attribute + "do ", std::move(body), fmt::format(" while ({});", again->text)));
    return;
  }
  const bool is_simple = std::ranges::all_of(step, is_expression) && !style_.uses(Spelling::endless_loops);
  const bool is_in_head =
      std::ranges::all_of(step, fits_sequence) && (is_simple || loop.has_continue || style_.uses(Spelling::sequences));
  std::vector<std::string> steps;
  if (is_in_head) {
    steps = as_sequence(std::move(step));
  } else if (loop.has_continue) {
    // The step runs at the start of every trip but the first.
    const Expression flag = variable(loop.spare_name, ir::b1, false);
    to_.push_back({Kind::declaration, "bool " + flag.text, flag.text, make_.literal(ir::b1, 0, false), " = false"});
    body.insert(body.begin(), {choice(flag, std::move(step)), {.text = flag.text + " = true"}});
  } else {
    append(body, std::move(step));
  }
  const auto first = static_cast<size_t>(std::ranges::find_if_not(body, fits_sequence) - body.begin());
  const std::optional<Expression> goes_on = take_condition(body, first);
  const std::string head =
      steps.empty() ? fmt::format("while ({}) ", goes_on ? goes_on->text : "true")
                    : fmt::format("for (;{}; {}) ", goes_on ? ' ' + goes_on->text : "", fmt::join(steps, ", "));
  to_.push_back(block(loop.attribute + head, std::move(body)));
}

}  // namespace lockstep::glsl
