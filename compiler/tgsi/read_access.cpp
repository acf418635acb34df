// Reads the instructions on memory, textures, images and interpolated inputs.
#include <fmt/format.h>

#include "compiler/ir/graphics.h"
#include "compiler/tgsi/instructions.h"
#include "compiler/tgsi/opcodes.h"

namespace lockstep::tgsi {

using namespace ir;

namespace {

class AccessReader {
 public:
  AccessReader(const Statement& statement, Registers& registers, Builder& builder, Results& results)
      : s_(statement), registers_(registers), b_(builder), results_(results) {}

  bool read() {
    const std::string_view name = s_.name;
    for (const NamedOp& row : atomics()) {
      if (row.name == name) {
        atomic(row.op);
        return true;
      }
    }
    for (std::string_view known : {"TEX", "TEX_LZ", "TXP", "TXB", "TXL", "TXD", "TG4"}) {
      if (known == name) {
        sample();
        return true;
      }
    }
    if (name == "LOAD") {
      load();
      return true;
    }
    if (name == "STORE") {
      store();
      return true;
    }
    if (name == "TXF" || name == "TXF_LZ") {
      fetch();
      return true;
    }
    if (name == "TXQ" || name == "RESQ") {
      query();
      return true;
    }
    if (name == "INTERP_CENTROID" || name == "INTERP_SAMPLE" || name == "INTERP_OFFSET") {
      interpolate();
      return true;
    }
    return false;
  }

 private:
  Value vector(size_t i, Type type) { return registers_.read_vector(s_.operand(i), type); }
  Value scalar(size_t i, unsigned channel, Type type) { return registers_.read(s_.operand(i), channel, type); }
  bool is_image(size_t i) const { return s_.operand(i).file == "IMAGE"; }
  Flags atomicity() const { return s_.has("VOLATILE") ? Flag::atomic : 0; }
  Registers::Texture texture(size_t i) { return registers_.texture(s_.operand(i), dimensions_of(s_)); }
  Value position(size_t i) { return vector(i, u32.vector(std::max<unsigned>(dimensions_of(s_), 1))); }
  static Type texel(ImageType type) { return (type.texels == ImageType::Texels::floats ? f32 : u32).vector(4); }

  void spread(Value value) {
    const unsigned components = b_.fn.type(value).components;
    for (unsigned c = 0; c < 4; ++c) results_[c] = b_.component(value, std::min(c, components - 1));
  }

  uint64_t offsets(size_t i) const {
    TexelOffsets all{};
    for (unsigned axis = 0; i < s_.operands.size() && axis < dimensions_of(s_); ++axis) {
      all[axis] = static_cast<int32_t>(registers_.immediate(s_.operands[i], axis));
      if (all[axis] < -8 || all[axis] > 7) unsupported("a texel offset beyond -8 to 7");
    }
    return pack_offsets(all);
  }

  void load() {
    if (is_image(1)) {
      const Registers::Texture image = texture(1);
      return spread(b_.emit(Op::image_load, texel(image.type), {image.image, position(2)}));
    }
    if (registers_.holds_arguments(s_.operand(1))) {
      const uint32_t offset = registers_.immediate(s_.operand(2), 0);
      if (offset % 8 != 0 || s_.operands[0].mask != 3) unsupported("a kernel input that is not a buffer's address");
      results_[0] = registers_.buffer_address(offset / 8);
      return;
    }
    for (unsigned c = 0; c < 4; ++c) {
      if (!writes(s_, c)) continue;
      results_[c] = b_.flagged(b_.load(registers_.word_pointer(s_.operand(1), s_.operand(2), c)), atomicity());
    }
  }

  void store() {
    if (is_image(0)) {
      const Registers::Texture image = texture(0);
      const Value at = position(1);
      b_.emit(Op::image_store, no_type, {image.image, at, vector(2, texel(image.type))});
      return;
    }
    for (unsigned c = 0; c < 4; ++c) {
      if (!writes(s_, c)) continue;
      const Value pointer = registers_.word_pointer(s_.operand(0), s_.operand(1), c);
      b_.flagged(b_.store(pointer, scalar(2, c, u32)), atomicity());
    }
  }

