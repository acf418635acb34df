#include "compiler/tgsi/writer.h"

#include <fmt/format.h>

#include "compiler/ir/query.h"
#include "compiler/tgsi/opcodes.h"

namespace lockstep::tgsi {

using namespace ir;

namespace {

unsigned width_of(Type type) { return type.bits == 64 ? 2 : 1; }
unsigned words_of(Type type) { return type.components * width_of(type); }

bool fits(char letter, Type type, Op op) {
  // These do not care what the bits mean, and take 64 of them as two channels.
  const bool is_bitwise = op == Op::select || op == Op::broadcast_first || (op >= Op::iand && op <= Op::inot);
  return type_of(letter) == type.scalar() || (letter == 'u' && (is_bitwise || type.is_bool()));
}

const AluOpcode* opcode_for(const Function& fn, Value id) {
  const Op op = fn.op(id);
  for (const AluOpcode& row : alu_opcodes()) {
    if (row.op == op && fits(row.signature[0], fn.type(id), op) &&
        fits(row.signature[2], fn.type(fn.operand(id, 0)), op))
      return &row;
  }
  return nullptr;
}

std::string modified(const std::string& text, uint32_t tag) {
  return (tag & Src::negate ? "-" : "") + (tag & Src::abs ? '|' + text + '|' : text);
}

}  // namespace

Writer::Writer(const Module& module, const Module& source)
    : module_(module),
      source_(source),
      fn_(module.main()),
      interface_{.shared_bytes = module.shared_bytes, .private_bytes = module.scratch_bytes},
      first_temporary_(fn_.instrs.size()),
      registers_(fn_.regs.size()) {}

Place Writer::place(Value id, unsigned component) {
  const Type type = fn_.type(id);
  const unsigned width = width_of(type), word = component * width;
  if (is_blockless(fn_.op(id))) return out_.immediate(type.is_bool() && fn_[id].imm ? ~0U : fn_[id].imm, width);
  if (first_temporary_[id] == 0) first_temporary_[id] = 1 + out_.temporaries((words_of(type) + 3) / 4);
  return {fmt::format("TEMP[{}]", first_temporary_[id] - 1 + word / 4), word % 4, width};
}

Place Writer::operand(Value id, unsigned i, unsigned component) {
  return place(fn_.operand(id, i), fn_.src(id, i).component(component));
}

// A modifier takes its meaning from the opcode, which is right only for one on floats.
std::string Writer::source(Value id, unsigned i, unsigned component) {
  const uint32_t tag = fn_.src(id, i).tag;
  const Place from = operand(id, i, component);
  std::string text = from.source();
  if (tag == 0 || (from.width == 1 && fn_.op(id) != Op::select)) return modified(text, tag);
  const Place to = out_.temporary(from.width);
  if (from.width == 1) move(to, modified(text, tag));
  if (from.width == 2 && (tag & Src::abs)) out_.add("DABS", {to.destination(), std::exchange(text, to.source())});
  if (from.width == 2 && (tag & Src::negate)) out_.add("DNEG", {to.destination(), text});
  return to.source();
}

std::string Writer::whole(Value id) {
  if (words_of(fn_.type(id)) > 4) cannot_express("an operand of more than 128 bits");
  return fn_.type(id).components == 1 || is_blockless(fn_.op(id)) ? place(id).source() : place(id).reg;
}

std::string Writer::result(Value id) {
  whole(id);
  return place(id).reg + mask_text(static_cast<unsigned>(low_mask(words_of(fn_.type(id)))));
}

void Writer::write_alu(Value id) {
  const Instr& instr = fn_[id];
  const Op op = instr.op;
  const Type from = fn_.type(fn_.operand(id, 0));
  const AluOpcode* row = op == Op::mov ? nullptr : opcode_for(fn_, id);
  const bool is_signed_move = (op == Op::fneg || op == Op::fabs) && !row;
  const bool is_move = op == Op::mov || op == Op::bitcast || op == Op::fsat || op == Op::vec || is_signed_move ||
                       ((op == Op::i2i || op == Op::u2u || op == Op::f2f) && from.bits == instr.type.bits);
  if (!row && !is_move) cannot_express(fmt::format("{} on {} bits", name_of(op), from.bits));
  std::string name(row ? row->name : "MOV");
  if (instr.has(Flag::saturate) || op == Op::fsat) name += "_SAT";
  if (instr.has(Flag::exact)) name += "_PRECISE";
  for (unsigned c = 0; c < instr.type.components; ++c) {
    std::array<std::string, 4> sources;
    const unsigned count = row ? instr.num_srcs : 1;
    for (unsigned i = 0; i < count; ++i) sources[i] = op == Op::vec ? source(id, c) : source(id, i, c);
    if (is_signed_move) {
      const uint32_t tag = op == Op::fabs ? Src::abs : fn_.src(id, 0).tag ^ Src::negate;
      sources[0] = modified(operand(id, 0, c).source(), tag);
    }
    // A conversion reads its one source from the start, and so must write at the start.
    const Place to = place(id, c),
                first = to.channel == 0 || from.bits == instr.type.bits ? to : out_.temporary(to.width);
    out_.add(name, {first.destination()});
    for (unsigned i = 0; i < count; ++i) out_.append(sources[i]);
    if (first.reg != to.reg) move(to, first.source());
  }
}

void Writer::write_register(Value id) {
  const Instr& instr = fn_[id];
  const RegData& data = fn_.regs[instr.reg()];
  const unsigned width = width_of(data.type), rows = (words_of(data.type) + 3) / 4;
  auto& [first, array] = registers_[instr.reg()];
  if (first == 0) {
    if (data.length != 0 && rows > 1) cannot_express("an array of registers of more than 128 bits each");
    std::tie(first, array) = data.length == 0 ? std::pair(out_.temporaries(rows), 0U) : out_.array(data.length);
    ++first;
  }
  if (data.length != 0) out_.add("UARL", {out_.declare("ADDR", 0) + ".x", source(id, instr.num_srcs - 1U)});
  for (unsigned c = 0, stored = 0; c < data.type.components; ++c) {
    const Place held{data.length == 0 ? fmt::format("TEMP[{}]", first - 1 + c * width / 4)
                                      : fmt::format("TEMP[ADDR[0].x+{}]({})", first - 1, array),
                     c * width % 4, width};
    if (instr.op == Op::load_reg) move(place(id, c), held.source());
    if (instr.op == Op::store_reg && (instr.write_mask >> c & 1)) move(held, source(id, 0, stored++));
  }
}

void Writer::write_system_value(Value id) {
  if (fn_.op(id) != Op::local_index) {
    const std::string value = out_.system_value(fn_.op(id));
    if (value.empty()) cannot_express(name_of(fn_.op(id)));
    out_.add("MOV", {result(id), value});
    return;
  }
  const std::string thread = out_.system_value(Op::local_id);
  const auto [x, y, z] = module_.workgroup_size;
  if (y * z == 1) return move(place(id), thread + ".xxxx");
  out_.add("UMAD", {result(id), thread + ".zzzz", out_.immediate(y).source(), thread + ".yyyy"});
  out_.add("UMAD", {result(id), whole(id), out_.immediate(x).source(), thread + ".xxxx"});
}

void Writer::write_instruction(Value id) {
  const Instr& instr = fn_[id];
  const Op op = instr.op;
  const auto plain = [&](std::string_view name) { out_.add(name); };
  switch (op) {
    case Op::branch:
    case Op::unreachable: return;
    case Op::jump_break: return plain("BRK");
    case Op::jump_continue: return plain("CONT");
    case Op::jump_return: return plain("RET");
    case Op::discard: return plain("KILL");
    case Op::demote: return plain("DEMOTE");
    case Op::is_helper: out_.add("READ_HELPER", {result(id)}); return;
    case Op::load_reg:
    case Op::store_reg: return write_register(id);
    case Op::barrier:
    case Op::memory_barrier: {
      const uint32_t bits = (instr.mode & MemoryKinds::buffers ? membar_buffers : 0) |
                            (instr.mode & MemoryKinds::shared ? membar_shared : 0);
      if (bits != 0) out_.add("MEMBAR", {out_.immediate(bits).source()});
      if (op == Op::barrier) plain("BARRIER");
      return;
    }
    case Op::ballot:
      out_.add("BALLOT", {place(id).reg + ".xy", source(id, 0)});
      return move({place(id).reg, 2, 2}, out_.immediate(0).source());
    case Op::pack64:
    case Op::unpack64_lo:
    case Op::unpack64_hi:
      for (unsigned c = 0; c < instr.type.components; ++c) {
        for (unsigned i = 0; i < instr.num_srcs; ++i) {
          const Place to = place(id, c), from = operand(id, i, c);
          move({to.reg, to.channel + i}, Place{from.reg, from.channel + (op == Op::unpack64_hi)}.source());
        }
      }
      return;
    default: break;
  }
  if (op >= Op::load_at && op <= Op::resource_size) return write_memory(id);
  if (op >= Op::load_input && op <= Op::store_output) return write_varying(id);
  if (is_image_access(op)) return op >= Op::image_load ? write_image(id) : write_texture(id);
  if (op == Op::constants_address) cannot_express("a table of constants");
  if (instr.num_srcs == 0 && !has_effect(op)) return write_system_value(id);
  if (instr.num_srcs == 0 || (!is_alu(op) && op != Op::vec && op != Op::bitcast && !opcode_for(fn_, id)))
    cannot_express(name_of(op));
  write_alu(id);
}

void Writer::write_node(Node node) {
  const NodeData& data = fn_[node];
  const ArmData& second = fn_[data.last];
  const bool has_second = second.first != second.last || fn_[second.first].first != Value::none;
  if (data.kind != NodeKind::if_ && (data.kind != NodeKind::loop || has_second))
    cannot_express("unstructured control flow");
  const auto nested = [&](Arm arm) {
    ++out_.depth;
    write_arm(arm);
    --out_.depth;
  };
  if (data.kind == NodeKind::loop) {
    out_.add("BGNLOOP :0");
    nested(data.first);
    out_.add("ENDLOOP :0");
    return;
  }
  uint32_t branch = out_.add("UIF", {source(branch_of(fn_, node), 0)});
  nested(data.first);
  if (has_second) {
    out_.aim_here(branch);
    branch = out_.add("ELSE");
    nested(data.last);
  }
  out_.aim_here(branch);
  out_.add("ENDIF");
}

void Writer::write_arm(Arm arm) {
  for (Block block = fn_[arm].first;; block = fn_[fn_[block].after].after) {
    for (Value id : instrs(fn_, block)) write_instruction(id);
    if (fn_[block].after == Node::none) return;
    write_node(fn_[block].after);
  }
}

Written Writer::write() {
  write_arm(fn_.body);
  out_.add("END");
  return {out_.text(module_), interface_};
}

Result<Written> write(const Module& lowered, const Module& source) {
  return guarded([&] {
    Module module = lowered;
    legalize(module);
    return Writer(module, source).write();
  });
}

}  // namespace lockstep::tgsi
