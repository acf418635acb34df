#include "compiler/ir/text/function_printer.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/query.h"
#include "compiler/ir/text/numbers.h"
#include "compiler/ir/text/words.h"

namespace lockstep::ir::text {
namespace {

void append_line(std::string& out, unsigned depth, std::string_view line) {
  out.append(size_t{2} * depth, ' ');
  out += line;
  out += '\n';
}

void append_word(std::string& out, std::string_view word) {
  if (word.empty()) return;
  out += ' ';
  out += word;
}

template <size_t N>
void append_bits(std::string& out, const Words<N>& words, unsigned bits) {
  for (size_t i = 0; i < N; ++i) {
    if ((bits >> i & 1) != 0) append_word(out, words[i]);
  }
}

std::string join(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) text += (text.empty() ? "" : ", ") + item;
  return text;
}

std::string swizzle_text(Src src, unsigned count, unsigned width) {
  bool letters = width <= swizzle_letters.size();
  for (unsigned i = 0; i < count; ++i) letters = letters && src.component(i) < swizzle_letters.size();
  std::string text = letters ? "." : ".s";
  for (unsigned i = 0; i < count; ++i) text += (letters ? swizzle_letters : swizzle_digits)[src.component(i)];
  return text;
}

// Whether some other part of the statement stands for `imm`.
bool names_immediate(const Instr& instr) {
  const Op op = instr.op;
  return ends_with_index(op) || is_bound(instr.space) || op == Op::call || op == Op::deref_var || op == Op::load_reg ||
         op == Op::store_reg || op == Op::branch || op == Op::jump_goto;
}

}  // namespace

FunctionPrinter::FunctionPrinter(const Module& module, const Function& fn, Names& names)
    : fn_(fn),
      names_(names),
      typing_{names.types(), module, fn},
      numbers_(fn.instrs.size()),
      used_early_(fn.instrs.size()),
      positions_(fn.blocks.size()),
      labels_(fn.blocks.size()),
      reg_numbers_(fn.regs.size()) {
  number_values();
  number_labels();
}

void FunctionPrinter::number_values() {
  const auto number_reg = [this](Reg reg) {
    if (!fn_.regs.contains(reg) || reg_numbers_[reg] != 0 || fn_.regs[reg].type.is_none()) return;
    regs_.push_back(reg);
    reg_numbers_[reg] = static_cast<uint32_t>(regs_.size());
  };
  uint32_t count = 0;
  for (const Value param : fn_.params) numbers_[param] = ++count;
  for (const Value id : instrs(fn_)) {
    const Instr& instr = fn_[id];
    for (const Src src : fn_.srcs(id)) {
      if (instr.op != Op::phi && numbers_.contains(src.value) && numbers_[src.value] == 0) used_early_[src.value] = 1;
    }
    if (!instr.type.is_none()) numbers_[id] = ++count;
    if (instr.op == Op::load_reg || instr.op == Op::store_reg) number_reg(instr.reg());
  }
  for (const Reg reg : fn_.regs.ids()) number_reg(reg);
}

void FunctionPrinter::number_labels() {
  uint32_t count = 0;
  for (const Block block : blocks(fn_)) {
    positions_[block] = ++count;
    const ArmData& arm = fn_[fn_[block].arm];
    if (arm.first == block && fn_[arm.node].kind == NodeKind::region) labels_[block] = 1;
    for (const Value phi : phis(fn_, block)) {
      if (follows_source_order(phi)) continue;
      for (const Src src : fn_.srcs(phi)) {
        if (labels_.contains(src.pred())) labels_[src.pred()] = 1;
      }
    }
  }
  count = 0;
  for (const Block block : blocks(fn_)) {
    if (labels_[block] != 0) labels_[block] = ++count;
  }
}