  void atomic(Op combine) {
    const bool compares = combine == Op::none;
    std::vector<Src> srcs;
    if (is_image(1)) {
      srcs = {texture(1).image, position(2)};
    } else {
      srcs = {registers_.word_pointer(s_.operand(1), s_.operand(2), 0)};
    }
    srcs.emplace_back(scalar(3, 0, u32));
    if (compares) srcs.emplace_back(scalar(4, 0, u32));
    const Op op = is_image(1) ? Op::image_atomic : compares ? Op::atomic_cmpxchg : Op::atomic;
    results_.fill(b_.emit({.op = op, .type = u32, .combine = combine}, srcs));
  }

  void sample() {
    const std::string_view name = s_.name;
    const size_t unit = name == "TXD" ? 4 : name == "TG4" ? 3 : 2;
    const Registers::Texture view = texture(unit);
    if (view.type.dimensions == 0) reject("a BUFFER can only be fetched from");
    const Type axes = f32.vector(view.type.dimensions);
    const auto projected = [&](Value value) {
      return name == "TXP" ? b_.alu(Op::fdiv, value, scalar(1, 3, f32)) : value;
    };
    std::vector<Src> srcs{view.image, view.sampler, projected(vector(1, axes))};
    Instr instr{.op = Op::sample, .type = texel(view.type), .imm = offsets(unit + 1)};
    if (name == "TXB" || name == "TXL") {
      instr.op = name == "TXB" ? Op::sample_bias : Op::sample_lod;
      srcs.emplace_back(scalar(1, 3, f32));
    } else if (name == "TXD") {
      instr.op = Op::sample_grad;
      for (const size_t i : {2, 3}) srcs.emplace_back(vector(i, axes));
    } else if (name == "TG4") {
      instr.op = Op::gather;
      instr.mode = registers_.immediate(s_.operand(2), 0) & 3;
    } else if (name == "TEX_LZ" || b_.module.stage == ShaderStage::compute) {
      instr.op = Op::sample_lod;
      srcs.emplace_back(b_.number(f32, 0));
    }
    if (s_.words[0].starts_with("SHADOW")) {
      srcs.emplace_back(projected(scalar(1, 2, f32)));
      instr.type = f32.vector(instr.op == Op::gather ? 4 : 1);
    }
    spread(b_.emit(instr, srcs));
  }

  void fetch() {
    const Registers::Texture view = texture(2);
    std::vector<Src> srcs{view.image, position(1)};
    if (view.type.dimensions != 0) srcs.emplace_back(s_.name == "TXF" ? scalar(1, 3, u32) : b_.word(0));
    spread(b_.emit({.op = Op::fetch, .type = texel(view.type), .imm = offsets(3)}, srcs));
  }

  void query() {
    const bool is_view = s_.name == "TXQ";
    if (!is_view && !is_image(1)) return results_.fill(registers_.buffer_size(s_.operand(1)));
    const Registers::Texture view = texture(is_view ? 2 : 1);
    std::vector<Src> srcs{view.image};
    const bool has_levels = is_view && view.type.dimensions != 0;
    if (has_levels) srcs.emplace_back(scalar(1, 0, u32));
    spread(b_.emit({.op = Op::image_size, .type = u32.vector(std::max<unsigned>(view.type.dimensions, 1))}, srcs));
    if (has_levels) results_[3] = b_.emit(Op::image_levels, u32, {view.image});
  }

  void interpolate() {
    const Value pointer = registers_.input_pointer(s_.operand(1));
    const Type type = b_.module.types.pointee(b_.fn.type(pointer));
    const Value value = !type.is_float()               ? b_.load(pointer)
                        : s_.name == "INTERP_CENTROID" ? b_.emit(Op::interpolate_at_centroid, type, {pointer})
                        : s_.name == "INTERP_SAMPLE"
                            ? b_.emit(Op::interpolate_at_sample, type, {pointer, scalar(2, 0, u32)})
                            : b_.emit(Op::interpolate_at_offset, type, {pointer, vector(2, f32.vector(2))});
    for (unsigned c = 0; c < 4; ++c) {
      const unsigned chosen = s_.operands[1].swizzle[c];
      results_[c] = chosen < type.components ? b_.component(value, chosen) : b_.fn.undef(f32);
    }
  }

  const Statement& s_;
  Registers& registers_;
  Builder& b_;
  Results& results_;
};

}  // namespace

bool read_access(const Statement& statement, Registers& registers, Builder& builder, Results& results) {
  return AccessReader(statement, registers, builder, results).read();
}

}  // namespace lockstep::tgsi
