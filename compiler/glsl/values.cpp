// Which values are nested in their users and which get variables, and where those are declared.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/glsl/function_writer.h"
#include "compiler/ir/query.h"
#include "support/result.h"

namespace lockstep::glsl {
namespace {

ir::Type column_or_itself(const ir::TypeTable& types, ir::Type type) {
  return types.has_shape(type, ir::Shape::matrix) ? types.info(type).element : type;
}

// Whether a float that it gives may need more digits than its operands have.
bool may_round(ir::Op op) {
  using enum ir::Op;
  const bool is_exact = op == mov || op == select || op == fneg || op == fabs || (op >= ffloor && op <= fround_even) ||
                        (op >= fsat && op <= fmax) || op == b2f || op == fclamp || op == fround || op == fstep ||
                        op == transpose || op == extract_dynamic || op == insert_dynamic;
  return (ir::is_alu(op) || ir::is_macro(op)) && !is_exact;
}

}  // namespace

FunctionWriter::FunctionWriter(Declarations& declarations, Expressions& make, Variables& variables,
                               ir::FunctionId function)
    : declarations_(declarations),
      make_(make),
      variables_(variables),
      module_(declarations.module),
      style_(declarations.style),
      function_(function),
      fn_(module_.functions[function]),
      usage_(usage_in(fn_)),
      values_(fn_.instrs.size()),
      is_declared_(fn_.instrs.size()),
      has_local_(module_.variables.size()) {}

// These are written out at each use. An undefined value is zero: GLSL has no harmless way to make one.
bool FunctionWriter::is_constant(Value id) const {
  const Op op = fn_.op(id);
  if (!fn_.type(id).is_numeric() || fn_[id].has(ir::Flag::saturate)) return false;
  if (op != Op::vec && op != Op::mov) return op == Op::constant || op == Op::undef;
  return std::ranges::all_of(fn_.srcs(id), [&](const ir::Src& src) { return is_constant(src.value); });
}

Expression FunctionWriter::take(Value id) {
  if (is_constant(id)) return read(id, fn_.type(id).components);
  if (is_path(fn_.op(id))) unsupported("a variable pointer in GLSL");
  std::erase(waiting_, id);
  // Code that nothing reaches may use a value ahead of its definition.
  return values_[id].text.empty() ? make_.zero(fn_.type(id)) : values_[id];
}

Expression FunctionWriter::read(ir::Src src, unsigned components) {
  const ir::Type type = fn_.type(src.value);
  if (!type.is_numeric()) return take(src.value);
  if (is_constant(src.value)) {
    std::vector<uint64_t> bits(components);
    for (unsigned i = 0; i < components; ++i) bits[i] = ir::constant_component(fn_, src, i).value_or(0);
    return make_.constant(type.vector(components), bits, declarations_.is_signed(type));
  }
  std::vector<unsigned> chosen(components);
  for (unsigned i = 0; i < components; ++i) chosen[i] = src.component(i);
  Expression value = make_.swizzle(take(src.value), chosen);
  if (src.tag & ir::Src::abs) value = make_.call("abs", value.type, false, {value});
  return src.tag & ir::Src::negate ? make_.prefix("-", value) : value;
}

Expression FunctionWriter::operand(Value id, unsigned i) {
  if (!ir::takes_swizzles(fn_.op(id))) return take(fn_.operand(id, i));
  return read(fn_.src(id, i), ir::components_read(fn_, id, i));
}

// A scalar, if all its components are one.
Expression FunctionWriter::operand_or_scalar(Value id, unsigned i) {
  const ir::Src src = fn_.src(id, i);
  const auto is_like_first = [&](unsigned c) {
    if (!is_constant(src.value)) return src.component(c) == src.component(0);
    return ir::constant_component(fn_, src, c) == ir::constant_component(fn_, src, 0);
  };
  for (unsigned c = 1; c < fn_.type(id).components; ++c) {
    if (!is_like_first(c)) return operand(id, i);
  }
  return read(src, 1);
}

Arguments FunctionWriter::operands(Value id) {
  Arguments arguments;
  for (unsigned i = 0; i < fn_[id].num_srcs; ++i) arguments.push_back(operand(id, i));
  return arguments;
}

Statements& FunctionWriter::statements_of(ir::Arm arm) {
  return *std::ranges::find(open_, arm, &OpenArm::arm)->statements;
}

Statement FunctionWriter::declaration(const std::string& qualifiers, const Expression& variable,
                                      const Expression* value) {
  const TypeName type = declarations_.name(variable.type, variable.is_signed);
  Statement statement{Statement::Kind::declaration, qualifiers + declarations_.declarator(type, variable.text),
                      variable.text};
  if (!value) return statement;
  statement.value = *value;
  const bool is_list = !value->list.empty() && style_.uses(Spelling::initializer_lists);
  statement.ending = " = " + (is_list ? '{' + value->list + '}' : make_.assigned(*value));
  return statement;
}

Expression FunctionWriter::new_variable(const Expression& initial) {
  Expression made = variable(fresh_name(), initial.type, initial.is_signed);
  emit(declaration(initial.has(Trait::needs_precise) ? "precise " : "", made, &initial));
  return made;
}

Expression FunctionWriter::new_variable(ir::Type type, bool is_signed) {
  Expression made = variable(fresh_name(), type, is_signed);
  emit(declaration("", made, nullptr));
  return made;
}

Expression FunctionWriter::stable(const Expression& value) { return value.is_atom ? value : new_variable(value); }

// Fit for a place that GLSL may skip, such as the right of &&.
Expression FunctionWriter::unconditional(const Expression& value) {
  return value.has(Trait::acts | Trait::convergent) ? new_variable(value) : value;
}

void FunctionWriter::name(Value id, const Expression& value) {
  if (!value.has(Trait::local) && style_.uses(Spelling::named_constants)) {
    values_[id] = make_.global_constant(value);
    return;
  }
  const bool is_precise = value.has(Trait::needs_precise) || (value.type.is_float() && style_.uses(Spelling::precise));
  std::string qualifiers = is_precise ? "precise " : "";
  Expression made = variable(fresh_name(), value.type, value.is_signed);
  if (usage_[id].home != open_.back().arm) {
    statements_of(usage_[id].home).push_back(declaration(qualifiers, made, nullptr));
    composer().assign(made.text, value);
  } else {
    if (!is_precise && !value.type.is_pointer() && style_.uses(Spelling::const_locals)) {
      qualifiers = "const ";
      made.traits = Trait::local | (value.traits & Trait::varies);
    }
    emit(declaration(qualifiers, made, &value));
  }
  values_[id] = std::move(made);
}

// Gives variables to the waiting values that must not be moved past something with these traits.
void FunctionWriter::settle(Traits of_what_comes) {
  Traits clashing = 0;
  if (of_what_comes & (Trait::reads | Trait::convergent)) clashing = Trait::acts;
  if (of_what_comes & Trait::acts) clashing = Trait::acts | Trait::reads | Trait::convergent;
  for (const Value id : std::vector(waiting_)) {
    if (values_[id].has(clashing)) name(id, take(id));
  }
}

void FunctionWriter::perform(const Expression& effect) {
  settle(Trait::acts);
  emit({.text = effect.text});
}

void FunctionWriter::define(Value id, Expression value) {
  const Usage& usage = usage_[id];
  if (usage.count == 0) return value.has(Trait::acts) ? perform(value) : void();
  settle(value.traits);
  const auto number_of = [&](Value instr) { return column_or_itself(module_.types, fn_.type(instr)); };
  const auto is_exact = [&](Value instr) { return fn_[instr].has(ir::Flag::exact) && number_of(instr).is_float(); };
  if (is_exact(id) && !value.is_atom) value.traits |= Trait::needs_precise | Trait::local;
  // GLSL may evaluate a constant expression at any higher precision, and rounds only where that meets a variable.
  const bool is_narrow = number_of(id).is_float() && number_of(id).bits < 64;
  if (is_narrow && !value.has(Trait::varies) && may_round(fn_.op(id))) value = new_variable(value);
  if (value.is_atom && usage.home == open_.back().arm) {
    values_[id] = std::move(value);
    return;
  }
  const size_t longest = style_.uses(Spelling::long_expressions) ? 400 : 50;
  const bool is_nested = usage.count == 1 && !usage.leaves_block &&
                         (value.text.size() <= longest || !value.list.empty()) &&
                         (!value.has(Trait::needs_precise) || is_exact(usage.user)) &&
                         (!value.has(Trait::acts) || style_.uses(Spelling::nested_effects)) &&
                         !style_.uses(Spelling::temporaries, static_cast<uint64_t>(fn_.op(id)));
  if (!is_nested) return name(id, value);
  values_[id] = std::move(value);
  waiting_.push_back(id);
}

void FunctionWriter::write_instruction(Value id) {
  const Op op = fn_.op(id);
  if (is_path(op) || is_constant(id)) return;
  if (ir::info(op).traits == ir::Traits::sync) return write_barrier(fn_[id]);
  Expression value = write_system_value(id);
  if (value.text.empty()) value = write_subgroup_operation(id);
  if (!value.text.empty()) return define(id, std::move(value));

  if (op == Op::call) {
    value = write_call(id);
  } else if (ir::is_image_access(op)) {
    value = write_image_access(id);
  } else if (op >= Op::is_helper && op <= Op::ddy_coarse) {
    value = write_fragment_operation(id);
  } else if (op >= Op::deref_cast && op <= Op::atomic_cmpxchg) {
    value = write_memory_access(id);
  } else if ((op >= Op::vec && op <= Op::insert) || op == Op::extract_dynamic || op == Op::insert_dynamic) {
    value = write_composite(id);
  } else if (ir::is_alu(op) || ir::is_macro(op)) {
    value = write_operation(id);
  } else {
    unsupported(op == Op::deref_offset ? "pointer arithmetic in GLSL" : fmt::format("{} in GLSL", ir::name_of(op)));
  }
  if (!value.text.empty()) define(id, std::move(value));
}

}  // namespace lockstep::glsl
