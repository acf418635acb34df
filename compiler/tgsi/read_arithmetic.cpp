// Reads the instructions that compute from registers alone.
#include <bit>

#include "compiler/ir/formula.h"
#include "compiler/tgsi/instructions.h"
#include "compiler/tgsi/opcodes.h"

namespace lockstep::tgsi {

using namespace ir;

namespace {

struct Meaning {
  const AluOpcode* row;
  std::optional<Formula> formula;
};

const Meaning* meaning_of(std::string_view name) {
  static const auto all = [] {
    std::unordered_map<std::string_view, Meaning> made;
    for (const AluOpcode& row : alu_opcodes()) {
      made[row.name] = {&row, row.formula.empty() ? std::nullopt : std::optional(Formula(row.formula))};
    }
    return made;
  }();
  const auto found = all.find(name);
  return found == all.end() ? nullptr : &found->second;
}

// Where the result for `channel` finds a source, if one side takes two channels for a number and the other one.
unsigned source_channel(const AluOpcode& row, Type source, unsigned channel, unsigned mask) {
  const Type result = type_of(row.signature[0]);
  if (row.reads_x) return 0;
  if (result.bits == 64) return type_of(row.signature[2]).bits == 64 ? channel : channel / 2;
  if (source.bits != 64) return channel;
  return result.is_bool() ? channel & 2 : (std::popcount(mask & low_mask(channel)) & 1) * 2;
}

void read_row(const Meaning& meaning, const Statement& statement, Registers& registers, Builder& b, Results& results) {
  const AluOpcode& row = *meaning.row;
  const Type result = type_of(row.signature[0]);
  const size_t arity = row.signature.size() - 2;
  for (unsigned channel = 0; channel < 4; channel += result.bits == 64 ? 2 : 1) {
    if (!writes(statement, channel)) continue;
    std::array<ir::Operand, 4> arguments;
    std::array<Src, 4> srcs;
    for (size_t i = 0; i < arity; ++i) {
      const Type type = type_of(row.signature[2 + i]);
      const unsigned from = source_channel(row, type, channel, statement.operands[0].mask);
      srcs[i] = registers.read(statement.operand(1 + i), from, type);
      arguments[i] = {srcs[i], type};
    }
    results[channel] = meaning.formula ? meaning.formula->build(b, {arguments.data(), arity}, result)
                                       : b.emit({.op = row.op, .type = result}, {srcs.data(), arity});
  }
}

}  // namespace

bool read_arithmetic(const Statement& statement, Registers& registers, Builder& b, Results& results) {
  const std::string_view name = statement.name;
  const auto source = [&](size_t i, Type type) { return registers.read_vector(statement.operand(i), type); };
  if (name == "MOV") {
    for (unsigned c = 0; c < 4; ++c) {
      if (writes(statement, c)) results[c] = registers.read(statement.operand(1), c, no_type);
    }
  } else if (const Meaning* meaning = meaning_of(name)) {
    read_row(*meaning, statement, registers, b, results);
  } else if (name == "DP2" || name == "DP3" || name == "DP4") {
    const Type type = f32.vector(name[2] - '0');
    const Value left = source(1, type);
    results.fill(b.reduction(Op::fdot, left, source(2, type)));
  } else if (name == "PK2H") {
    results.fill(b.emit(Op::pack_half2x16, u32, {source(1, f32.vector(2))}));
  } else if (name == "UP2H" || name == "BALLOT") {
    const Value pair = name == "UP2H" ? b.emit(Op::unpack_half2x16, f32.vector(2), {source(1, u32)})
                                      : b.emit(Op::ballot, u32.vector(4), {source(1, b1)});
    for (unsigned c = 0; c < 4; ++c) results[c] = b.component(pair, c % 2);
  } else if (name == "READ_HELPER") {
    results.fill(b.emit(Op::is_helper, b1));
  } else {
    return false;
  }
  return true;
}

}  // namespace lockstep::tgsi