// Labels are left out in the two places where a reader knows the predecessors: after an if, and atop a loop.
bool FunctionPrinter::follows_source_order(Value phi) const {
  const BlockData& block = fn_[fn_[phi].block];
  const NodeData &above = fn_[block.before], &around = fn_[fn_[block.arm].node];
  const bool after_if = above.kind == NodeKind::if_;
  const bool atop_loop = around.kind == NodeKind::loop && around.first == block.arm && block.before == Node::none;
  if (fn_[phi].num_srcs != 2 || (!after_if && !atop_loop)) return false;
  const Block first = after_if ? fn_[above.first].last : around.before;
  const Block second = fn_[after_if ? above.last : around.last].last;
  return !ends_in_jump(fn_, first) && !ends_in_jump(fn_, second) && phi_source(fn_, phi, first) != Value::none &&
         phi_source(fn_, phi, second) != Value::none;
}

std::string FunctionPrinter::signature() {
  std::vector<std::string> params;
  params.reserve(fn_.params.size());
  for (const Value id : fn_.params) params.push_back(fmt::format("%{}: {}", numbers_[id], names_.of(fn_.type(id))));
  return '(' + join(params) + (fn_.result.is_none() ? ")" : ") -> " + names_.of(fn_.result));
}

void FunctionPrinter::append_body(std::string& out) {
  for (const Reg reg : regs_) {
    const RegData& data = fn_.regs[reg];
    const std::string type = names_.of(data.type);
    out += fmt::format("  register ${} {}\n", reg_numbers_[reg],
                       data.length != 0 ? fmt::format("[{} x {}]", data.length, type) : type);
  }
  append_arm(out, fn_.body, 1);
}

void FunctionPrinter::append_arm(std::string& out, Arm arm, unsigned depth) {
  for (const Block block : top_blocks(fn_, arm)) {
    const bool heads_region_arm = block == fn_[arm].first && fn_[fn_[arm].node].kind == NodeKind::region;
    if (labels_[block] != 0 && !heads_region_arm) append_line(out, depth, label(block) + ':');
    for (const Value id : instrs(fn_, block)) {
      if (fn_.op(id) != Op::branch) append_line(out, depth, statement(id));
    }
    if (fn_[block].after != Node::none) append_node(out, fn_[block].after, depth);
  }
}

void FunctionPrinter::append_node(std::string& out, Node node, unsigned depth) {
  const NodeData& data = fn_[node];
  const bool branches = data.kind == NodeKind::if_ || data.kind == NodeKind::switch_;
  std::string head = branches ? statement(branch_of(fn_, node)) : data.kind == NodeKind::loop ? "loop" : "region";
  append_word(head, word_for(hint_words, data.hint));
  append_line(out, depth, head + " {");
  for (const Arm arm : arms(fn_, node)) {
    const Block first = fn_[arm].first;
    if (data.kind == NodeKind::switch_) {
      append_line(out, depth, case_line(node, arm));
    } else if (data.kind == NodeKind::region) {
      append_line(out, depth, "arm " + label(first) + ':');
    } else if (arm != data.first) {
      if (first == fn_[arm].last && fn_[first].first == Value::none && labels_[first] == 0) continue;
      append_line(out, depth, data.kind == NodeKind::loop ? "} continue {" : "} else {");
    }
    append_arm(out, arm, depth + 1);
  }
  append_line(out, depth, "}");
}

std::string FunctionPrinter::case_line(Node node, Arm arm) {
  const Value branch = branch_of(fn_, node);
  std::vector<std::string> labels;
  for (unsigned i = 1; i < fn_[branch].num_srcs; ++i) {
    const Src src = fn_.src(branch, i);
    if (src.target() == arm) labels.push_back(value(src.value, type_of(fn_.operand(branch, 0))));
  }
  if (fn_[branch].arm() == arm) {
    if (labels.empty()) return "default:";
    labels.emplace_back("default");
  }
  return labels.empty() ? "case:" : "case " + join(labels) + ':';
}

bool FunctionPrinter::is_constant_or_undef(Value id) const {
  return fn_.instrs.contains(id) && (fn_.op(id) == Op::constant || fn_.op(id) == Op::undef);
}

