#include "fuzz/reduce/reshape.h"

#include <algorithm>

#include "compiler/ir/query.h"
#include "fuzz/reduce/sites.h"
#include "fuzz/reduce/type_map.h"
#include "oracle/test/interface.h"

namespace lockstep::reduce {

using namespace ir;

namespace {

// Where an old position is now; none if it is gone.
std::optional<uint32_t> position_in(const std::vector<uint32_t>& kept, uint64_t old) {
  if (kept.empty()) return static_cast<uint32_t>(old);
  const auto found = std::find(kept.begin(), kept.end(), old);
  return found == kept.end() ? std::nullopt : std::optional(static_cast<uint32_t>(found - kept.begin()));
}

bool has_fixed_type(Op op) { return is_system_value(op) || op == Op::ballot; }

// Works out the new operands while every value still has its old type, and then changes the types.
class FunctionReshaper {
 public:
  FunctionReshaper(const Site& site, TypeMap& map) : site_(site), fn_(site.fn), map_(map) {}

  void run() {
    for (Value id : instrs(fn_)) adapt(id);
    for (Value id : instrs(fn_)) {
      if (!has_fixed_type(fn_.op(id))) fn_[id].type = map_(fn_.type(id));
      for (unsigned i = 0; i < fn_[id].num_srcs; ++i) {
        const Value operand = retyped_if_constant(fn_.operand(id, i));
        fn_.srcs(id)[i].value = operand;
      }
    }
    for (Value param : fn_.params) fn_[param].type = map_(fn_.type(param));
    for (Reg reg : fn_.regs.ids()) fn_.regs[reg].type = map_(fn_.regs[reg].type);
    fn_.result = map_(fn_.result);
    bypassed_.apply(fn_);
    for (Value id : instrs_safe(fn_)) {
      if (bypassed_.resolve(id) != id) remove(fn_, id);
    }
    for (Value id : lost_) remove(fn_, id);  // `repair` puts zeros in their place.
  }

 private:
  Value retyped_if_constant(Value id) {
    const Instr instr = fn_[id];
    if (instr.op == Op::constant) return fn_.constant(map_(instr.type), map_.convert(instr.imm, instr.type));
    return instr.op == Op::undef ? fn_.undef(map_(instr.type)) : id;
  }

  void bypass(Value id, unsigned source) { bypassed_.add(id, retyped_if_constant(fn_.operand(id, source))); }

  void adapt(Value id) {
    const Op op = fn_.op(id);
    if (takes_swizzles(op)) return adapt_arithmetic(id);
    const Type first = fn_[id].num_srcs == 0 ? no_type : fn_.type(fn_.operand(id, 0));
    switch (op) {
      case Op::deref_struct:
      case Op::deref_array:
      case Op::deref_wildcard: return adapt_selection(id, site_.module.types.pointee(first));
      case Op::extract:
      case Op::extract_dynamic: return adapt_selection(id, first);
      case Op::insert: return adapt_insertion(id);
      case Op::construct:
        if (map_.unwraps(fn_.type(id))) return bypass(id, map_.kept(fn_.type(id))[0]);
        return keep_sources(id);
      case Op::bitcast:
        if (map_(first) == map_(fn_.type(id))) bypass(id, 0);
        return;
      default: return;
    }
  }

  void keep_sources(Value id) {
    std::vector<Src> srcs;
    for (const uint32_t position : map_.kept(fn_.type(id))) srcs.push_back(fn_.src(id, position));
    if (!srcs.empty()) set_srcs(fn_, id, srcs);
  }

  // An element that is gone reads as the first. A member cannot, since its type may differ.
  void adapt_selection(Value id, Type whole) {
    const std::vector<uint32_t> kept = map_.kept(whole);
    if (kept.empty()) return;
    const bool is_member = site_.module.types.has_shape(whole, Shape::structure);
    if (is_member && !position_in(kept, fn_[id].imm)) return lost_.push_back(id);
    if (map_.unwraps(whole)) return bypass(id, 0);
    if (fn_[id].num_srcs == 1) {
      fn_[id].imm = position_in(kept, fn_[id].imm).value_or(0);
    } else if (const Instr index = fn_[fn_.operand(id, 1)]; index.op == Op::constant) {
      const Value renumbered = fn_.constant(index.type, position_in(kept, index.imm).value_or(0));
      fn_.srcs(id)[1].value = renumbered;
    }
  }

