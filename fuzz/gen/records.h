// The test's buffers. Each holds a structure, or an array of one for each invocation, that gains a member whenever the
// program wants another input or output. Its type is therefore known only at the end, when the pointers to it are
// typed.
#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "fuzz/gen/numbers.h"
#include "oracle/test/test.h"

namespace lockstep::gen {

struct Context;

enum class RecordKind : uint8_t {
  input,
  output,
  work,       // Read and written, perhaps through two variables.
  exchange,   // Read by other invocations between barriers.
  addressed,  // Reached through a device address.
  banks,      // An array of descriptors.
  common,     // This and the rest have one structure for all invocations.
  counters,
  uniform,
  push,
  count,
};

// What a member holds before the dispatch.
struct Fill {
  enum class Kind : uint8_t { stored, small, domain, filler, address };
  Kind kind = Kind::stored;
  Domain domain;

  // What integers keep to, so that the code needs no guard. `max` is never 0.
  uint64_t max = ~uint64_t{0};
  bool nonzero = false, above_lowest = false;

  // The first load. The constants that follow it are likely to meet the value.
  ir::FunctionId function = ir::FunctionId::none;
  ir::Value load = ir::Value::none;
};

struct Record {
  struct Pointer {
    ir::FunctionId function;
    ir::Value value;
    unsigned level;  // 0: to the whole buffer; 1: to its array; 2: to one structure.
  };

  std::vector<ir::Member> members;
  std::vector<Fill> fills;
  uint32_t end = 0, alignment = 4;
  std::vector<ir::Variable> variables;
  std::vector<Pointer> untyped;
  std::optional<uint32_t> address_member;  // In the common record.

  uint32_t stride() const { return align_up(end, alignment); }
};

struct Field {
  RecordKind record = RecordKind::count;
  uint32_t member = 0;
};

// `type` is the type of a value. It gets the layout that the buffer's kind demands.
Field add_field(Context& c, RecordKind kind, ir::Type type, const Fill& fill = {});
// Of this invocation, unless `owner` gives the global index of another.
ir::Value field_pointer(Context& c, Field field, ir::Value owner = ir::Value::none);
// Of this invocation, through the first or the second of the buffer's variables if it has two.
ir::Value field_pointer_through(Context& c, Field field, uint32_t which);
ir::Value input_length(Context& c);  // The number of invocations, as the length of a run-time array.

// Types the buffers, and adds the dispatches with their buffers to the test.
void finish_records(Context& c, Test& test);

// Of a float with `Fill::Kind::small`, and of every input of a test that is not strict.
inline constexpr unsigned small_input_scale = 1;
constexpr uint32_t small_input_max(unsigned bits) { return bits == 16 ? 7 : 31; }

}  // namespace lockstep::gen
