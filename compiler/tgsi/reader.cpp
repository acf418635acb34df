// Reads a shader line by line: its header, its properties and its control flow.
#include <fmt/format.h>

#include "compiler/ir/query.h"
#include "compiler/ir/validate.h"
#include "compiler/tgsi/instructions.h"
#include "compiler/tgsi/opcodes.h"

namespace lockstep::tgsi {

using namespace ir;

namespace {

constexpr size_t max_depth = 1000;

// Most channels are only read in the block that wrote them, and most channels of a result not at all.
void remove_unused(Function& fn) {
  Arena<Reg, uint8_t> is_loaded(fn.regs.size());
  for (Value id : instrs(fn)) {
    if (fn.op(id) == Op::load_reg) is_loaded[fn[id].reg()] = true;
  }
  Arena<Value, uint8_t> is_used(fn.instrs.size());
  for (Block block : blocks_reverse(fn)) {
    for (Value id : instrs_reverse_safe(fn, block)) {
      if (fn.op(id) == Op::store_reg ? !is_loaded[fn[id].reg()] : !is_used[id] && !has_effect(fn.op(id))) {
        remove(fn, id);
        continue;
      }
      for (const Src& src : fn.srcs(id)) is_used[src.value] = true;
    }
  }
  compact(fn);
}

class Reader {
 public:
  Reader(Module& module, const Interface& interface) : b_(module, module.main()), registers_(b_, interface) {}

  void read_line(std::string_view line, uint32_t number) {
    parse_statement(line, s_);
    if (s_.name.empty()) return;
    if (has_ended_) reject("there is text after END");
    if (!std::exchange(has_header_, true)) return header();
    if (s_.name == "PROPERTY") return property();
    if (s_.name == "DCL" || s_.name == "IMM") {
      if (b_.line != 0) reject("declarations come before the instructions");
      return s_.name == "DCL" ? registers_.declare(s_) : registers_.add_immediate(s_);
    }
    land_jump();
    b_.line = number;
    b_.flags = s_.is_precise ? Flag::strict : Flag::preserve;
    if (!nesting() && !effect()) compute();
  }

  bool has_ended() const { return has_ended_; }

 private:
  void header() {
    if (s_.name == "FRAG" || s_.name == "COMP") {
      b_.module.stage = s_.name == "FRAG" ? ShaderStage::fragment : ShaderStage::compute;
      return;
    }
    for (std::string_view stage : {"VERT", "GEOM", "TESS_CTRL", "TESS_EVAL"}) {
      if (s_.name == stage) unsupported(fmt::format("{} shaders", stage));
    }
    reject("a shader starts with FRAG or COMP");
  }

  void property() {
    if (s_.words.size() != 2) reject("a property has a name and a value");
    const std::string_view name = s_.words[0], value = s_.words[1];
    if (name.starts_with("CS_FIXED_BLOCK_")) {
      const uint32_t size = parse_number(value);
      if (size == 0 || size > max_invocations) reject(fmt::format("{} must be from 1 to {}", name, max_invocations));
      b_.module.workgroup_size[name.ends_with("WIDTH") ? 0 : name.ends_with("HEIGHT") ? 1 : 2] = size;
    } else if (name == "FS_EARLY_DEPTH_STENCIL") {
      b_.module.early_fragment_tests = parse_number(value) != 0;
    } else if (name == "FS_COORD_PIXEL_CENTER") {
      registers_.has_integer_centres = value == "INTEGER";
    } else if (name != "FS_COORD_ORIGIN" && name != "FS_COLOR0_WRITES_ALL_CBUFS" && name != "FS_DEPTH_LAYOUT" &&
               name != "SEPARABLE_PROGRAM") {
      unsupported(fmt::format("the property {}", name));
    }
  }

  // In the IR a jump ends its arm, so one that more code follows goes into an arm of its own.
  void land_jump() {
    const Op jump = std::exchange(jump_, Op::none);
    if (jump == Op::none) return;
    if (s_.name == "ELSE" || s_.name.starts_with("END")) {
      b_.jump(jump);
    } else {
      b_.jump_if(b_.boolean(true), jump);
    }
  }

  Node innermost(NodeKind kind) const {
    if (open_.empty() || b_.fn[open_.back()].kind != kind) reject(fmt::format("{} has nothing to match", s_.name));
    return open_.back();
  }

