#include "compiler/spirv/plain_flow.h"

#include <spirv-tools/libspirv.h>

#include <algorithm>
#include <memory>
#include <set>

#include "compiler/analysis/dominance.h"
#include "compiler/spirv/nesting.h"
#include "compiler/spirv/words.h"

namespace lockstep::spirv {
namespace {

// Takes a module's instructions one by one. Its methods return false at anything that is not plainly valid.
class FlowRemover {
 public:
  explicit FlowRemover(std::span<const uint32_t> words)
      : kept(words.begin(), words.begin() + header_words), ids_(std::min(words[3], max_bound)) {}

  bool add(const spv_parsed_instruction_t& parsed) {
    using enum spv::Op;
    const size_t start = kept.size();
    kept.insert(kept.end(), parsed.words, parsed.words + parsed.num_words);
    const Instruction in(parsed.words);
    const spv::Op op = in.op();
    const auto cut_to = [&](spv::Op stub, uint32_t size) {
      kept[start] = size << spv::WordCountShift | static_cast<uint32_t>(stub);
      kept.resize(start + size);
      return true;
    };
    const bool is_branch = op == OpBranch || op == OpBranchConditional || op == OpSwitch;
    const bool is_merge = op == OpLoopMerge || op == OpSelectionMerge;
    if (op == OpCapability && in.as<spv::Capability>(1) == spv::Capability::Kernel) is_structured_ = false;
    if (op == OpCapability && in.as<spv::Capability>(1) == spv::Capability::Shader) is_shader_ = true;
    if (std::exchange(awaits_branch_, is_merge) && !is_branch) return false;
    if (op == OpLabel) current_ = sources_.add({});
    if (!define(parsed) || (current_ == Block::none && (is_branch || is_merge || op == OpPhi))) return false;
    if (op == OpFunctionEnd) return end_function();
    if (op == OpPhi) return add_phi(in) && cut_to(OpPhi, 3);
    if (is_merge) return add_merge(in) && cut_to(OpNop, 0);
    if (is_branch) return add_branch(in) && cut_to(OpUnreachable, 1);
    if (current_ != Block::none && op != OpLabel) add_other(parsed);
    return true;
  }

  std::vector<uint32_t> kept;

 private:
  using Block = ir::Block;
  using Exit = FlowBlock::Exit;
  static constexpr uint32_t max_bound = 0x3FFFFF, max_cases = 16383;  // SPIR-V's universal limits.

  struct Definition {
    spv::Op op = spv::Op::OpNop;
    uint32_t type = 0;      // Of a value; of a vector or a matrix type, its component's.
    uint32_t width = 0;     // Of a number type.
    uint32_t function = 0;  // 0 for what all can use.
    Block block = Block::none;
  };

  // A block, by the ids that it names.
  struct Source {
    Exit exit = Exit::leaves_function;
    std::vector<uint32_t> targets;
    uint32_t merge = 0, latch = 0;
    std::vector<uint32_t> uses;
    std::vector<std::vector<uint32_t>> phis;  // Each is its type, then pairs of a value and a label.
    bool is_bare = true;
  };

  const Definition& about(uint32_t id) const { return ids_[id < ids_.size() ? id : 0]; }

  bool define(const spv_parsed_instruction_t& parsed) {
    using enum spv::Op;
    const Instruction in(parsed.words);
    const spv::Op op = in.op();
    if (op == OpFunction) function_ = parsed.result_id;
    if (parsed.result_id == 0) return true;
    if (parsed.result_id >= ids_.size()) return false;
    // A function's result type does not make it a value.
    ids_[parsed.result_id] = op == OpFunction
                                 ? Definition{op}
                                 : Definition{op, op == OpTypeVector || op == OpTypeMatrix ? in[2] : parsed.type_id,
                                              op == OpTypeInt || op == OpTypeFloat ? in[2] : 0, function_, current_};
    return true;
  }

  const Definition& type_of(uint32_t value) const {
    const Definition& made = about(value);
    const bool is_value = made.op != spv::Op::OpTypeVector && made.op != spv::Op::OpTypeMatrix;
    return about(is_value ? made.type : 0);
  }

  // Narrower numbers and pointers have rules about who uses them.
  bool add_phi(Instruction in) {
    const Definition* scalar = &about(in[1]);
    for (const spv::Op wrapper : {spv::Op::OpTypeMatrix, spv::Op::OpTypeVector}) {
      if (scalar->op == wrapper) scalar = &about(scalar->type);
    }
    std::vector<uint32_t>& phi = sources_[current_].phis.emplace_back(in.words().begin() + 2, in.words().end());
    phi[0] = in[1];
    sources_[current_].is_bare = false;
    return (scalar->op == spv::Op::OpTypeBool || scalar->width >= 32) && phi.size() % 2 == 1;
  }

  // Of the controls, only the two hints.
  bool add_merge(Instruction in) {
    const bool is_loop = in.op() == spv::Op::OpLoopMerge;
    sources_[current_].merge = in[1];
    sources_[current_].latch = is_loop ? in[2] : 0;
    sources_[current_].is_bare = false;
    return is_structured_ && in.words().back() <= 2 && in.size() == (is_loop ? 4 : 3);
  }

