#include "oracle/targets/spirv_opt/spirv_opt_passes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "compiler/spirv/optimizer.h"
#include "compiler/spirv/words.h"
#include "support/random.h"
#include "support/result.h"

namespace lockstep {
namespace {

struct KnownPass {
  std::string_view flag;
  uint32_t weight;
  std::vector<uint32_t> arguments = {};
  bool needs_plain_pointers = false;
};

constexpr uint32_t favour = 2;  // For a pass that -O, -Os or legalization runs, since those are what people ship.

// Every pass that keeps a shader's meaning and interface, in any release. Left out: those that change precision,
// layouts, bindings, specialization constants or convergence, and --convert-to-untyped, whose output we cannot read.
const std::vector<KnownPass>& known_passes() {
  static const std::vector<KnownPass> passes{
      {"--simplify-instructions", 10},
      {"--ssa-rewrite", 6},
      {"--ccp", 5},
      {"--eliminate-dead-code-aggressive", 4},
      {"--eliminate-dead-branches", 4},
      {"--if-conversion", 4},
      {"--redundancy-elimination", 3},
      {"--merge-blocks", 3},
      {"--merge-return", 3},
      {"--inline-entry-points-exhaustive", 3},
      {"--scalar-replacement", 3, {0, 2, 100}},
      {"--convert-local-access-chains", 3},
      {"--copy-propagate-arrays", 3},
      {"--eliminate-local-single-block", 3},
      {"--eliminate-local-single-store", 3},
      {"--loop-unroll", 3},
      {"--vector-dce", 3},
      {"--private-to-local", 2},
      {"--combine-access-chains", 2},
      {"--eliminate-dead-inserts", 2},
      {"--local-redundancy-elimination", 2},
      {"--loop-invariant-code-motion", 2},
      {"--reduce-load-size", 2},
      {"--strength-reduction", 2},
      {"--code-sink", 2},
      {"--eliminate-dead-members", 2},
      {"--loop-unroll-partial", 1, {2, 3, 4}},
      {"--loop-peeling", 1},
      {"--loop-unswitch", 1},
      {"--loop-fusion", 1, {20, 1000}},
      {"--loop-fission", 1, {1, 10}},
      {"--cfg-cleanup", 1},
      {"--compact-ids", 1},
      {"--eliminate-dead-const", 1},
      {"--eliminate-dead-functions", 1},
      {"--eliminate-dead-variables", 1},
      {"--fix-storage-class", 1},
      {"--flatten-decorations", 1},
      {"--fold-spec-const-op-composite", 1},
      {"--inline-entry-points-opaque", 1},
      {"--remove-duplicates", 1},
      {"--remove-unused-interface-variables", 1},
      {"--strip-debug", 1},
      {"--unify-const", 1},
      {"--workaround-1209", 1},
      {"--wrap-opkill", 1},
      {"--canonicalize-ids", 1},
      {"--eliminate-dead-input-components", 1},
      {"--fix-func-call-param", 1},
      {"--fix-opextinst-opcodes", 1},
      {.flag = "--graphics-robust-access", .weight = 1, .needs_plain_pointers = true},
      {"--legalize-multidim-array", 1},
      {"--remove-dont-inline", 1},
      {"--replace-desc-array-access-using-var-index", 1},
      {"--replace-invalid-opcode", 1},
      {"--split-combined-image-sampler", 1},
      {"--spread-volatile-semantics", 1},
      {"--strip-nonsemantic", 1},
      {"--trim-capabilities", 1},
      {"--upgrade-memory-model", 1},
      // On our tests these two only fold, as --simplify-instructions does. The last of them is part of legalization.
      {"--amd-ext-to-khr", 0},
      {"--interpolate-fixup", 0},
      // Other names for passes above. Drawing them would report each bug twice.
      {"--eliminate-insert-extract", 0},
      {"--eliminate-local-multi-store", 0},
      {"--strip-reflect", 0},
  };
  return passes;
}

std::string_view without_value(std::string_view flag) { return flag.substr(0, flag.find('=')); }

std::string flag_of(const KnownPass& pass, uint32_t which_argument) {
  if (pass.arguments.empty()) return std::string(pass.flag);
  return fmt::format("{}={}", pass.flag, pass.arguments[which_argument]);
}

// --graphics-robust-access turns down any other module.
bool has_plain_pointers(const Program& program) {
  if (program.spirv.words.empty()) return true;
  using spv::Capability;
  constexpr std::array others{Capability::VariablePointers, Capability::VariablePointersStorageBuffer,
                              Capability::PhysicalStorageBufferAddresses, Capability::RuntimeDescriptorArray};
  for (const spirv::Instruction in : spirv::Instructions(program.spirv.words)) {
    if (in.op() != spv::Op::OpCapability) break;
    if (std::ranges::count(others, in.as<Capability>(1)) != 0) return false;
  }
  return true;
}

bool is_subsequence(const SpirvOptPasses::Flags& part, const SpirvOptPasses::Flags& whole) {
  auto next = part.begin();
  for (const std::string& flag : whole) next += next != part.end() && *next == flag;
  return next == part.end();
}

}  // namespace

SpirvOptPasses::SpirvOptPasses(const SpirvOptArguments& arguments, const Optimizer& optimizer)
    : given_(optimizer.expand(arguments.pipeline)), extra_(optimizer.expand(arguments.extra)) {
  if (!given_.empty()) return;
  for (const std::string_view flag : std::initializer_list<std::string_view>{"-O", "-Os", spirv::legalization_flag})
    standard_.push_back(optimizer.expand({std::string(flag)}));

  Flags all;
  for (const KnownPass& pass : known_passes()) all.push_back(flag_of(pass, 0));
  const Flags present = optimizer.those_it_has(all);
  for (uint32_t i = 0; i < all.size(); ++i) {
    if (std::ranges::count(present, all[i]) == 0) continue;
    const KnownPass& pass = known_passes()[i];
    const auto runs_it = [&](const Flags& flags) { return std::ranges::count(flags, pass.flag, without_value) != 0; };
    tickets_.insert(tickets_.end(), size_t{pass.weight} * (std::ranges::any_of(standard_, runs_it) ? favour : 1), i);
  }
  if (tickets_.empty()) unsupported(fmt::format("{} has none of the passes of spirv-opt", optimizer.path()));
}

SpirvOptPasses::Flags SpirvOptPasses::choose(const Test& test) const {
  const Flags& recorded = test.settings.tool_passes;
  if (!recorded.empty() && (given_.empty() || is_subsequence(recorded, given_))) return recorded;
  if (!given_.empty()) return given_;
  if (test.generated) return random_pipeline(test);
  Flags flags = standard_.front();
  flags.insert(flags.end(), extra_.begin(), extra_.end());
  return flags;
}

SpirvOptPasses::Flags SpirvOptPasses::random_pipeline(const Test& test) const {
  Random random(test.settings.garbage_seed);
  Flags flags;
  const auto add = [&](std::string flag) {
    if (flag == "--merge-return") flags.emplace_back("--eliminate-dead-branches");  // It refuses unreachable blocks.
    flags.push_back(std::move(flag));
  };
  if (random.percent(21)) flags = random.pick(standard_);
  // Most passes see nothing through calls and variables.
  for (const char* opener : {"--merge-return", "--inline-entry-points-exhaustive", "--ssa-rewrite"}) {
    if (random.percent(40)) add(opener);
  }
  for (uint32_t count = random.between(1, 12); count > 0; --count) {
    if (!extra_.empty() && random.percent(25)) {
      add(random.pick(extra_));
      continue;
    }
    const KnownPass& pass = known_passes()[random.pick(tickets_)];
    if (pass.needs_plain_pointers && !std::ranges::all_of(test.programs, has_plain_pointers)) continue;
    add(flag_of(pass, pass.arguments.empty() ? 0 : random.below(static_cast<uint32_t>(pass.arguments.size()))));
  }
  return flags.empty() ? standard_.front() : flags;
}

void SpirvOptPasses::require_known(const Flags& flags) const {
  for (const std::string& flag : flags) {
    const auto lists_it = [&](const Flags& list) { return std::find(list.begin(), list.end(), flag) != list.end(); };
    const auto is_it = [&](const KnownPass& pass) { return without_value(flag) == pass.flag; };
    if (lists_it(given_) || lists_it(extra_) || std::ranges::any_of(standard_, lists_it)) continue;
    if (std::any_of(known_passes().begin(), known_passes().end(), is_it)) continue;
    unsupported(fmt::format("the test records the pass {0}; to allow it, use --target spirv-opt:+{0}", flag));
  }
}

}  // namespace lockstep
