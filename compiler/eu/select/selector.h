// What the parts of instruction selection share. Each component of a value has its own virtual register, with an
// element for each lane, or is an immediate, or a scalar that all lanes share. A boolean is a dword of all ones or
// zero.
#pragma once

#include <optional>
#include <span>

#include "compiler/analysis/divergence.h"
#include "compiler/eu/program/emitter.h"
#include "compiler/ir/ir.h"

namespace lockstep::eu {

// An array that is indexed at run time stays in registers up to this length; a longer one goes to private memory.
inline constexpr uint32_t max_searched_array = 8;

Type type_of(ir::Type type);  // Of one component. Integers and booleans are unsigned.

class Selector {
 public:
  Selector(const ir::Module& in_module, MachineProgram& in_program, const Plants& in_plants);

  // What source `i` of an instruction supplies for a component, to the bit.
  Operand read(ir::Value id, unsigned i, unsigned component = 0);
  // The same for float arithmetic, with fneg and fabs as source modifiers; those may change a NaN.
  Operand read_number(ir::Value id, unsigned i);
  Operand result(ir::Value id, unsigned component = 0);
  // Makes the result an alias of `operand` where that is safe, and otherwise a copy of it.
  void define(ir::Value id, unsigned component, const Operand& operand);

  // Whether one scalar, written without the mask, can hold the result for all lanes. The thread skips code in which no
  // lane is active, so such a write happens exactly when some lane computes the value.
  bool can_be_scalar(ir::Value id) const { return first_slot_[id] == 0 && !divergence_.divergent(id); }
  bool has_scalar_sources(ir::Value id);
  const analysis::Divergence& divergence() const { return divergence_; }

  Operand payload(PayloadKind kind, Type type, ir::Resource resource = {});  // Its first element.
  Operand lane_numbers();                                                    // As words, in inactive lanes too.

  // Sets cr0's rounding for the instructions that follow: as given, or else as the controls for `bits` say.
  void round_for(unsigned bits, ir::Rounding rounding = ir::Rounding::unspecified);
  void round_as_fixed_function();  // To nearest, keeping denormals.
  void restore_rounding() { set_float_control(program.float_control); }
  bool flushes(const Operand& number) const {
    return module.controls(bits_of(number)).denormals == ir::Denormals::flush;
  }

  [[noreturn]] void refuse(ir::Value id) const;

  // Where an IR register lives.
  struct Home {
    uint32_t first_element = 0;              // Into `elements`, with `components` entries for each array element.
    std::optional<uint32_t> private_offset;  // Or in the lane's private memory.
    bool is_scalar = false;                  // One element for all lanes, written without the mask.
  };

  struct Fragment {
    Operand live;              // A scalar with a bit for each lane that is no helper.
    Label end = Label::none;   // Where halted lanes wait.
    bool kills = false;        // Whether `live` may differ from the coverage.
    bool may_halt = false;     // No subgroup operation counts helpers.
    bool has_demoted = false;  // Since the last halt.
  };

  const ir::Module& module;
  const Plants& plants;
  const ir::Function& fn;
  MachineProgram& program;
  Emitter out;
  Arena<ir::Reg, Home> homes;
  std::vector<Operand> elements;
  Operand private_base;          // The address of each lane's private memory.
  std::vector<Operand> outputs;  // By slot.
  Fragment fragment;

 private:
  Operand& slot(ir::Value id, unsigned component);
  Operand operand_of(ir::Value id, unsigned component);
  // Whether lanes may read the result after `operand` has changed: a lane that leaves a loop early needs its own copy
  // of a scalar that the loop goes on computing.
  bool outlives(ir::Value id, const Operand& operand) const;
  void set_float_control(uint32_t value);

  analysis::Divergence divergence_;
  Arena<ir::Value, uint32_t> first_slot_;
  std::vector<Operand> slots_;
  uint32_t payload_bytes_ = register_bytes;
  uint32_t float_control_ = 0;
};

// A dword of the thread's header, r0.
constexpr Operand header_dword(int32_t index) { return source(File::grf, payload_register, Type::ud, 4 * index); }

// One for each subject. Each takes an instruction of its own kinds.
void select_instruction(Selector& s, ir::Value id);
void select_control_flow(Selector& s);  // The whole function.
void select_integer(Selector& s, ir::Value id);
void select_float(Selector& s, ir::Value id);
void select_memory(Selector& s, ir::Value id);
void select_barrier(Selector& s, ir::Value id);
void select_register_access(Selector& s, ir::Value id);
void select_subgroup(Selector& s, ir::Value id);
void select_fragment(Selector& s, ir::Value id);
void select_vertex(Selector& s, ir::Value id);
void select_image(Selector& s, ir::Value id);

// The frame of a fragment program.
void begin_fragment(Selector& s);
void halt_dead_quads(Selector& s);  // Outside all control flow.
void write_render_targets(Selector& s);

void hold_output(Selector& s, ir::Value id);  // Keeps what a `store_output` stores until the thread ends.
void write_vertices(Selector& s);             // Ends a vertex program.

Operand active_lanes(Selector& s);                          // A scalar with a bit for each.
Operand in_first_lane(Selector& s, const Operand& dwords);  // As a scalar.
AtomicOp atomic_op(const ir::Instr& instr);

// Whether it can be computed for one channel, given scalar sources.
bool has_scalar_form(const ir::Instr& instr);

// Gives IR registers their homes. Returns the bytes of private memory that a lane needs, theirs included.
uint32_t place_registers(Selector& s);

void copy_with_sign(const Emitter& out, const Operand& dst, const Operand& from, uint32_t modifiers);  // Of ir::Src.
Operand flushed(Selector& s, const Emitter& out, const Operand& number);  // As the float controls say.

// At most 16 bytes for each lane, or one narrower scalar.
void load_private(Selector& s, const Operand& offset, std::span<const Operand> results);
void store_private(Selector& s, const Operand& offset, std::span<const Operand> values);

}  // namespace lockstep::eu
