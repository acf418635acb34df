// Some or all workgroups of a captured dispatch on the interpreter, with the buffers at the addresses that they had on
// the device.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "interpreter/graphics/known.h"
#include "oracle/formats/capture_reader.h"
#include "oracle/reference/reference.h"
#include "oracle/test/script.h"
#include "oracle/test/workgroups.h"

namespace lockstep {

struct WordPlace {
  uint32_t buffer = 0, offset = 0;  // The offset is a multiple of 4.
  auto operator<=>(const WordPlace&) const = default;
};

using WorkgroupIndices = std::set<uint64_t>;  // Empty: all.

// An access outside an image, where the program has not asked for robustness.
struct StrayTexel {
  std::string message;
  uint64_t workgroup = 0;
};

struct CapturedRun {
  WorkgroupIndices workgroups;
  Reference reference;  // A plain run gives only its outcome, buffers and warnings.
  uint64_t cost = 0;    // In steps of single invocations.

  bool used_an_atomic = false;   // Its result.
  bool has_stray_store = false;  // One out of bounds, which robustBufferAccess lets land anywhere in its buffer.
  std::set<WordPlace> updated;   // By atomics, if only some workgroups ran. The others may update them too.
  std::map<WordPlace, uint64_t> writers;  // Of the words that were asked about: the last workgroup to write each.
  std::optional<StrayTexel> stray_texel_read, stray_texel_write;  // The first of each.

  // Of a tracked run, for each buffer that it wrote: whether each byte was written, and whether it is decided.
  std::vector<std::vector<bool>> is_written, is_decided;
  std::set<WordPlace> undefined_words;  // Of those that it wrote.
  std::string undefined_arithmetic;     // The first, such as a division by zero. The run goes on past it.

  Status status() const { return reference.outcome.status; }
};

// What a step costs. Below some width, a step takes as long for fewer invocations.
inline uint64_t lanes_of(const Test& test) { return std::max(test.programs[0].module.invocations(), 16U); }

class CapturedRunner {
 public:
  // The test is left with the workgroups of the last run. `on_progress` is called many times a second.
  CapturedRunner(CapturedTest& captured, std::function<void()> on_progress);

  // The run ends as `out_of_steps` beyond `most_cost`.
  CapturedRun plain(WorkgroupIndices workgroups, uint64_t most_cost, RacePolicy races,
                    const std::vector<WordPlace>& asked_about = {});
  // It does not look for races. Under `ieee`, every operation also keeps infinities and NaNs, whatever it promises.
  // `stray_reads` is what it takes a `stray_texel_read` to give.
  CapturedRun tracked(WorkgroupIndices workgroups, uint64_t most_cost, Rules rules = Rules::vulkan,
                      graphics::Doubt stray_reads = graphics::Doubt::unknown);

 private:
  void choose(const WorkgroupIndices& workgroups);
  RunOptions options_for(uint64_t most_cost) const;
  void finish(CapturedRun& run, ScriptRun ran) const;

  CapturedTest& captured_;
  Test& test_;
  std::function<void()> on_progress_;
  std::vector<uint64_t> addresses_;  // Empty if the test has none.
  std::vector<Watch> watches_;
};

}  // namespace lockstep
