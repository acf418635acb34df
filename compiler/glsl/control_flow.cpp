// A function's head, its nodes, phis and jumps, and calls.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "compiler/glsl/function_writer.h"
#include "compiler/ir/query.h"
#include "support/characters.h"
#include "support/result.h"

namespace lockstep::glsl {
namespace {

constexpr std::string_view result_parameter = "result";

std::string function_name(ir::FunctionId function) { return fmt::format("f{}", index_of(function)); }

bool mentions(const std::string& text, const std::string& name) {
  for (size_t at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
    const bool starts_word = at == 0 || !is_word_character(text[at - 1]);
    if (starts_word && !is_word_character(text[at + name.size()])) return true;
  }
  return false;
}

std::string_view qualifier_for(Passing passing, Style style) {
  if (!style.uses(Spelling::parameter_qualifiers)) return passing == Passing::value ? "" : "inout ";
  if (passing == Passing::out) return "out ";
  if (passing == Passing::inout) return "inout ";
  return style.uses(Spelling::parameter_qualifiers, static_cast<uint64_t>(passing)) ? "const in " : "in ";
}

}  // namespace

bool FunctionWriter::returns_through_parameter(const ir::Function& fn) const {
  return !fn.result.is_none() && style_.uses(Spelling::out_results);
}

std::string FunctionWriter::write_head() {
  if (function_ == module_.entry)
    return module_.has(ir::Mode::maximal_reconvergence) ? "void main() [[maximally_reconverges]]" : "void main()";
  std::vector<std::string> parameters;
  for (const Value param : fn_.params) {
    const Passing passing = passing_of(fn_, param);
    if (passing == Passing::unused_pointer) continue;
    const ir::Type type = passing == Passing::value ? fn_.type(param) : module_.types.pointee(fn_.type(param));
    values_[param] = variable(fmt::format("p{}", parameters.size()), type, declarations_.is_signed(type));
    // A const buffer reference would be one to memory that cannot be written.
    parameters.push_back(std::string(qualifier_for(passing, type.is_pointer() ? Style() : style_)) +
                         declarations_.declarator(declarations_.name(type), values_[param].text));
  }
  const TypeName result = declarations_.name(fn_.result);
  if (returns_through_parameter(fn_)) parameters.push_back("out " + declarations_.declarator(result, result_parameter));
  return fmt::format("{} {}({})", returns_through_parameter(fn_) ? "void" : result.text(), function_name(function_),
                     fmt::join(parameters, ", "));
}

FunctionText FunctionWriter::write() {
  std::string head = write_head();
  for (const Value id : ir::instrs(fn_)) {
    if (fn_.op(id) == Op::phi)
      values_[id] = variable(fresh_name(), fn_.type(id), declarations_.is_signed(fn_.type(id)));
  }
  Statements body = write_arm(fn_.body);
  if (!body.empty() && body.back().text == "return") body.pop_back();
  return {std::move(head), print(body, 1)};
}

Statements FunctionWriter::write_arm(ir::Arm arm) {
  Statements statements;
  open_.push_back({arm, &statements});
  for (const ir::Block block : ir::top_blocks(fn_, arm)) write_block(block);
  // GLSL wants a return even where nothing can arrive.
  const bool lacks_return = arm == fn_.body && !fn_.result.is_none() && !ir::ends_in_jump(fn_, fn_[arm].last);
  if (lacks_return) write_return(nullptr);
  open_.pop_back();
  return statements;
}

// With the node that follows it.
void FunctionWriter::write_block(ir::Block block) {
  const Value end = ir::terminator(fn_, block);
  for (const Value id : ir::instrs(fn_, block)) {
    if (fn_.op(id) == Op::phi) {
      set_phi(id, nullptr);
    } else if (id != end) {
      write_instruction(id);
    }
  }
  const Expression chooser = fn_.op(end) == Op::branch ? take(fn_.operand(end, 0)) : Expression();
  set_phis(block);
  // Only a return can still take a value. One that nothing took may yet have an effect.
  if (fn_.op(end) != Op::jump_return) settle(Trait::reads);
  if (ir::is_jump(fn_.op(end))) write_jump(end);
  waiting_.clear();
  const ir::Node node = fn_[block].after;
  switch (fn_[node].kind) {
    case ir::NodeKind::none: return;
    case ir::NodeKind::if_: return write_if(node, chooser);
    case ir::NodeKind::loop: return write_loop(node);
    case ir::NodeKind::switch_: return write_switch(node, chooser);
    case ir::NodeKind::region: unsupported("a goto in GLSL");
  }
}

// With no value, it only makes sure of the declaration.
void FunctionWriter::set_phi(Value phi, const Expression* value) {
  if (std::exchange(is_declared_[phi], 1) == 0) {
    const bool is_here = usage_[phi].home == open_.back().arm;
    statements_of(usage_[phi].home).push_back(declaration("", values_[phi], is_here ? value : nullptr));
    if (is_here) return;
  }
  if (value && value->text != values_[phi].text) composer().assign(values_[phi].text, *value);
}

// Those of all its successors. Ahead of a switch that sets some in vain, but their old values are dead by then.
void FunctionWriter::set_phis(ir::Block block) {
  std::vector<ir::Block> successors;
  ir::append_successors(fn_, block, successors);
  std::vector<std::pair<Value, Expression>> copies;
  for (const ir::Block successor : successors) {
    for (const Value phi : ir::phis(fn_, successor)) {
      const Value source = ir::phi_source(fn_, phi, block);
      if (source == Value::none) continue;
      Expression value = make_.as_stored(take(source));
      const auto is_overwritten = [&](const auto& copy) { return mentions(value.text, values_[copy.first].text); };
      if (std::ranges::any_of(copies, is_overwritten)) value = new_variable(value);
      copies.emplace_back(phi, std::move(value));
    }
  }
  for (const auto& [phi, value] : copies) set_phi(phi, &value);
}

std::string FunctionWriter::attribute(ir::Node node) {
  if (fn_[node].hint == ir::Hint::none || !style_.uses(Spelling::attributes)) return "";
  declarations_.require("GL_EXT_control_flow_attributes");
  const bool prefers = fn_[node].hint == ir::Hint::prefer;
  if (fn_[node].kind == ir::NodeKind::loop) return prefers ? "[[unroll]] " : "[[dont_unroll]] ";
  return prefers ? "[[flatten]] " : "[[branch]] ";
}

void FunctionWriter::write_if(ir::Node node, const Expression& condition) {
  Statement statement = choice(condition, write_arm(fn_[node].first));
  statement.otherwise = write_arm(fn_[node].last);
  statement.text = attribute(node);
  composer().choose(std::move(statement));
}

void FunctionWriter::write_loop(ir::Node node) {
  breakables_.emplace_back();
  Loop loop{write_arm(fn_[node].first), write_arm(fn_[node].last), breakables_.back().has_continue, attribute(node),
            fmt::format("again{}", index_of(node))};
  breakables_.pop_back();
  composer().loop(std::move(loop));
}

void FunctionWriter::write_switch(ir::Node node, Expression selector) {
  const Value branch = ir::branch_of(fn_, node);
  const std::span<const ir::Src> cases = fn_.srcs(branch).subspan(1);
  // GLSL switches on 32 bits, so a wider selector is turned into the number of its case.
  const bool is_wide = selector.type.bits == 64;
  if (is_wide) {
    const Expression wide = stable(selector);
    selector = make_.literal(ir::u32, cases.size(), false);
    for (size_t i = cases.size(); i-- > 0;) {
      const Expression matches =
          make_.binary(wide, "==", make_.literal(wide.type, fn_[cases[i].value].imm, wide.is_signed));
      selector = make_.conditional(matches, make_.literal(ir::u32, i, false), selector);
    }
  }
  const unsigned bits = selector.type.bits;
  const auto label = [&](size_t i) {
    const uint64_t number = is_wide ? i : fn_[cases[i].value].imm;
    const auto extended = static_cast<uint32_t>(selector.is_signed ? sign_extend(number, bits) : number);
    return make_.literal(ir::u32, extended, selector.is_signed).text;
  };

  breakables_.push_back({.is_switch = true});
  Statements body;
  for (const ir::Arm arm : ir::arms(fn_, node)) {
    std::string labels;
    for (size_t i = 0; i < cases.size(); ++i) {
      if (cases[i].target() == arm) labels += fmt::format("case {}: ", label(i));
    }
    if (fn_[branch].arm() == arm) labels += "default: ";
    Statements statements = write_arm(arm);
    if (arm == fn_[node].last && statements.empty()) statements.push_back(jump("break"));
    if (!labels.empty() || !body.empty()) body.push_back(block(std::move(labels), std::move(statements)));
  }
  const Expression flag = variable(breakables_.back().flag, ir::b1, false), no = make_.literal(ir::b1, 0, false);
  breakables_.pop_back();

  if (!flag.text.empty()) emit(declaration("", flag, &no));
  const std::string head = fmt::format("switch ({}) ", make_.convert(selector, ir::u32, selector.is_signed).text);
  emit(block(attribute(node) + head, std::move(body)));
  if (flag.text.empty()) return;
  Statements leaving;
  open_.push_back({ir::Arm::none, &leaving});
  write_break();
  open_.pop_back();
  emit(choice(flag, std::move(leaving)));
}

// Out of the innermost loop. A break in GLSL ends a switch, so it takes one for each on the way.
void FunctionWriter::write_break() {
  Breakable& innermost = breakables_.back();
  if (innermost.is_switch) {
    if (innermost.flag.empty()) innermost.flag = fresh_name();
    composer().assign(innermost.flag, make_.literal(ir::b1, 1, false));
  }
  emit(jump("break"));
}

// Without a result, any will do.
void FunctionWriter::write_return(const Expression* result) {
  if (fn_.result.is_none()) return emit(jump("return"));
  const Expression value = result ? make_.as_stored(*result) : make_.zero(fn_.result);
  if (!returns_through_parameter(fn_)) return emit(jump("return " + make_.assigned(value)));
  composer().assign(std::string(result_parameter), value);
  emit(jump("return"));
}

void FunctionWriter::write_jump(Value id) {
  switch (fn_.op(id)) {
    case Op::jump_break: return write_break();
    case Op::jump_leave: return emit(jump("break"));
    case Op::jump_continue:
      std::ranges::find(breakables_.rbegin(), breakables_.rend(), false, &Breakable::is_switch)->has_continue = true;
      return emit(jump("continue"));
    case Op::jump_return: {
      const Arguments result = operands(id);
      return write_return(result.empty() ? nullptr : result.data());
    }
    default:
      if (fn_.op(fn_[id].prev) != Op::discard || open_.size() == 1) write_return(nullptr);
  }
}

Expression FunctionWriter::write_call(Value id) {
  const ir::Function& callee = module_.functions[fn_[id].callee()];
  Arguments arguments;
  for (unsigned i = 0; i < fn_[id].num_srcs; ++i) {
    const Passing passing = passing_of(callee, callee.params[i]);
    if (passing == Passing::value) {
      Expression& argument = arguments.emplace_back(make_.as_stored(operand(id, i)));
      argument.text = std::string(make_.assigned(argument));
    } else if (passing != Passing::unused_pointer) {
      arguments.push_back(place(fn_.operand(id, i), true).at);
    }
  }
  const bool is_signed = declarations_.is_signed(callee.result);
  if (returns_through_parameter(callee)) arguments.push_back(new_variable(callee.result, is_signed));
  Expression call = make_.call(function_name(fn_[id].callee()), callee.result, is_signed, arguments);
  call.traits |= Trait::run_time | Trait::acts;
  if (!returns_through_parameter(callee)) return call;
  perform(call);
  return arguments.back();
}

}  // namespace lockstep::glsl
