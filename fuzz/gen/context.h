// The state of one test while it is generated.
//
// Every value in the pool has one legal result, up to a NaN's bits and a zero's sign, and may be used for anything. Its
// work is not lost: a value that nothing has used when its scope closes is written out (sinks.h).
//
// C++ leaves the order of a call's arguments open. So that a seed gives one test with every compiler, at most one
// argument of a call draws a random number or builds an instruction; a braced list, which is ordered, may do so often.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "compiler/ir/builder.h"
#include "fuzz/gen/facts.h"
#include "fuzz/gen/profile.h"
#include "fuzz/gen/records.h"

namespace lockstep::gen {

using ir::Op;
using ir::Type;
using ir::Value;

// A scalar, vector or pointer that is assigned to: a variable, or a register that ends up as SSA values (ssa.h).
struct Local {
  Type type;
  ir::Variable variable = ir::Variable::none;
  ir::Reg reg = ir::Reg::none;
};

// Initialized memory that the invocation may use without a race. One of the first three members locates it.
struct Object {
  Field field;
  ir::Variable variable = ir::Variable::none;  // In shared memory, an array with an element for each invocation.
  Value pointer = Value::none;
  bool writable = true;
  bool observed = true;  // A variable whose contents are read when its scope closes.
  bool exclusive =
      true;  // No other invocation ever touches it. If it is not writable either, every element is readable.
};

// What the code at the cursor may do.
struct Scope {
  bool uniform = true;     // The whole workgroup comes here together.
  bool convergent = true;  // It is fixed which lanes of a subgroup come here together.
  bool quiet = false;      // No effect but on locals, so that a compiler may flatten or delete the construct.
  bool repeats = false;    // It may run more than once in an invocation.
  bool may_break = false, may_continue = false, may_leave = false, may_return = false;
  uint32_t depth = 0;
  uint32_t weight = 1;            // An estimate of the most times that the code runs in one invocation.
  Value iteration = Value::none;  // In an outermost loop that counts from 0, the count.
  Value counter = Value::none;    // Of the innermost loop that counts integers, as a word.
  std::optional<Object> focus;    // Memory that the statements here are likely to use.
};

struct Constant {
  Type type;
  uint64_t bits = 0;
};

// An array of images, or one, with the binding that its elements share.
struct Texture {
  ir::Variable variable = ir::Variable::none, sampler = ir::Variable::none;  // The second is the first if combined.
  Binding binding;
  bool has_samples = false;
};

// A buffer that is bound shorter than it is, for robust accesses to overrun.
struct ShortBuffer {
  ir::Variable variable = ir::Variable::none;
  uint32_t bound_bytes = 0;
};

// What has become of a value in the pool.
enum class Use : uint8_t {
  seen,    // A fault in it is likely to show.
  none,    // It still needs a use.
  unseen,  // It is about to be an operand, and that operation may hide a fault in it.
};

struct InputLoad {
  ir::FunctionId function = ir::FunctionId::none;
  Value load = Value::none;
  uint32_t member = 0;  // Of the invocation's own inputs.
};

struct Frame {
  Frame(ir::Module& module, ir::FunctionId function) : id(function), builder(module, module.functions[function]) {}

  ir::FunctionId id;
  ir::Builder builder;
  Scope scope;
  bool has_returned = false;  // Some lanes may be gone.
  Arena<Value, Facts> facts;
  Arena<Value, Use> uses;
  std::vector<Value> pool;
  std::vector<Local> locals;
  std::vector<Object> objects;
  Local checksum;
  Value local_index = Value::none, global_index = Value::none;
  Arena<ir::Variable, Value> structures;
  Arena<Value, Field> inputs;  // What a load of an input reads.
  Facets favoured = 0;         // While two features are made to meet, those two.
  Value handed = Value::none;  // The next operand that is asked for is made from this value.
};

struct Context {
  Context(const Random& choices, const GeneratorPolicy& policy, const Aim& aim);

  bool has(Feature feature) const { return profile.has(feature); }
  bool favours(Facet facet) const { return (frame->favoured & bit_of(facet)) != 0; }
  ir::Builder& b() const { return frame->builder; }
  ir::Function& fn() const { return frame->builder.fn; }
  Scope& scope() const { return frame->scope; }
  Type type(Value id) const { return fn().type(id); }
  Record& record(RecordKind kind) { return records[static_cast<size_t>(kind)]; }
  ir::Cursor function_start() const;
  bool is_uniform_flow() const { return scope().uniform && !frame->has_returned; }
  uint32_t size() const;  // Grows with the program; its unit is about one instruction.

  Facts facts(Value id) const;
  Value know(Value id, const Facts& facts);
  Facts stored_facts(Type of) const;  // What holds for any value from memory, a local, an aggregate or a call.
  // Whether new code may use the value. One that is not in the pool may be safe only where it is used already, as the
  // unchosen side of a select is.
  bool is_usable(Value id) const;
  Value share(Value id);  // Adds a value that has a use to the pool.
  void offer(Value id);   // Adds one that still needs a use.

  Random random;
  Profile profile;
  Random bulk;  // A second source for the contents of buffers, which would soon use up a fuzzer's tape.
  Settings settings;
  ir::Module module;
  Frame* frame = nullptr;
  std::array<Record, static_cast<size_t>(RecordKind::count)> records;
  uint32_t bindings = 0;
  std::vector<Texture> textures;
  std::vector<ir::Variable> varyings, outputs;
  std::vector<ShortBuffer> short_buffers;
  std::vector<Object> globals;           // Objects that every function may use.
  std::vector<ir::FunctionId> reusable;  // Functions that may be called from anywhere.
  std::vector<Constant> constants;       // In the order in which they were drawn.
  std::vector<InputLoad> input_loads;
  uint32_t meetings = 0;
  std::vector<uint8_t> statement_menu;  // Rows of the table of statements, repeated by weight.
};

inline constexpr uint32_t max_functions = 5;

Op one_of(Context& c, std::initializer_list<Op> operations);  // One that the test does not avoid, if there is one.

Value local_index(Context& c);
Value global_index(Context& c);  // Of the invocation in the whole dispatch.

Local new_local(Context& c, Type type);  // Undefined, and not yet in scope.
Value read(Context& c, const Local& local);
void write(Context& c, const Local& local, Value value);

}  // namespace lockstep::gen
