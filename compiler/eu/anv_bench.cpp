// Our compiler beside Mesa's for the same device, on generated shaders at SIMD16.
#include <fmt/format.h>

#include <charconv>

#include "compiler/eu/backend.h"
#include "compiler/passes/pipeline.h"
#include "compiler/spirv/tools.h"
#include "fuzz/gen/generator.h"
#include "oracle/check.h"
#include "oracle/targets/intel/anv_driver.h"
#include "oracle/targets/vulkan/vulkan.h"
#include "support/table_bench.h"

namespace lockstep::bench {
namespace {

constexpr uint32_t simd = 16, shaders = 100;

class Mesa {
 public:
  explicit Mesa(intel::MesaSwitches switches)
      : driver_(intel::start_anv(intel::find_anv("").or_throw(), intel::platform_named("skl"), std::move(switches), 5)),
        target_(make_device_target(*driver_->device(), "",
                                   [this](const Program&, const Settings&, vulkan::Job& job) -> const vulkan::Driver& {
                                     job.subgroup_size = simd;
                                     return *driver_;
                                   })) {}

  TargetLimits limits() const { return {true, target_->limits().abilities, simd, simd}; }

  // 0 if it fails.
  double seconds_for(const Test& test) const {
    const double before = driver_->compile_seconds();
    return execute(test, *target_).verdict.judgement == Judgement::pass ? driver_->compile_seconds() - before : 0;
  }

 private:
  std::unique_ptr<vulkan::Driver> driver_;
  std::unique_ptr<Target> target_;
};

uint32_t last_instruction_count(const std::string& log) {
  constexpr std::string_view lead = "SIMD16 shader: ";
  uint32_t count = 0;
  if (const size_t at = log.rfind(lead); at != std::string::npos)
    std::from_chars(&log[at + lead.size()], &log.back(), count);
  if (count == 0) unsupported("Mesa prints no count of instructions");
  return count;
}

std::vector<Row> beside_anv() {
  const TemporaryFolder folder;
  const Mesa timed({}), logged({.log = folder.file("log")});
  double our_seconds = 0, its_seconds = 0, our_instructions = 0, its_instructions = 0;
  std::vector<double> sizes;
  for (uint64_t index = 0; sizes.size() < shaders; ++index) {
    if (index == uint64_t{10} * shaders) unsupported("Mesa compiles too few of the shaders");
    Test test = generate(1, index, {.rules = Rules::vulkan, .limits = timed.limits()});
    test.commands.resize(1);
    const double peer = timed.seconds_for(test);
    if (peer == 0 || logged.seconds_for(test) == 0) continue;
    its_seconds += peer;
    its_instructions += last_instruction_count(read_file(folder.file("log")).or_throw());

    const Program& program = test.programs[0];
    const double start = own_cpu_seconds();
    ir::Module module = spirv::read(program.spirv, program.entry).or_throw();
    module.subgroup_size = simd;
    passes::Observer pass_observer;
    eu::Observer observer;
    passes::run_pipeline(module, {}, {}, pass_observer);
    our_instructions += eu::compile(module, {}, {}, observer)->statistics.instructions;
    our_seconds += own_cpu_seconds() - start;
    sizes.push_back(spirv::count_body_instructions(program.spirv.words));
  }
  const auto mean = [](double sum, int digits) { return fmt::format("{:.{}f}", sum / shaders, digits); };
  return {{"Milliseconds from SPIR-V to binary, against ANV", mean(1000 * our_seconds, 1), mean(1000 * its_seconds, 1),
           our_seconds / its_seconds, fmt::format("{} shaders; median {} SPIR-V instructions", shaders, median(sizes))},
          {"EU instructions at SIMD16, against ANV", mean(our_instructions, 0), mean(its_instructions, 0),
           our_instructions / its_instructions, "The same"}};
}

[[maybe_unused]] const bool registered = compare("compiler", beside_anv);

}  // namespace
}  // namespace lockstep::bench
