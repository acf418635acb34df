// Gives a formula's terms their types, and emits them. Types flow up from the parameters; literals and conversions
// without a width then take theirs from above.
#include <algorithm>

#include "compiler/ir/floats.h"
#include "compiler/ir/formula.h"
#include "compiler/ir/query.h"
#include "support/check.h"

namespace lockstep::ir {
namespace {

Type reinterpreted(Type type) {
  if (type.is_none()) return type;
  return type.is_float() ? int_type(type.bits) : float_type(type.bits);
}

// None if the context must decide.
Type type_of_class(TypeClass of, Type generic, unsigned bits) {
  if (is_generic(of)) return generic;
  if (of == TypeClass::converted_integer) return bits != 0 ? int_type(bits) : no_type;
  if (of == TypeClass::converted_float) return bits != 0 ? float_type(bits) : no_type;
  return fixed_type(of);
}

Type generic_type(const Term& term, std::span<const Type> types) {
  const AluSignature signature = signature_in_formula(term.op);
  for (unsigned i = 0; i < term.arity; ++i) {
    if (is_generic(signature.source(i)) && !types[term.srcs[i]].is_none()) return types[term.srcs[i]];
  }
  return no_type;
}

Type type_from_below(const Term& term, std::span<const Type> types, std::span<const Operand> arguments) {
  switch (term.kind) {
    case Term::Kind::parameter: return arguments[term.value].type.scalar();
    case Term::Kind::integer:
      return term.bits == 1 ? b1 : type_of_class(TypeClass::converted_integer, no_type, term.bits);
    case Term::Kind::real: return type_of_class(TypeClass::converted_float, no_type, term.bits);
    case Term::Kind::swizzle: return types[term.srcs[0]];
    case Term::Kind::operation:
      if (term.op == Op::bitcast) return reinterpreted(types[term.srcs[0]]);
      return type_of_class(signature_in_formula(term.op).result(), generic_type(term, types), term.bits);
    default: return no_type;
  }
}

void type_sources(const Term& term, Type type, std::span<Type> types) {
  const AluSignature signature = signature_in_formula(term.op);
  Type generic = is_generic(signature.result()) ? type : generic_type(term, types);
  if (term.op == Op::bitcast) generic = reinterpreted(type);
  if (generic.is_none()) generic = u32;  // As in ult(bits(a), 32).
  for (unsigned i = 0; i < term.arity; ++i) {
    Type& source = types[term.srcs[i]];
    if (source.is_none()) source = type_of_class(signature.source(i), generic, 0);
  }
}

class Emitter {
 public:
  Emitter(const Formula& formula, Builder& builder, std::span<const Operand> arguments, BuildOptions options)
      : formula_(formula), builder_(builder), fn_(builder.fn), arguments_(arguments), options_(options) {}

  Value emit(Type result) {
    const std::vector<Term>& terms = formula_.terms();
    formula_.infer_types(arguments_, result.scalar(), types_);
    built_.resize(terms.size());
    for (size_t i = 0; i < terms.size(); ++i) {
      if (terms[i].live) built_[i] = emit(terms[i], types_[i]);
    }
    const Operand root = built_[formula_.root()];
    LOCKSTEP_CHECK(root.type.scalar() == result.scalar());
    return builder_.read(spread(root), result.components);
  }

 private:
  static Src spread(const Operand& operand) {
    return operand.type.components == 1 ? operand.src.channel(0) : operand.src;
  }

  Operand emit(const Term& term, Type type) {
    switch (term.kind) {
      case Term::Kind::parameter: return arguments_[term.value];
      case Term::Kind::undef: return {fn_.undef(type), type};
      case Term::Kind::width: return {fn_.constant(type, arguments_[term.value].type.bits), type};
      case Term::Kind::swizzle: {
        Src picks;
        picks.swizzle = term.value;
        return {compose(picks, built_[term.srcs[0]].src), type.vector(term.components)};
      }
      case Term::Kind::operation: return operation(term, type);
      default: return {fn_.constant(type, term.literal(type)), type};
    }
  }