  bool add_branch(Instruction in) {
    Source& block = sources_[std::exchange(current_, Block::none)];
    if (in.op() == spv::Op::OpBranch) {
      block.exit = Exit::branch;
      block.targets = {in[1]};
      return true;
    }
    block.is_bare = false;
    block.uses.push_back(in[1]);
    const Definition& selector = type_of(in[1]);
    if (in.op() == spv::Op::OpBranchConditional) {
      block.exit = Exit::conditional;
      block.targets = {in[2], in[3]};
      return selector.op == spv::Op::OpTypeBool && in.size() == 4 && in[2] != in[3];
    }
    if (selector.op != spv::Op::OpTypeInt || selector.width != 32 || in.size() % 2 == 0) return false;
    block.exit = Exit::switch_;
    block.targets = {in[2]};
    std::set<uint32_t> labels;
    for (uint32_t i = 3; i < in.size(); i += 2) {
      if (!labels.insert(in[i]).second) return false;
      block.targets.push_back(in[i + 1]);
    }
    return labels.size() <= max_cases;
  }

  void add_other(const spv_parsed_instruction_t& parsed) {
    const spv::Op op = Instruction(parsed.words).op();
    Source& block = sources_[current_];
    block.is_bare &= op == spv::Op::OpUnreachable || op == spv::Op::OpLine || op == spv::Op::OpNoLine;
    for (const spv_parsed_operand_t& operand : std::span(parsed.operands, parsed.num_operands)) {
      const bool is_id = operand.type >= SPV_OPERAND_TYPE_ID && operand.type <= SPV_OPERAND_TYPE_SCOPE_ID;
      if (is_id && operand.type != SPV_OPERAND_TYPE_RESULT_ID) block.uses.push_back(parsed.words[operand.offset]);
    }
  }

  Block labelled(uint32_t id) const {
    return about(id).op == spv::Op::OpLabel && about(id).function == function_ ? about(id).block : Block::none;
  }

  bool end_function() {
    const bool is_plain = sources_.size() == 1 || (is_structured_ == is_shader_ && has_plain_flow());
    sources_ = {};
    current_ = Block::none;
    function_ = 0;
    return is_plain;
  }

  bool has_plain_flow() const {
    constexpr Block entry{1};
    Arena<Block, FlowBlock> blocks;
    analysis::Lists<Block, Block>::Entries edges;
    bool has_labels = true;
    const auto block_of = [&](uint32_t id) {
      has_labels &= labelled(id) > entry;
      return labelled(id);
    };
    for (const Block block : sources_.ids()) {
      const Source& source = sources_[block];
      FlowBlock flow{source.exit};
      std::ranges::transform(source.targets, std::back_inserter(flow.targets), block_of);
      if (source.merge != 0) flow.merge = block_of(source.merge);
      if (source.latch != 0) flow.latch = block_of(source.latch);
      for (const Block target : std::set(flow.targets.begin(), flow.targets.end())) edges.emplace_back(block, target);
      blocks.add(std::move(flow));
    }
    if (!has_labels || (is_structured_ && !nests_plainly(blocks))) return false;

    const analysis::Cfg cfg(blocks.size(), entry, {blocks.size(), edges});
    const analysis::Dominance dominance(blocks.size(), cfg);
    for (auto& [from, to] : edges) std::swap(from, to);
    const analysis::Lists<Block, Block> predecessors(blocks.size(), edges);  // Unreachable ones too.
    const auto is_available = [&](uint32_t id, Block block) {
      const Definition& made = about(id);
      if (made.function == 0) return true;
      return made.function == function_ &&
             (made.block == Block::none || !cfg.reachable(block) || dominance.dominates(made.block, block));
    };
    for (const Block block : sources_.ids()) {
      const Source& source = sources_[block];
      if (cfg.reachable(block) ? dominance.parent(block) >= block : !source.is_bare) return false;
      if (!std::ranges::all_of(source.uses, [&](uint32_t id) { return is_available(id, block); })) return false;
      for (const std::vector<uint32_t>& phi : source.phis) {
        std::vector<Block> named;
        for (size_t i = 1; i < phi.size(); i += 2) {
          named.push_back(labelled(phi[i + 1]));
          if (&type_of(phi[i]) != &about(phi[0]) || !is_available(phi[i], named.back())) return false;
        }
        std::ranges::sort(named);
        if (!std::ranges::equal(named, predecessors[block])) return false;
      }
    }
    return true;
  }

  std::vector<Definition> ids_;
  Arena<Block, Source> sources_;  // Of the current function.
  uint32_t function_ = 0;
  Block current_ = Block::none;
  bool is_structured_ = true, is_shader_ = false, awaits_branch_ = false;
};

}  // namespace

std::optional<std::vector<uint32_t>> without_plain_flow(std::span<const uint32_t> words) {
  if (words.size() < header_words || words[0] != spv::MagicNumber) return std::nullopt;
  FlowRemover remover(words);
  const auto visit = [](void* data, const spv_parsed_instruction_t* in) {
    return static_cast<FlowRemover*>(data)->add(*in) ? SPV_SUCCESS : SPV_REQUESTED_TERMINATION;
  };
  const std::unique_ptr<spv_context_t, void (*)(spv_context)> context(spvContextCreate(SPV_ENV_UNIVERSAL_1_6),
                                                                      spvContextDestroy);
  if (spvBinaryParse(context.get(), &remover, words.data(), words.size(), nullptr, visit, nullptr) != SPV_SUCCESS)
    return std::nullopt;
  return std::move(remover.kept);
}

}  // namespace lockstep::spirv