  bool nesting() {
    const std::string_view name = s_.name;
    if (open_.size() > max_depth) reject(fmt::format("control flow nests more than {} deep", max_depth));
    if (name == "UIF" || name == "IF") {
      const Value tested = registers_.read(s_.operand(0), 0, name == "IF" ? f32 : b1);
      open_.push_back(b_.begin_if(name == "IF" ? b_.alu(Op::fneu, tested, b_.number(f32, 0)) : tested));
      return true;
    }
    if (name == "BGNLOOP") {
      open_.push_back(b_.begin_loop());
    } else if (name == "ELSE") {
      const Node node = innermost(NodeKind::if_);
      if (b_.fn[b_.cursor.block].arm != b_.fn[node].first) reject("a second ELSE");
      b_.begin_else(node);
    } else if (name == "ENDIF" || name == "ENDLOOP") {
      b_.end(innermost(name == "ENDIF" ? NodeKind::if_ : NodeKind::loop));
      open_.pop_back();
    } else if (name == "END") {
      if (!open_.empty()) reject("END inside a branch or a loop");
      has_ended_ = true;
    } else {
      return false;
    }
    registers_.forget_values();
    return true;
  }

  bool effect() {
    const std::string_view name = s_.name;
    if (name == "BRK" || name == "CONT" || name == "RET") {
      if (name != "RET" && enclosing(b_.fn, b_.cursor.block, NodeKind::loop) == Node::none)
        reject(fmt::format("{} outside a loop", name));
      jump_ = name == "BRK" ? Op::jump_break : name == "CONT" ? Op::jump_continue : Op::jump_return;
    } else if (name == "KILL" || name == "DEMOTE") {
      b_.emit(name == "KILL" ? Op::discard : Op::demote, no_type);
    } else if (name == "KILL_IF") {
      const Value below = b_.alu(Op::flt, registers_.read_vector(s_.operand(0), f32.vector(4)), b_.number(f32, 0));
      const Node node = b_.begin_if(b_.reduction(Op::any, below));
      b_.emit(Op::discard, no_type);
      b_.end(node);
    } else if (name == "MEMBAR") {
      const uint32_t bits = registers_.immediate(s_.operand(0), 0);
      const int kinds =
          (bits & membar_buffers ? MemoryKinds::buffers : 0) | (bits & membar_shared ? MemoryKinds::shared : 0);
      b_.emit({.op = Op::memory_barrier, .mode = static_cast<uint8_t>(kinds)});
    } else if (name == "BARRIER") {
      b_.barrier(0);
    } else {
      return name == "NOP";
    }
    return true;
  }

  void compute() {
    Results results{};
    if (!read_arithmetic(s_, registers_, b_, results) && !read_access(s_, registers_, b_, results))
      unsupported(fmt::format("the opcode {}", s_.name));
    for (unsigned c = 0; c < 4; ++c) {
      Value value = results[c];
      if (value == Value::none || !writes(s_, c)) continue;
      if (s_.saturates) value = b_.alu(Op::fsat, registers_.as(b_.fn.type(value).bits == 64 ? f64 : f32, value));
      registers_.write(s_.operands[0], c, value);
    }
  }

  Builder b_;
  Registers registers_;
  Statement s_;
  std::vector<Node> open_;
  Op jump_ = Op::none;
  bool has_header_ = false, has_ended_ = false;
};

}  // namespace

Result<Module> read(std::string_view text, std::string_view path, const Interface& interface) {
  Module module;
  module.entry = module.functions.add({});
  module.main().name = "main";
  Reader reader(module, interface);
  uint32_t line = 0;
  const Result<Done> done = guarded([&] {
    for (size_t at = 0, end = 0; at < text.size(); at = end + 1) {
      end = std::min(text.find('\n', at), text.size());
      reader.read_line(text.substr(at, end - at), ++line);
    }
    if (!reader.has_ended()) reject("the shader lacks its END");
    remove_unused(module.main());
    if (const std::optional<Violation> violation = validate(module)) {
      line = std::max(violation->line, 1U);
      reject(violation->message);
    }
    return Done{};
  });
  if (done) return module;
  const ErrorKind kind = done.error().kind;
  return Error{kind, fmt::format("{}:{}: {}{}", path, std::max(line, 1U),
                                 kind == ErrorKind::unsupported ? "not supported: " : "", done.error().message)};
}

}  // namespace lockstep::tgsi
