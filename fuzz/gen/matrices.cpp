// Matrix products and their kin, on small floats. The reference run finds most results exact, and bounds the rest.
#include "fuzz/gen/arithmetic.h"
#include "fuzz/gen/layout.h"
#include "fuzz/gen/sinks.h"
#include "fuzz/gen/statements.h"
#include "fuzz/gen/values.h"

namespace lockstep::gen {
namespace {

Value small_matrix(Context& c, Type column, uint32_t columns) {
  const Type type = c.module.types.matrix(column, columns);
  if (!c.profile.is_strict() && c.random.percent(40)) return varying(c, type, 0);
  return input(c, type, {Fill::Kind::small});
}

// Its diagonal outweighs the rest, so it is far from singular.
Value invertible_matrix(Context& c, Type column) {
  std::vector<Value> columns;
  for (uint32_t i = 0; i < column.components; ++i) {
    const Value diagonal = c.b().number(column.scalar(), c.random.pick({128.0, -128.0, 160.0}));
    columns.push_back(c.b().insert(input(c, column, {Fill::Kind::small}), diagonal, i));
  }
  return c.b().construct(c.module.types.matrix(column, column.components), columns);
}

}  // namespace

bool matrix_operation(Context& c, uint32_t) {
  if (c.profile.floats.empty()) return false;
  ir::Builder& b = c.b();
  const Type scalar = some_float(c);
  const auto dimension = [&] { return scalar.bits == 64 ? 2U : c.random.pick({2U, 2U, 2U, 3U, 3U, 4U}); };
  const uint32_t rows = dimension(), columns = dimension();
  const Type column = scalar.vector(rows), row = scalar.vector(columns),
             matrix = c.module.types.matrix(column, columns);
  // Vulkan puts no bound on the error of the last two.
  const bool bounded_only = c.profile.rules == Rules::vulkan || scalar.bits == 16;
  const Op op = op_between(c.random, Op::matrix_times_scalar, bounded_only ? Op::transpose : Op::matrix_inverse);
  Value result = Value::none;
  switch (op) {
    case Op::matrix_times_scalar:
      result = b.emit(op, matrix, {small_matrix(c, column, columns), small_operand(c, scalar)});
      break;
    case Op::matrix_times_vector:
      result = b.emit(op, column, {small_matrix(c, column, columns), small_operand(c, row)});
      break;
    case Op::vector_times_matrix:
      result = b.emit(op, row, {small_operand(c, column), small_matrix(c, column, columns)});
      break;
    case Op::matrix_times_matrix: {
      const uint32_t inner = c.random.between(2, rows * columns > 6 ? 2 : 3);
      result = b.emit(op, matrix, {small_matrix(c, column, inner), small_matrix(c, scalar.vector(inner), columns)});
      break;
    }
    case Op::outer_product: result = b.emit(op, matrix, {small_operand(c, column), small_operand(c, row)}); break;
    case Op::transpose: result = b.emit(op, matrix, {small_matrix(c, row, rows)}); break;
    case Op::determinant: result = b.emit(op, scalar, {small_matrix(c, column, rows)}); break;
    default: {
      const Value square = invertible_matrix(c, column);
      result = b.emit(op, c.type(square), {square});
    }
  }
  output(c, result);
  return true;
}

}  // namespace lockstep::gen
