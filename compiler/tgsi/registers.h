// The register files of a shader that is being read, as registers and variables of the IR.
#pragma once

#include <map>
#include <unordered_map>

#include "compiler/ir/builder.h"
#include "compiler/tgsi/syntax.h"
#include "compiler/tgsi/tgsi.h"

namespace lockstep::tgsi {

class Registers {
 public:
  Registers(ir::Builder& builder, const Interface& interface) : b_(builder), interface_(interface) {}

  void declare(const Statement& declaration);
  void add_immediate(const Statement& statement);

  // After the swizzle and the modifiers. A 64-bit type takes the next channel too, and no type leaves the value's own.
  ir::Value read(const Operand& source, unsigned channel, ir::Type scalar);
  ir::Value read_vector(const Operand& source, ir::Type type);
  void write(const Operand& destination, unsigned channel, ir::Value value);
  ir::Value as(ir::Type scalar, ir::Value value);
  uint32_t immediate(const Operand& source, unsigned channel) const;

  // Paths have met, so the values last written may no longer be the current ones.
  void forget_values() { ++epoch_; }

  ir::Value input_pointer(const Operand& input);
  // To a word of BUFFER, CONSTBUF or MEMORY. `address` holds a byte offset, or 64 bits for global memory.
  ir::Value word_pointer(const Operand& memory, const Operand& address, unsigned word);
  bool holds_arguments(const Operand& memory) const;
  ir::Value buffer_address(uint32_t index);
  ir::Value buffer_size(const Operand& buffer);

  struct Texture {
    ir::Value image = ir::Value::none, sampler = ir::Value::none;
    ir::ImageType type;
  };
  Texture texture(const Operand& unit, uint8_t dimensions);  // SAMP or IMAGE.

  bool has_integer_centres = false;  // Of pixels.

 private:
  struct Declared {
    ir::Variable variable = ir::Variable::none;
    ir::Variable sampler = ir::Variable::none;  // Of a view.
    ir::Op system_value = ir::Op::none;
    ir::Space space = ir::Space::none;  // Of MEMORY.
    int32_t first = 0, last = 0;        // Of a range of temporaries.
    uint8_t first_channel = 0;          // Of an output.
  };
  struct Channel {
    ir::Reg reg = ir::Reg::none;
    ir::Value value = ir::Value::none;
    uint32_t epoch = 0;
  };
  using Key = std::pair<std::string_view, int32_t>;

  Declared declare_one(const Statement& declaration, int32_t index);
  Declared declare_varying(const Statement& declaration, int32_t index);
  Declared declare_image(const Statement& declaration, int32_t index);
  ir::Variable add_variable(Key key, ir::VariableData data);
  const Declared& declared(std::string_view file, int32_t index) const;
  const Declared& memory_of(const Operand& memory) const;
  const Declared& range_of(const Operand& temporary) const;
  Channel& channel_of(const Operand& temporary, unsigned channel);
  ir::Value index_of(const Index& index, int32_t base = 0);
  ir::Value pointer_to(const Operand& operand, unsigned channel);  // None for what is not in a variable.
  ir::Value fetch(const Operand& source, unsigned channel);
  ir::Value system_value(const Operand& source, ir::Op op, unsigned channel);

  ir::Builder& b_;
  const Interface& interface_;
  std::map<Key, Declared> declared_;
  std::vector<std::array<uint32_t, 4>> immediates_;
  std::unordered_map<uint32_t, Channel> channels_;
  uint32_t epoch_ = 1;
};

uint8_t dimensions_of(const Statement& statement);  // From its target.

}  // namespace lockstep::tgsi