std::string FunctionPrinter::label(Block block) const {
  return labels_.contains(block) && positions_[block] != 0 ? fmt::format("^{}", labels_[block]) : "^?";
}

std::string FunctionPrinter::value(Value id, Type expected) {
  if (!is_constant_or_undef(id)) {
    return numbers_.contains(id) && numbers_[id] != 0 ? '%' + std::to_string(numbers_[id]) : "%?";
  }
  const Instr& instr = fn_[id];
  const bool number = instr.op == Op::constant && instr.type.is_numeric();
  const std::string text = number ? format_scalar(instr.imm, instr.type) : instr.op == Op::undef ? "undef" : "null";
  if (expected.is_none() && number) expected = type_by_spelling(text);
  return expected == instr.type ? text : text + ':' + names_.of(instr.type);
}

std::string FunctionPrinter::source(Value id, unsigned i, Type expected) {
  const Instr& instr = fn_[id];
  const Src src = fn_.src(id, i);
  std::string text = value(src.value, expected);
  if (!takes_swizzles(instr.op)) return text;

  const Type type = type_of(src.value);
  const unsigned count = std::min(components_read(fn_, id, i), max_components);
  bool whole = type.components == count, spread = type.components == 1;
  for (unsigned c = 0; c < count; ++c) {
    whole = whole && src.component(c) == c;
    spread = spread && src.component(c) == 0;
  }
  if (type.is_numeric() && !whole && !spread) text += swizzle_text(src, count, type.components);
  if ((src.tag & Src::abs) != 0) text = '|' + text + '|';
  if (src.tag == Src::negate && is_constant_or_undef(src.value)) text = '(' + text + ')';
  return (src.tag & Src::negate) != 0 ? '-' + text : text;
}

std::vector<std::string> FunctionPrinter::operands(Value id, bool typed) {
  Instr as_parsed = fn_[id];
  if (!typed) as_parsed.type = no_type;
  std::vector<Type> known;
  std::vector<unsigned> order;
  for (const Src src : fn_.srcs(id)) {
    order.push_back(static_cast<unsigned>(known.size()));
    known.push_back(is_constant_or_undef(src.value) ? no_type : type_of(src.value));
  }
  if (as_parsed.op == Op::branch && !order.empty()) order.erase(order.begin() + 1, order.end());
  const bool labelled = as_parsed.op == Op::phi && !follows_source_order(id);
  if (as_parsed.op == Op::phi) {
    const auto position = [&](unsigned i) {
      const Block pred = fn_.src(id, i).pred();
      return positions_.contains(pred) ? positions_[pred] : 0;
    };
    std::stable_sort(order.begin(), order.end(), [&](unsigned a, unsigned b) { return position(a) < position(b); });
  }
  std::vector<std::string> texts;
  for (const unsigned i : order) {
    const Type expected = is_constant_or_undef(fn_.operand(id, i)) ? typing_.operand(as_parsed, known, i) : no_type;
    texts.push_back((labelled ? label(fn_.src(id, i).pred()) + ": " : "") + source(id, i, expected));
  }
  return texts;
}

// The short types are always shown. Those of pointers and aggregates would bury the code.
bool FunctionPrinter::needs_type(Value id) const {
  const Instr& instr = fn_[id];
  if (instr.type.is_none()) return false;
  if (instr.type.is_numeric() || used_early_[id] != 0) return true;
  std::vector<Type> types;
  for (const Src src : fn_.srcs(id)) types.push_back(type_of(src.value));
  return typing_.result(instr, types) != instr.type;
}

