#include "reports/findings/code_change.h"

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <map>
#include <optional>
#include <sstream>

#include "compiler/ir/text.h"
#include "compiler/ir/walk.h"
#include "support/bits.h"
#include "support/text.h"

namespace lockstep {
namespace {

struct ListedInstruction {
  std::string result, name;           // For OpExtInst, the name is that in its set: "SMin".
  std::vector<std::string> operands;  // The type first, if it has one.
  bool is_in_body = false, is_used = false;
};

bool is_in_every_shader(const std::string& name) {
  constexpr std::string_view names =
      " OpFunction OpFunctionEnd OpFunctionParameter OpLabel OpBranch OpBranchConditional OpReturn OpReturnValue "
      "OpUnreachable OpPhi OpVariable OpLoad OpStore OpAccessChain OpInBoundsAccessChain OpCopyObject OpBitcast "
      "OpUndef "
      "OpLine OpNoLine OpNop ";
  return names.find(' ' + name + ' ') != std::string_view::npos || name.starts_with("Debug");
}

bool is_rare_declaration(const ListedInstruction& one) {
  constexpr std::string_view names = " OpConstantNull OpUndef OpDecorationGroup DebugCompilationUnit ";
  return names.find(' ' + one.name + ' ') != std::string_view::npos || one.name.starts_with("OpSpecConstant") ||
         one.name.ends_with("ReplicateEXT") || (one.name == "OpVariable" && one.is_in_body);
}

bool is_telling(const ListedInstruction& one) { return one.is_used && !is_in_every_shader(one.name); }

class SpirvListing {
 public:
  explicit SpirvListing(std::string_view text) {
    for (const std::string_view line : split_lines(text)) add(std::string(line));
    mark_used();
  }

  const ListedInstruction* definition(const std::string& id) const {
    const auto found = by_result_.find(id);
    return found == by_result_.end() ? nullptr : &all_[found->second];
  }

  std::vector<ListedInstruction> those(bool (*is_wanted)(const ListedInstruction&)) const {
    std::vector<ListedInstruction> chosen;
    std::ranges::copy_if(all_, std::back_inserter(chosen), is_wanted);
    return chosen;
  }

 private:
  void add(const std::string& line) {
    std::istringstream stream(line);
    std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
    const size_t start = words.size() > 2 && words[1] == "=" ? 2 : 0;
    if (words.empty() || !words[start].starts_with("Op")) return;
    ListedInstruction one{
        start == 0 ? "" : words[0], words[start], {std::next(words.begin(), start == 0 ? 1 : 3), words.end()}};
    if (one.name == "OpExtInst" && one.operands.size() > 2) {
      one.name = one.operands[2];
      one.operands.erase(one.operands.begin() + 1, one.operands.begin() + 3);
    }
    one.is_in_body = one.name == "OpFunction" || (!all_.empty() && all_.back().is_in_body);
    if (start != 0) by_result_[one.result] = all_.size();
    all_.push_back(std::move(one));
  }

  void mark_used() {
    std::vector<size_t> work;
    for (size_t i = 0; i < all_.size(); ++i) {
      const ListedInstruction& one = all_[i];
      if (one.result.empty() || one.name == "OpFunctionCall" || one.name.starts_with("OpAtomic")) work.push_back(i);
    }
    while (!work.empty()) {
      ListedInstruction& one = all_[work.back()];
      work.pop_back();
      if (!one.is_in_body || one.is_used) continue;
      one.is_used = true;
      for (const std::string& operand : one.operands) {
        if (const auto found = by_result_.find(operand); found != by_result_.end()) work.push_back(found->second);
      }
    }
  }

