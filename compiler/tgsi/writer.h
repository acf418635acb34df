// Writes lowered IR as TGSI. Every value gets temporaries of its own, and a boolean is 0 or ~0.
#pragma once

#include "compiler/tgsi/listing.h"
#include "compiler/tgsi/tgsi.h"

namespace lockstep::tgsi {

// Rewrites the ALU operations that TGSI lacks, and refuses the types and modes that it lacks.
void legalize(ir::Module& module);
[[noreturn]] void cannot_express(std::string_view what);

class Writer {
 public:
  Writer(const ir::Module& module, const ir::Module& source);
  Written write();

 private:
  // writer.cpp
  Place place(ir::Value id, unsigned component = 0);
  Place operand(ir::Value id, unsigned i, unsigned component = 0);  // Without its modifiers.
  std::string source(ir::Value id, unsigned i, unsigned component = 0);
  std::string whole(ir::Value id);  // Up to four words, as a source or a destination.
  std::string result(ir::Value id);
  void move(const Place& to, const std::string& from) { out_.add("MOV", {to.destination(), from}); }
  void write_arm(ir::Arm arm);
  void write_node(ir::Node node);
  void write_instruction(ir::Value id);
  void write_alu(ir::Value id);
  void write_register(ir::Value id);
  void write_system_value(ir::Value id);

  // write_access.cpp
  std::string buffer(uint32_t resource);
  std::string constants(uint32_t resource, uint32_t rows);
  std::string memory(const ir::Instr& instr);
  void write_memory(ir::Value id);
  void write_varying(ir::Value id);
  const ir::VariableData& opaque_variable(uint32_t resource) const;
  std::string declare_unit(uint32_t unit, uint32_t resource);
  std::string unit_for(ir::Value id, ir::ImageType& type);
  void write_image(ir::Value id);
  void write_texture(ir::Value id);

  struct Varying {
    uint32_t index = 0;
    unsigned mask = 0;
    ir::Interpolation how = ir::Interpolation::flat;
  };

  const ir::Module &module_, &source_;
  const ir::Function& fn_;
  Listing out_;
  Interface interface_;
  Arena<ir::Value, uint32_t> first_temporary_;               // Plus 1.
  Arena<ir::Reg, std::pair<uint32_t, uint32_t>> registers_;  // The same, and the number of an array.
  std::map<uint32_t, Varying> inputs_, outputs_;             // By location.
  std::map<uint32_t, uint32_t> constant_rows_;
};

}  // namespace lockstep::tgsi
