#include "oracle/targets/spirv_opt/spirv_opt_passes.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/random.h"
#include "support/result.h"

namespace lockstep {
namespace {

struct KnownPass {
  std::string_view flag;
  uint32_t weight;
  std::vector<uint32_t> arguments = {};
};

// Every pass that keeps a compute shader's meaning and interface. Left out: those that change precision, bindings or
// specialization constants, or that add bounds checks.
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
      // Other names for --simplify-instructions and --ssa-rewrite. Drawing them would report each bug twice.
      {"--eliminate-insert-extract", 0},
      {"--eliminate-local-multi-store", 0},
  };
  return passes;
}

std::string draw_known_pass(Random& random) {
  uint32_t total = 0;
  for (const KnownPass& pass : known_passes()) total += pass.weight;
  const KnownPass* pass = known_passes().data();
  for (uint32_t ticket = random.below(total); ticket >= pass->weight; ++pass) ticket -= pass->weight;
  if (pass->arguments.empty()) return std::string(pass->flag);
  return fmt::format("{}={}", pass->flag, random.pick(pass->arguments));
}

bool is_subsequence(const SpirvOptPasses::Flags& part, const SpirvOptPasses::Flags& whole) {
  auto next = part.begin();
  for (const std::string& flag : whole) next += next != part.end() && *next == flag;
  return next == part.end();
}

}  // namespace

SpirvOptPasses::SpirvOptPasses(Flags given, Flags extra, Flags standard)
    : given_(std::move(given)), extra_(std::move(extra)), standard_(std::move(standard)) {}

SpirvOptPasses::Flags SpirvOptPasses::choose(const Test& test) const {
  const Flags& recorded = test.settings.tool_passes;
  if (!recorded.empty() && (given_.empty() || is_subsequence(recorded, given_))) return recorded;
  if (!given_.empty()) return given_;
  if (test.generated) return random_pipeline(test.settings.garbage_seed);
  Flags flags = standard_;
  flags.insert(flags.end(), extra_.begin(), extra_.end());
  return flags;
}

SpirvOptPasses::Flags SpirvOptPasses::random_pipeline(uint64_t seed) const {
  Random random(seed);
  Flags flags;
  const auto add = [&](std::string flag) {
    if (flag == "--merge-return") flags.emplace_back("--eliminate-dead-branches");  // It refuses unreachable blocks.
    flags.push_back(std::move(flag));
  };
  if (random.percent(15)) flags = standard_;
  // Most passes see nothing through calls and variables.
  for (const char* opener : {"--merge-return", "--inline-entry-points-exhaustive", "--ssa-rewrite"}) {
    if (random.percent(40)) add(opener);
  }
  for (uint32_t count = random.between(1, 12); count > 0; --count) {
    add(!extra_.empty() && random.percent(25) ? random.pick(extra_) : draw_known_pass(random));
  }
  return flags;
}

void SpirvOptPasses::require_known(const Flags& flags) const {
  for (const std::string& flag : flags) {
    const auto lists_it = [&](const Flags& list) { return std::find(list.begin(), list.end(), flag) != list.end(); };
    const auto is_it = [&](const KnownPass& pass) { return flag.substr(0, flag.find('=')) == pass.flag; };
    if (lists_it(given_) || lists_it(extra_) || lists_it(standard_)) continue;
    if (std::any_of(known_passes().begin(), known_passes().end(), is_it)) continue;
    unsupported(fmt::format("the test records the pass {0}; to allow it, use --target spirv-opt:+{0}", flag));
  }
}

}  // namespace lockstep