  void adapt_insertion(Value id) {
    const std::optional<uint32_t> position = position_in(map_.kept(fn_.type(id)), fn_[id].imm);
    if (!position || map_.unwraps(fn_.type(id))) return bypass(id, position ? 1 : 0);
    fn_[id].imm = *position;
  }

  void adapt_arithmetic(Value id) {
    const Op op = fn_.op(id);
    const bool reduces = !is_alu(op) && op != Op::vec;
    const Type read = reduces ? fn_.type(id).vector(fn_[id].mode) : fn_.type(id);
    const std::vector<uint32_t> channels = op == Op::vec ? std::vector<uint32_t>() : map_.kept(read);
    if (op == Op::vec) keep_sources(id);
    for (Src& src : fn_.srcs(id)) {
      const Src old = src;
      const auto kept = has_fixed_type(fn_.op(src.value)) ? std::vector<uint32_t>() : map_.kept(fn_.type(src.value));
      for (unsigned i = 0; i < max_components; ++i) {
        src.set_component(i, position_in(kept, old.component(i < channels.size() ? channels[i] : i)).value_or(0));
      }
    }
    if (reduces && !channels.empty()) fn_[id].mode = static_cast<uint8_t>(channels.size());
    if (has_become_a_move(id)) {
      fn_[id].op = Op::mov;
      fn_[id].mode = 0;
      fn_[id].num_srcs = 1;
    }
  }

  bool has_become_a_move(Value id) {
    const Op op = fn_.op(id);
    if (op == Op::vec) return fn_[id].num_srcs == 1;
    if (op == Op::all || op == Op::any) return fn_[id].mode == 1;
    const bool resizes = op == Op::i2i || op == Op::u2u || op == Op::f2f || (op >= Op::pack64 && op <= Op::unpack64_hi);
    return resizes && map_(fn_.type(id).scalar()) == map_(fn_.type(fn_.operand(id, 0)).scalar());
  }

  const Site& site_;
  Function& fn_;
  TypeMap& map_;
  Replacements bypassed_;
  std::vector<Value> lost_;
};

bool shaders_fit(const Test& test) {
  return std::ranges::none_of(test.commands, [&](const Command& command) {
    const auto* dispatch = std::get_if<Dispatch>(&command);
    return dispatch && dispatch->launch.draw &&
           unmatched_input(test.programs[dispatch->launch.draw->vertex_program].module,
                           test.programs[dispatch->program].module);
  });
}

}  // namespace

void reshape(Test& test, uint32_t program, const Reshape& plan) {
  const bool fitted = shaders_fit(test);
  Module& module = test.programs[program].module;
  TypeMap map(module, plan);
  for_sites(test, program, [&](const Site& site) { FunctionReshaper(site, map).run(); });

  std::vector<uint8_t> converted(test.buffers.size());  // Of several views of a buffer, the first decides.
  for (Variable id : module.variables.ids()) {
    VariableData& variable = module.variables[id];
    const Type old = std::exchange(variable.type, map(variable.type, variable.space));
    if (old == variable.type) continue;
    if (!variable.contents.empty()) {
      Buffer table{.bytes = std::move(variable.contents)};
      map.convert(table, 0, old, variable.type);
      variable.contents = std::move(table.bytes);
    }
    for (Launch* launch : launches_of(test, program)) {
      for (Binding& binding : launch->bindings) {
        if (!is_bound_at(variable, binding.resource)) continue;
        binding.size = Binding::to_end;
        if (std::exchange(converted[binding.buffer], true)) continue;
        map.convert(test.buffers[binding.buffer], binding.offset, old, variable.type);
      }
    }
  }
  if (fitted && !shaders_fit(test)) reject("the shaders of a draw no longer fit together");
}

}  // namespace lockstep::reduce
