// Lays out memory, and turns the control-flow tree into jumps.
#include <algorithm>

#include "compiler/ir/macros.h"
#include "compiler/ir/query.h"
#include "interpreter/ir/decoder.h"

namespace lockstep::interpreter {

using namespace ir;

Decoder::Decoder(const Module& module, const Launch& launch, const Memory& memory, bool observed)
    : module_(module),
      types_(module.types),
      launch_(launch),
      memory_(memory),
      observed_(observed),
      functions_(module.functions.size()),
      variable_addresses_(module.variables.size()) {
  code_.module = &module;
  code_.constants = module.constants;
  code_.robustness = launch.robustness;
  code_.shared_region = memory.shared_region();
}

std::vector<Area> Decoder::areas_of_variables() {
  lay_out_variables();
  return std::move(code_.areas);
}

Code Decoder::finish() {
  const uint32_t estimate = module_.main().instrs.size() * 2;
  code_.steps.reserve(estimate);
  code_.origins.reserve(estimate);
  code_.slots.reserve(estimate);
  parts_.reserve(estimate);
  lay_out_variables();
  for (const FunctionId id : module_.functions.ids()) prepare(id);
  for (const FunctionId id : module_.functions.ids()) decode_function(id);
  code_.entry_begin = functions_[module_.entry].begin;
  code_.entry_end = functions_[module_.entry].end;
  if (module_.stage != ShaderStage::compute) wrap_entry();
  for (Step& step : code_.steps) {
    if (step.action != Action::call) continue;
    const FunctionData& callee = functions_[static_cast<FunctionId>(step.offset)];
    step.target = callee.begin;
    step.limit = callee.end;
  }
  return std::move(code_);
}

uint32_t Decoder::add_area(Space space, uint32_t size, bool overlaid) {
  uint32_t& used = space == Space::shared ? code_.shared_bytes : code_.frame_bytes;
  if (size > (1U << 24) || used > (1U << 24)) {
    throw StopRun(Status::unsupported, "more than 16 MiB of private or shared variables");
  }
  const uint32_t offset = overlaid ? overlaid_offset_ : align_up(used, 8);
  used = std::max(used, offset + size);
  code_.areas.push_back({space != Space::shared, {memory_.shared_region(), offset, size}});
  return static_cast<uint32_t>(code_.areas.size() - 1);
}

uint32_t Decoder::add_bound_area(const Resource& resource, const Resource& reported_as) {
  const std::optional<Window> window = memory_.bound(launch_, resource);
  code_.areas.push_back({false, window.value_or(Window{}), window ? nullptr : &reported_as, launch_.find(resource)});
  return static_cast<uint32_t>(code_.areas.size() - 1);
}

void Decoder::lay_out_variables() {
  scratch_area_ = add_area(Space::private_, module_.scratch_bytes);
  shared_area_ = add_area(Space::shared, module_.shared_bytes);
  code_.first_resource_area = shared_area_ + 1;
  for (const Resource& resource : module_.resources) add_bound_area(resource, resource);

  std::vector<Variable> overlaid;
  for (const Variable id : module_.variables.ids()) {
    const VariableData& variable = module_.variables[id];
    uint64_t& address = variable_addresses_[id];
    if (variable.type.is_none()) continue;
    if (variable.space == Space::shared && variable.aliased) {
      overlaid.push_back(id);
    } else if (variable.space <= Space::shared || variable.space == Space::input || variable.space == Space::output) {
      address = AreaPointer::to(add_area(variable.space, types_.size(variable.type)));
      if (variable.space == Space::shared) code_.areas.back().shared = id;
    } else if (variable.space == Space::global) {
      const uint32_t offset = align_up(static_cast<uint32_t>(code_.constants.size()), 128);
      code_.constants.resize(offset);
      code_.constants.insert(code_.constants.end(), variable.contents.begin(), variable.contents.end());
      code_.constants.resize(offset + types_.size(variable.type));
      code_.holds_addresses = true;
      address = memory_.current_address(memory_.constants()) + offset;
    } else if (module_.language == Language::opencl && variable.space != Space::opaque) {
      // Its pointers can be stored and compared as numbers.
      const std::optional<Window> window = memory_.bound(launch_, variable.resource);
      code_.holds_addresses = true;
      address = window ? memory_.current_address(*window) : 0;
    } else {
      address = AreaPointer::to(static_cast<uint32_t>(code_.areas.size()));
      Resource resource = variable.space == Space::push ? push_constants : variable.resource;
      for (uint32_t i = 0; i < std::max(1U, variable.descriptors); ++i, ++resource.element) {
        add_bound_area(resource, variable.space == Space::push ? push_constants : variable.resource);
      }
    }
  }
  overlaid_offset_ = align_up(code_.shared_bytes, 8);
  for (const Variable id : overlaid) {
    variable_addresses_[id] = AreaPointer::to(add_area(Space::shared, types_.size(module_.variables[id].type), true));
    code_.areas.back().shared = id;
  }
}

void Decoder::enter(FunctionId id) {
  origin_ = {id};
  fn_ = &module_.functions[id];
  data_ = &functions_[id];
}

void Decoder::prepare(FunctionId id) {
  enter(id);
  data().first_part = Arena<Value, uint32_t>(fn().instrs.size());
  data().regs = Arena<Reg, uint32_t>(fn().regs.size());
  data().result = new_parts(fn().result);
  for (const Value param : fn().params) parts_of(param);
}

void Decoder::decode_function(FunctionId id) {
  enter(id);
  block_steps_ = Arena<Block, uint32_t>(fn().blocks.size());
  fixups_.clear();
  data().begin = next_step();
  if (observed_) {
    is_used_ = Arena<Value, uint8_t>(fn().instrs.size());
    for (const Value value : instrs(fn())) {
      for (const Src& src : fn().srcs(value)) is_used_[src.value] = true;
    }
  }
  if (observed_ || id != module_.entry) {
    for (const Variable variable : module_.variables.ids()) {
      const VariableData& declared = module_.variables[variable];
      if (declared.space != Space::function || declared.owner != id || declared.type.is_none()) continue;
      emit({.action = Action::forget, .offset = AreaPointer::area_of(variable_addresses_[variable])});
    }
  }
  decode_arm(fn().body);
  block_steps_[Block::none] = data().end = next_step();
  for (const Fixup& fixup : fixups_) code_.steps[fixup.step].target = block_steps_[fixup.target];
}

void Decoder::decode_arm(Arm arm) {
  for (const Block block : top_blocks(fn(), arm)) {
    block_steps_[block] = next_step();
    for (const Value id : instrs(fn(), block)) {
      origin_.value = id;
      if (!is_terminator(fn().op(id))) decode_instruction(id);
    }
    if (fn().op(fn()[block].last) != Op::branch) leave_block(block);
    if (fn()[block].after != Node::none) decode_node(fn()[block].after);
  }
}

void Decoder::leave_block(Block block) {
  const Value last = fn()[block].last;
  if (fn().op(last) == Op::unreachable) emit({.action = Action::unreachable});
  if (fn().op(last) == Op::jump_return && fn()[last].num_srcs != 0) {
    copy_parts(data().result, parts_of(fn().operand(last, 0)), fn().result);
  }
  const Block target = sole_successor(fn(), block);
  take_edge(block, target);
  if (target == next_block(fn(), block)) return;
  if (!ends_in_jump(fn(), block)) origin_.value = Value::none;
  jump_to(target);
}

void Decoder::decode_node(Node node) {
  const Origin outer = origin_;
  const NodeKind kind = fn()[node].kind;
  if (kind == NodeKind::if_) {
    origin_.guard = emit({.action = Action::jump_unless, .src = {slot(condition(fn(), node))}});
  } else if (kind == NodeKind::switch_) {
    decode_switch(node);
  } else {
    origin_.scope = node;
  }
  for (const Arm arm : arms(fn(), node)) {
    if (kind == NodeKind::if_) {
      if (arm == fn()[node].last) code_.steps[origin_.guard].target = next_step();
      take_edge(fn()[node].before, fn()[arm].first);
    }
    decode_arm(arm);
  }
  origin_ = outer;
}

void Decoder::decode_switch(Node node) {
  const Block head = fn()[node].before;
  const Value branch = branch_of(fn(), node);
  const Slot selector = slot(condition(fn(), node));
  uint32_t test = origin_.guard;
  for (const Src& label : fn().srcs(branch).subspan(1)) {
    test = emit({.action = Action::jump_unless, .src = {alu(Op::ieq, 1, selector, slot(label.value))}});
    take_edge(head, fn()[label.target()].first);
    jump_to(fn()[label.target()].first);
    code_.steps[test].target = next_step();
  }
  const Arm fallback = fn()[branch].arm();
  const Block otherwise = fallback == Arm::none ? fn()[node].after : fn()[fallback].first;
  take_edge(head, otherwise);
  jump_to(otherwise);
  origin_.guard = test;
}

// The phis of `to` take their values all at once.
void Decoder::take_edge(Block from, Block to) {
  if (fn().op(fn()[to].first) != Op::phi) return;
  struct Move {
    Value phi;
    Slot to, from;
  };
  std::vector<Move> moves;
  for (const Value phi : phis(fn(), to)) {
    const Value source = phi_source(fn(), phi, from);
    if (source == Value::none) continue;  // Only from a block that cannot be reached.
    for (uint32_t i = 0; i < types_.scalar_count(fn().type(phi)); ++i) {
      if (slot(phi, i) != slot(source, i)) moves.push_back({phi, slot(phi, i), slot(source, i)});
    }
  }
  const Value current = origin_.value;
  for (auto move = moves.begin(); move != moves.end(); ++move) {
    origin_.value = move->phi;
    if (std::none_of(moves.begin(), move, [&](const Move& earlier) { return earlier.to == move->from; })) continue;
    const Slot saved = new_slot(bits(move->from));
    copy(saved, move->from);
    move->from = saved;
  }
  for (const Move& move : moves) {
    origin_.value = move.phi;
    copy(move.to, move.from);
  }
  origin_.value = current;
}

void Decoder::jump_to(Block target) { fixups_.push_back({emit({.action = Action::jump}), target}); }

void Decoder::decode_call(Value id) {
  const FunctionId callee = fn()[id].callee();
  const Function& called = module_.functions[callee];
  for (unsigned i = 0; i < called.params.size(); ++i) {
    const Value param = called.params[i];
    copy_parts(functions_[callee].first_part[param], parts_of(fn().operand(id, i)), called.type(param));
  }
  emit({.action = Action::call, .offset = index_of(callee)});
  copy_parts(parts_of(id), functions_[callee].result, called.result);
}

Code decode(const Module& module, const Launch& launch, const Memory& memory, bool observed) {
  return Decoder(module, launch, memory, observed).finish();
}

bool rebind(Code& code, const Launch& launch, const Memory& memory) {
  if (code.holds_addresses || code.robustness != launch.robustness || code.shared_region != memory.shared_region())
    return false;
  std::ranges::copy(Decoder(*code.module, launch, memory, false).areas_of_variables(), code.areas.begin());
  return true;
}

const Module& without_macros(const Module& module, Module& storage) {
  const auto holds_macro = [](const Function& fn) {
    return std::any_of(fn.instrs.items().begin(), fn.instrs.items().end(),
                       [](const Instr& i) { return is_macro(i.op); });
  };
  if (std::none_of(module.functions.items().begin(), module.functions.items().end(), holds_macro)) return module;
  storage = module;
  for (const FunctionId id : storage.functions.ids()) expand_macros(storage, storage.functions[id]);
  return storage;
}

}  // namespace lockstep::interpreter
