// The macros on matrices, which are aggregates of column vectors. Determinant and inverse go by cofactors.
#include <bit>

#include "compiler/ir/macros_parts.h"
#include "support/check.h"

namespace lockstep::ir {
namespace {

using Columns = std::vector<Value>;

Columns columns_of(Builder& b, Value matrix) {
  Columns columns;
  for (uint32_t i = 0; i < b.module.types.length(b.fn.type(matrix)); ++i) columns.push_back(b.extract(matrix, i));
  return columns;
}

Value scaled(Builder& b, Value column, Src factor) { return b.emit(Op::fmul, b.fn.type(column), {column, factor}); }

Value times_vector(Builder& b, const Columns& matrix, Value vector) {
  Value sum = scaled(b, matrix[0], Src(vector).channel(0));
  for (unsigned i = 1; i < matrix.size(); ++i) {
    sum = b.alu(Op::fadd, sum, scaled(b, matrix[i], Src(vector).channel(i)));
  }
  return sum;
}

Columns transposed(Builder& b, const Columns& matrix) {
  Columns rows;
  for (unsigned row = 0; row < b.fn.type(matrix[0]).components; ++row) {
    std::vector<Src> parts;
    for (Value column : matrix) parts.push_back(Src(column).channel(row));
    rows.push_back(b.vec(parts));
  }
  return rows;
}

// Determinants of parts of a square matrix, each built once.
class Minors {
 public:
  Minors(Builder& builder, Columns matrix)
      : b_(builder), matrix_(std::move(matrix)), all_((1U << matrix_.size()) - 1), known_(1U << 2 * matrix_.size()) {}

  Value determinant() { return of(all_, all_); }

  Columns inverse() {
    const Value divisor = determinant();
    Columns result;
    for (unsigned column = 0; column < matrix_.size(); ++column) {
      Columns cofactors;
      for (unsigned row = 0; row < matrix_.size(); ++row) {
        const Value minor = of(all_ & ~(1U << row), all_ & ~(1U << column));
        cofactors.push_back((row + column) % 2 == 0 ? minor : b_.alu(Op::fneg, minor));
      }
      result.push_back(b_.alu(Op::fdiv, b_.vec(cofactors), divisor));
    }
    return result;
  }

 private:
  // Of the columns and rows whose bits are set.
  Value of(unsigned columns, unsigned rows) {
    Value& minor = known_[columns << matrix_.size() | rows];
    if (minor != Value::none) return minor;
    const Value first = matrix_[std::countr_zero(columns)];
    const unsigned others = columns & (columns - 1);
    if (others == 0) return minor = b_.component(first, std::countr_zero(rows));

    bool subtract = false;
    for (unsigned left = rows; left != 0; left &= left - 1, subtract = !subtract) {
      const unsigned row = std::countr_zero(left);
      const Value term = scaled(b_, of(others, rows & ~(1U << row)), Src(first).channel(row));
      minor = left == rows ? term : b_.alu(subtract ? Op::fsub : Op::fadd, minor, term);
    }
    return minor;
  }

  Builder& b_;
  Columns matrix_;
  unsigned all_;
  std::vector<Value> known_;
};

// The columns of a result that is a matrix, or else the components of a vector.
Columns elements(Builder& b, Op op, Value left, Value right) {
  Columns result;
  switch (op) {
    case Op::transpose: return transposed(b, columns_of(b, left));
    case Op::matrix_inverse: return Minors(b, columns_of(b, left)).inverse();
    case Op::matrix_times_scalar:
      for (Value column : columns_of(b, left)) result.push_back(b.alu(Op::fmul, column, right));
      return result;
    case Op::vector_times_matrix:
      for (Value column : columns_of(b, right)) result.push_back(b.reduction(Op::fdot, left, column));
      return result;
    case Op::matrix_times_matrix: {
      const Columns matrix = columns_of(b, left);
      for (Value column : columns_of(b, right)) result.push_back(times_vector(b, matrix, column));
      return result;
    }
    case Op::outer_product:
      for (unsigned i = 0; i < b.fn.type(right).components; ++i) {
        result.push_back(scaled(b, left, Src(right).channel(i)));
      }
      return result;
    default: LOCKSTEP_UNREACHABLE("not a matrix macro");
  }
}

}  // namespace

Value expand_matrix_macro(Builder& builder, Value id) {
  const Instr instr = builder.fn[id];
  const Value left = builder.fn.operand(id, 0);
  const Value right = instr.num_srcs > 1 ? builder.fn.operand(id, 1) : Value::none;
  if (instr.op == Op::determinant) return Minors(builder, columns_of(builder, left)).determinant();
  if (instr.op == Op::matrix_times_vector) return times_vector(builder, columns_of(builder, left), right);
  return builder.construct(instr.type, elements(builder, instr.op, left, right));
}

}  // namespace lockstep::ir
