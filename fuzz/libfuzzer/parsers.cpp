#include "fuzz/libfuzzer/parsers.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/eu/isa/gen9/device.h"
#include "compiler/ir/source_map.h"
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "compiler/ir/walk.h"
#include "compiler/spirv/plain_flow.h"
#include "compiler/spirv/tools.h"
#include "interpreter/eu/decoder.h"
#include "oracle/formats/formats.h"
#include "oracle/formats/piglit_header.h"
#include "oracle/targets/intel/platform.h"
#include "oracle/targets/intel/zebin.h"
#include "reports/filing/ledger_header.h"
#include "reports/findings/code_change.h"
#include "support/files.h"

namespace lockstep {
namespace {

// A script's own files are looked for beside it, where there can be none.
std::string beside_nothing(std::string_view name) { return fmt::format("/dev/null/{}", name); }

void require_valid(const ir::Module& module) {
  if (const auto violation = ir::validate(module)) LOCKSTEP_UNREACHABLE(violation->message);
}

// Debug information is parsed only once a message needs it.
void describe_everything(const ir::Module& module) {
  if (!module.source) return;
  for (const ir::Variable id : module.variables.ids()) module.source->scalar_at(module, id, 4);
  for (const ir::Function& fn : module.functions.items()) {
    for (const ir::Value id : ir::instrs(fn)) {
      module.source->place(fn[id].line);
      module.source->subject(fn[id].line);
    }
  }
}

Test parse_as(std::string_view bytes, std::string_view name) {
  Test test = parse_programs(bytes, beside_nothing(name)).or_throw();
  for (const Program& program : test.programs) {
    require_valid(program.module);
    describe_everything(program.module);
  }
  return test;
}

void parse_ir(std::string_view bytes) {
  for (const Program& program : parse_as(bytes, "input.ir").programs) {
    const std::string text = ir::print(program.module);
    const Result<ir::Module> again = ir::parse(text, "what was printed");
    if (!again) LOCKSTEP_UNREACHABLE(again.error().message);
    LOCKSTEP_CHECK(ir::print(*again) == text);
  }
}

void parse_spirv(std::string_view bytes) { parse_as(bytes, "input.spv"); }
void parse_capture(std::string_view bytes) { parse_as(bytes, "input.capture"); }
void parse_amber(std::string_view bytes) { parse_as(bytes, "input.amber"); }
void parse_vkscript(std::string_view bytes) { parse_as(bytes, "input.vkscript"); }

void parse_tgsi(std::string_view bytes) { parse_as(bytes, "input.tgsi"); }

// What the quick check of control flow accepts, SPIRV-Tools must accept. It gets so short a module whole.
void parse_flow(std::string_view bytes) {
  spirv::Binary module{std::vector<uint32_t>(bytes.size() / 4)};
  std::copy_n(bytes.data(), 4 * module.words.size(), reinterpret_cast<char*>(module.words.data()));
  const std::optional<std::vector<uint32_t>> rest = spirv::without_plain_flow(module.words);
  if (!rest) reject("the control flow is not plainly valid");
  spirv::validate({*rest}).or_throw();
  if (const auto whole = spirv::validate(module); !whole) LOCKSTEP_UNREACHABLE(whole.error().message);
}

// The header alone: the kernels behind it are for clang.
void parse_piglit(std::string_view bytes) {
  const std::string text = normalize_text(bytes);
  formats::piglit::read_header({text, beside_nothing("input.program_test")});
}

void parse_eu(std::string_view bytes) {
  const Bytes binary(bytes.begin(), bytes.end());
  for (const intel::Platform& platform : intel::platforms().subspan(1))
    static_cast<void>(simulator::load(platform.device, binary, eu::Level::outside));
  simulator::load(eu::gen9::device, binary, eu::Level::outside).or_throw();
}
void parse_zebin(std::string_view bytes) { intel::read_zebin(Bytes(bytes.begin(), bytes.end())).or_throw(); }

// Any text is a listing, if only of no instructions. One is compared with its own first half.
void parse_listing(std::string_view bytes) {
  Verdict finding{.words = {WrongWord()}};
  finding.explanation.before = bytes;
  finding.explanation.after = bytes.substr(0, bytes.size() / 2);
  change_in(finding);
  if (instructions_in(bytes).empty()) reject("there is no instruction");
}

void parse_ledger(std::string_view bytes) { filing::parse_ledger_header(bytes, "input.amber").or_throw(); }

constexpr ParserTarget targets[] = {
    {"ir", parse_ir},           {"spirv", parse_spirv},     {"amber", parse_amber},   {"vkscript", parse_vkscript},
    {"piglit", parse_piglit},   {"eu", parse_eu},           {"zebin", parse_zebin},   {"tgsi", parse_tgsi},
    {"listing", parse_listing}, {"capture", parse_capture}, {"ledger", parse_ledger}, {"flow", parse_flow},
};

}  // namespace

Result<Done> ParserTarget::run(std::string_view bytes) const {
  Result<Done> parsed = guarded([&] { return parse(bytes), Done{}; });
  LOCKSTEP_CHECK(parsed || !parsed.error().message.empty());
  return parsed;
}

std::span<const ParserTarget> parser_targets() { return targets; }

}  // namespace lockstep