std::string FunctionPrinter::attributes(Value id) const {
  const Instr& instr = fn_[id];
  std::string text;
  append_bits(text, flag_words, instr.flags);
  append_bits(text, fast_math_words, instr.promised_fast_math());
  if (instr.combine != Op::none) append_word(text, name_of(instr.combine));
  append_word(text, word_for(space_words, instr.space));
  if (is_bound(instr.space)) text += fmt::format("[{}]", instr.imm);

  const auto is_vector = [this](Src src) { return type_of(src.value).components > 1; };
  const auto srcs = fn_.srcs(id);
  if (takes_rounding(instr.op) && instr.mode < rounding_words.size()) {
    append_word(text, rounding_words[instr.mode]);
  } else if (takes_interpolation(instr.op) && instr.mode < interpolation_words.size()) {
    append_word(text, interpolation_words[instr.mode]);
  } else if (takes_memory_kinds(instr.op) && instr.mode <= MemoryKinds::all) {
    append_bits(text, memory_kind_words, instr.mode);
  } else if (reads_mode_components(instr.op) ? instr.mode != 1 && std::none_of(srcs.begin(), srcs.end(), is_vector)
                                             : instr.mode != 0) {
    text += fmt::format(" mode={}", instr.mode);
  }
  if (instr.write_mask != 0 && instr.op != Op::store_reg) text += fmt::format(" mask={}", instr.write_mask);
  const bool is_index = immediate_word(instr.op) == "resource" || immediate_word(instr.op) == "slot";
  if ((instr.imm != instr.promised_fast_math() || is_index) && !names_immediate(instr)) {
    text += fmt::format(" {}={}", immediate_word(instr.op), instr.imm);
  }
  return text;
}

std::string FunctionPrinter::register_place(const Instr& instr, const std::string* index) const {
  if (!fn_.regs.contains(instr.reg())) return "$?";
  std::string text = fmt::format("${}", reg_numbers_[instr.reg()]);
  if (index != nullptr) text += '[' + *index + ']';
  const unsigned width = fn_.regs[instr.reg()].type.components;
  if (instr.op == Op::load_reg || instr.write_mask == low_mask(width)) return text;
  Src written;
  unsigned count = 0;
  for (unsigned c = 0; c < max_components; ++c) {
    if ((instr.write_mask >> c & 1) != 0) written.set_component(count++, c);
  }
  return text + swizzle_text(written, count, width);
}

std::string FunctionPrinter::operand_list(Value id, std::vector<std::string> operands) const {
  const Instr& instr = fn_[id];
  if (instr.op == Op::call) return names_.of(instr.callee()) + '(' + join(operands) + ')';
  if (instr.op == Op::jump_goto) return fn_.arms.contains(instr.arm()) ? label(fn_[instr.arm()].first) : "^?";
  if (instr.op == Op::deref_var) operands.insert(operands.begin(), names_.of(instr.variable()));
  if (ends_with_index(instr.op)) operands.push_back(std::to_string(instr.imm));
  if (instr.op == Op::load_reg || instr.op == Op::store_reg) {
    const bool indexed = operands.size() > (instr.op == Op::store_reg ? 1U : 0U);
    std::string place = register_place(instr, indexed ? &operands.back() : nullptr);
    if (indexed) operands.pop_back();
    operands.insert(operands.begin(), std::move(place));
  }
  return join(operands);
}

std::string FunctionPrinter::statement(Value id) {
  if (!fn_.instrs.contains(id) || fn_.op(id) == Op::none) return "?";
  const Instr& instr = fn_[id];
  if (is_blockless(instr.op)) return value(id, no_type);
  std::string_view name = name_of(instr.op);
  if (name.starts_with(jump_prefix)) name.remove_prefix(jump_prefix.size());
  if (instr.op == Op::branch) name = fn_[fn_[instr.block].after].kind == NodeKind::switch_ ? "switch" : "if";

  std::string text = instr.type.is_none() ? "" : value(id, no_type) + " = ";
  text += name;
  const bool typed = needs_type(id);
  if (typed) text += '.' + names_.of(instr.type);
  text += attributes(id);
  append_word(text, operand_list(id, operands(id, typed)));
  return text;
}

}  // namespace lockstep::ir::text