  Operand operation(const Term& term, Type element) {
    unsigned read = 1;
    for (unsigned i = 0; i < term.arity; ++i) read = std::max<unsigned>(read, built_[term.srcs[i]].type.components);
    Instr instr{.op = term.op, .type = element.vector(read)};
    if (term.op == Op::vec) instr.type = element.vector(term.arity);
    if (is_reduction(term.op)) {
      instr.type = element;
      instr.mode = static_cast<uint8_t>(read);
    }

    const bool resizes = term.op == Op::i2i || term.op == Op::u2u || term.op == Op::f2f;
    if (resizes && types_[term.srcs[0]] == element) return built_[term.srcs[0]];
    if (term.op == Op::i2f || term.op == Op::u2f || term.op == Op::f2f) {
      instr.mode = static_cast<uint8_t>(term.rounding != Rounding::unspecified ? term.rounding : options_.rounding);
    }
    if (options_.fold && (is_alu(term.op) || term.op == Op::bitcast)) {
      if (const Value constant = folded(term, instr); constant != Value::none) return whole(fn_, constant);
    }

    std::array<Src, 4> srcs;
    for (unsigned i = 0; i < term.arity; ++i) {
      const Operand& source = built_[term.srcs[i]];
      srcs[i] = read == 1 ? source.src : spread(source);
      if (!takes_swizzles(term.op)) srcs[i] = builder_.read(srcs[i], term.op == Op::shuffle && i == 1 ? 1 : read);
    }
    return whole(fn_, builder_.emit(instr, {srcs.data(), term.arity}));
  }

  Value folded(const Term& term, const Instr& instr) {
    std::array<Src, max_components> parts;
    for (unsigned c = 0; c < instr.type.components; ++c) {
      std::array<uint64_t, 4> operands{};
      for (unsigned i = 0; i < term.arity; ++i) {
        const std::optional<uint64_t> bits = constant_component(fn_, spread(built_[term.srcs[i]]), c);
        if (!bits) return Value::none;
        operands[i] = *bits;
      }
      uint64_t result = operands[0];
      if (term.op != Op::bitcast) {
        AluForm form = formula_.form(builder_.module, types_, term, instr.type);
        if (instr.mode != 0) form.rounding = static_cast<Rounding>(instr.mode);
        result = evaluate(form, operands);
      }
      parts[c] = fn_.constant(instr.type.scalar(), result);
    }
    return instr.type.components == 1 ? parts[0].value : builder_.vec({parts.data(), instr.type.components});
  }

  const Formula& formula_;
  Builder& builder_;
  Function& fn_;
  std::span<const Operand> arguments_;
  BuildOptions options_;
  std::vector<Type> types_;
  std::vector<Operand> built_;
};

}  // namespace

uint64_t Term::literal(Type type) const {
  if (kind == Kind::signed_min) return sign_bit(type.bits);
  if (kind == Kind::signed_max) return sign_bit(type.bits) - 1;
  if (kind == Kind::real) return from_double(std::bit_cast<double>(value), type.bits);
  if (type.is_float()) return from_double(static_cast<double>(static_cast<int64_t>(value)), type.bits);
  return value & low_mask(type.bits);
}

bool Term::admits(Type type) const {
  if (bits != 0 && bits != type.bits) return false;
  if (!is_literal()) return true;
  if (type.is_bool()) return kind == Kind::integer && (bits == 1 || value + 1 <= 1);
  return type.is_float() == (kind == Kind::real);
}

Operand operand_of(const Function& fn, Value id, unsigned i) {
  return {fn.src(id, i), fn.type(fn.operand(id, i)).vector(components_read(fn, id, i))};
}

AluSignature signature_in_formula(Op op) {
  if (is_alu(op)) return alu_signature(op);
  if (is_system_value(op)) return AluSignature("w:");
  if (op == Op::fdot) return AluSignature("f:ff");
  if (op == Op::all || op == Op::any) return AluSignature("b:b");
  return AluSignature(op == Op::shuffle ? "x:xw" : "x:xxxx");
}

void Formula::infer_types(std::span<const Operand> arguments, Type result, std::vector<Type>& types) const {
  types.assign(terms_.size(), no_type);
  for (size_t i = 0; i < terms_.size(); ++i) {
    if (terms_[i].live) types[i] = type_from_below(terms_[i], types, arguments);
  }
  if (types[root_].is_none()) types[root_] = result;
  for (size_t i = terms_.size(); i-- > 0;) {
    if (terms_[i].live && terms_[i].kind == Term::Kind::operation) type_sources(terms_[i], types[i], types);
  }
}

AluForm Formula::form(const Module& module, std::span<const Type> types, const Term& term, Type result) const {
  AluForm form = alu_form(module, term.op, types[term.srcs[term.op == Op::select ? 1 : 0]].bits, result.bits);
  if (term.rounding != Rounding::unspecified) form.rounding = term.rounding;
  return form;
}

Value Formula::build(Builder& builder, std::span<const Operand> arguments, Type result, BuildOptions options) const {
  return Emitter(*this, builder, arguments, options).emit(result);
}

Value Formula::build_for(Builder& builder, Value id, BuildOptions options) const {
  std::array<Operand, 4> arguments;
  const unsigned count = builder.fn[id].num_srcs;
  for (unsigned i = 0; i < count; ++i) arguments[i] = operand_of(builder.fn, id, i);
  return build(builder, {arguments.data(), count}, builder.fn.type(id), options);
}

}  // namespace lockstep::ir