  std::vector<ListedInstruction> all_;
  std::map<std::string, size_t> by_result_;
};

bool comes_from_constants(const ListedInstruction& one, const SpirvListing& listing, const CodeChange& change) {
  return !one.result.empty() && std::ranges::all_of(one.operands, [&](const std::string& id) {
    const ListedInstruction* source = listing.definition(id);
    if (!source) return true;  // A literal.
    return source->name.starts_with("OpType") || source->name.starts_with("OpConstant") ||
           source->name == "OpBitcast" || std::ranges::count(change.removed, source->name) != 0;
  });
}

// Nothing if the stage has numbered the results anew, which shows in the instructions that every shader has.
CodeChange::Turns turned_between(const SpirvListing& before, const SpirvListing& after) {
  CodeChange::Turns turns;
  for (const ListedInstruction& one : after.those([](const ListedInstruction& each) { return each.is_used; })) {
    const ListedInstruction* was = before.definition(one.result);
    if (!was || was->name == one.name || one.name == "OpCopyObject" || one.name == "OpBitcast") continue;
    if (!is_telling(*was) || !is_telling(one)) return {};
    turns.emplace(was->name, one.name);
  }
  return turns;
}

std::optional<uint64_t> literal_of(const ListedInstruction* one, std::string_view name, size_t operand) {
  if (!one || one->name != name || one->operands.size() <= operand) return std::nullopt;
  return std::strtoull(one->operands[operand].c_str(), nullptr, 10);
}

std::string_view misreading(const ListedInstruction& one, const SpirvListing& listing, uint64_t actual) {
  const bool is_min = one.name == "SMin" || one.name == "UMin", is_signed = one.name.starts_with('S');
  if ((!is_min && one.name != "SMax" && one.name != "UMax") || one.operands.size() != 3) return {};
  const auto bits = static_cast<unsigned>(literal_of(listing.definition(one.operands[0]), "OpTypeInt", 0).value_or(0));
  const std::optional<uint64_t> a = literal_of(listing.definition(one.operands[1]), "OpConstant", 1),
                                b = literal_of(listing.definition(one.operands[2]), "OpConstant", 1);
  if (!a || !b || bits == 0 || bits > 64 || ((*a ^ *b) & sign_bit(bits)) == 0) return {};
  // Of two numbers with opposite signs, each reading picks another.
  const bool right_is_negative = is_min == is_signed;
  const uint64_t wrong = ((*a & sign_bit(bits)) != 0) == right_is_negative ? *b : *a;
  if (((wrong ^ actual) & low_mask(std::min(bits, 32U))) != 0) return {};
  return is_signed ? "unsigned" : "signed";
}

using Growth = std::map<std::string, int>;  // How many more there are of each instruction.

CodeChange change_by(const Growth& growth) {
  CodeChange change;
  for (const auto& [name, more] : growth) {
    if (more != 0) (more > 0 ? change.added : change.removed).push_back(name);
  }
  return change;
}

}  // namespace

std::vector<std::string> CodeChange::marked() const {
  std::vector<std::string> names;
  for (const std::string& name : added) {
    // naga calls every entry point from a new one, which would make all its bugs the same edit.
    if (name != "OpFunctionCall") names.push_back('+' + name);
  }
  for (const std::string& name : removed) names.push_back('-' + name);
  return names;
}

CodeChange change_in(const Verdict& finding) {
  if (finding.explanation.after.empty()) return {};
  const SpirvListing before(finding.explanation.before), after(finding.explanation.after);
  const std::vector<ListedInstruction> given = before.those(is_telling);
  Growth growth;
  for (const ListedInstruction& one : given) --growth[one.name];
  for (const ListedInstruction& one : after.those(is_telling)) ++growth[one.name];

  CodeChange change = change_by(growth);
  change.turned = turned_between(before, after);
  change.folds_constants = change.added.empty() && !change.removed.empty();
  for (const ListedInstruction& one : given) {
    if (growth[one.name] >= 0) continue;
    change.folds_constants = change.folds_constants && comes_from_constants(one, before, change);
    if (change.removed.size() == 1 && !finding.words.empty()) {
      change.misread_as = misreading(one, before, finding.words[0].actual);
    }
  }
  return change;
}

std::vector<std::string> edit_of_ir(const Verdict& finding) {
  const Result<ir::Module> before = ir::parse(finding.explanation.before, "before"),
                           after = ir::parse(finding.explanation.after, "after");
  if (!before || !after) return {};
  Growth growth;
  for (const auto& [module, sign] : {std::pair(&*before, -1), std::pair(&*after, 1)}) {
    for (const ir::Function& fn : module->functions.items()) {
      for (const ir::Value id : ir::instrs(fn)) growth[std::string(ir::name_of(fn.op(id)))] += sign;
    }
  }
  return change_by(growth).marked();
}

std::vector<std::string> instructions_in(std::string_view listing) {
  std::vector<std::string> names;
  const SpirvListing parsed(listing);
  for (const auto is_wanted : {is_telling, is_rare_declaration}) {
    for (const ListedInstruction& one : parsed.those(is_wanted)) names.push_back(one.name);
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace lockstep
