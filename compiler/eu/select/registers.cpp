// IR registers. Each element is a variable of its own, so that it can be spilled alone; a run-time index is compared
// with each position in turn. Long arrays with such an index live in private memory. A register on which all lanes
// agree, such as a loop's counter, is one scalar if scalar instructions compute all that is stored in it.
#include <algorithm>

#include "compiler/eu/select/selector.h"
#include "compiler/ir/query.h"

namespace lockstep::eu {
namespace {

ir::Value index_source(const ir::Function& fn, ir::Value id) {
  const unsigned position = fn.op(id) == ir::Op::store_reg ? 1 : 0;
  return fn[id].num_srcs > position ? fn.operand(id, position) : ir::Value::none;
}

uint32_t element_bytes(const ir::RegData& reg) { return reg.type.component_bytes() * reg.type.components; }

constexpr unsigned max_scalar_depth = 4;

// Whether selection will make the value a scalar, assuming that `reg` is one.
bool is_scalar_with(const Selector& s, ir::Reg reg, ir::Value id, unsigned depth) {
  const ir::Instr& instr = s.fn[id];
  if (ir::is_blockless(instr.op)) return true;
  // In a region a use that stands ahead of the definition gives the value an element for each lane.
  if (s.divergence().divergent(id) || ir::enclosing(s.fn, instr.block, ir::NodeKind::region) != ir::Node::none)
    return false;
  if (instr.op == ir::Op::load_reg) return instr.reg() == reg;
  const auto is_scalar = [&](const ir::Src& src) { return is_scalar_with(s, reg, src.value, depth + 1); };
  return depth < max_scalar_depth && has_scalar_form(instr) &&
         std::all_of(s.fn.srcs(id).begin(), s.fn.srcs(id).end(), is_scalar);
}

// One component that an instruction moves between a value and a register.
struct Transfer {
  unsigned component;
  Operand value;
};

class RegisterAccess {
 public:
  RegisterAccess(Selector& s, ir::Value id)
      : s_(s),
        reg_(s.fn.regs[s.fn[id].reg()]),
        home_(s.homes[s.fn[id].reg()]),
        stores_(s.fn.op(id) == ir::Op::store_reg) {
    if (!reg_.type.is_numeric()) s.refuse(id);
    for (unsigned c = 0; c < reg_.type.components; ++c) {
      if (stores_ && (s.fn[id].write_mask >> c & 1) == 0) continue;
      transfers_[count_] = {c, stores_ ? s.read(id, 0, count_) : s.result(id, c)};
      ++count_;
    }
    if (reg_.length != 0) index_ = s.read(id, stores_ ? 1 : 0);
  }

  void emit() {
    if (home_.private_offset) return access_memory();
    const uint32_t last = std::max(reg_.length, 1U) - 1;
    if (is_immediate(index_)) return access_element(std::min(static_cast<uint32_t>(index_.bits), last), false);
    for (uint32_t element = 0; element <= last; ++element) {
      const bool conditional = stores_ || element != 0;
      if (conditional) s_.out.test(Condition::eq, index_, word(element));
      access_element(element, conditional);
    }
  }

 private:
  std::span<const Transfer> transfers() const { return {transfers_.data(), count_}; }

  void access_element(uint32_t element, bool conditional) {
    for (const Transfer& transfer : transfers()) {
      Operand& variable = s_.elements[home_.first_element + element * reg_.type.components + transfer.component];
      if (variable.file == File::null)
        variable = (home_.is_scalar ? s_.out.unmasked(1) : s_.out).variable(type_of(reg_.type));
      Inst& move = stores_ ? s_.out.copy(variable, transfer.value) : s_.out.copy(transfer.value, variable);
      if (conditional) predicated(move);
    }
  }

  void access_memory() {
    const uint32_t stride =
        s_.plants.planted(Bug::register_index_unscaled) ? reg_.type.component_bytes() : element_bytes(reg_);
    const Operand start = s_.out.compute(Opcode::mul, index_, word(stride));
    for (const Transfer& transfer : transfers()) {
      const uint32_t offset = *home_.private_offset + transfer.component * reg_.type.component_bytes();
      (stores_ ? store_private : load_private)(s_, s_.out.compute(Opcode::add, start, word(offset)),
                                               {&transfer.value, 1});
    }
  }

  Selector& s_;
  const ir::RegData& reg_;
  const Selector::Home& home_;
  bool stores_;
  Operand index_ = word(0);
  std::array<Transfer, ir::max_components> transfers_;
  unsigned count_ = 0;
};

}  // namespace

uint32_t place_registers(Selector& s) {
  uint64_t private_bytes = s.module.scratch_bytes;
  for (ir::Reg reg : s.fn.regs.ids())
    s.homes[reg].is_scalar = s.fn.regs[reg].length == 0 && !s.divergence().divergent(reg);
  for (ir::Value id : ir::instrs(s.fn)) {
    if (s.fn.op(id) != ir::Op::load_reg && s.fn.op(id) != ir::Op::store_reg) continue;
    const ir::RegData& reg = s.fn.regs[s.fn[id].reg()];
    Selector::Home& home = s.homes[s.fn[id].reg()];
    if (home.is_scalar && s.fn.op(id) == ir::Op::store_reg)
      home.is_scalar = is_scalar_with(s, s.fn[id].reg(), s.fn.operand(id, 0), 0);
    if (reg.length <= max_searched_array || home.private_offset || ir::is_blockless(s.fn.op(index_source(s.fn, id)))) {
      continue;
    }
    home.private_offset = align_up(static_cast<uint32_t>(private_bytes), 4);
    private_bytes = *home.private_offset + uint64_t{reg.length} * element_bytes(reg);
    if (private_bytes >> 31 != 0) unsupported("a register array of 2 GiB or more");
  }
  for (ir::Reg reg : s.fn.regs.ids()) {
    if (s.homes[reg].private_offset) continue;
    s.homes[reg].first_element = static_cast<uint32_t>(s.elements.size());
    s.elements.resize(s.elements.size() + size_t{std::max(s.fn.regs[reg].length, 1U)} * s.fn.regs[reg].type.components);
  }
  return static_cast<uint32_t>(private_bytes);
}

void select_register_access(Selector& s, ir::Value id) { RegisterAccess(s, id).emit(); }

}  // namespace lockstep::eu
