// Each file in cases/ is compiled, read, validated and run. Its comments say with what and to what end:
//   in, out      the words of the buffer at binding 0 before and after; a number with a point is a float
//   uniform      the words at binding 1, and at element 1 of binding 2
//   push         the push constants
//   address      the word at which the buffer starts out holding its own address
//   specialize   pairs of an id and a value
//   local_size, options       of a kernel
//   shows, lacks              a part of the printed IR
//   error, unsupported        a part of the message, instead of a run
#include "compiler/spirv/reader.h"

#include <gtest/gtest.h>

#include <sstream>

#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "compiler/spirv/needs_testing.h"
#include "compiler/spirv/tools.h"
#include "compiler/spirv/words.h"
#include "interpreter/ir/interpreter.h"
#include "support/files.h"
#include "support/paths_testing.h"
#include "support/random.h"

namespace lockstep::spirv {
namespace {

using Words = std::vector<uint32_t>;

constexpr std::string_view folder = "compiler/spirv/cases";

class CaseFile {
 public:
  explicit CaseFile(const std::string& path) : path_(path), text_(read_file(path).or_throw()) {}

  std::vector<std::string> all(const std::string& key) const {
    const std::string prefix = (path_.ends_with(".spvasm") ? "; " : "// ") + key + ": ";
    std::vector<std::string> values;
    std::istringstream lines(text_);
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with(prefix)) values.push_back(line.substr(prefix.size()));
    }
    return values;
  }

  Words words(const std::string& key) const {
    Words result;
    for (const std::string& line : all(key)) {
      std::istringstream numbers(line);
      for (std::string number; numbers >> number;) {
        const bool is_float = number.find('.') != std::string::npos;
        result.push_back(is_float ? std::bit_cast<uint32_t>(std::stof(number))
                                  : static_cast<uint32_t>(std::stoll(number, nullptr, 0)));
      }
    }
    return result;
  }

  Result<Binary> compile() const {
    if (path_.ends_with(".comp")) return compile_glsl({text_, path_});
    if (path_.ends_with(".cl")) {
      testing::needs_opencl_c();
      return compile_opencl({text_, path_}, all("options").empty() ? "" : all("options")[0]);
    }
    std::string text = text_;
    if (const size_t at = text.find("; prelude\n"); at != std::string::npos) {
      text.insert(at, read_file(testing::source_path(std::string(folder) + "/prelude.inc")).or_throw());
    }
    return assemble({text, path_}, "spv1.4");
  }

  EntryPoint entry() const {
    EntryPoint point;
    const Words pairs = words("specialize");
    for (size_t i = 0; i < pairs.size(); i += 2) point.specializations.push_back({pairs[i], pairs[i + 1]});
    for (const uint32_t size : words("local_size")) point.kernel.local_size[0] = size;
    return point;
  }

 private:
  std::string path_, text_;
};

Bytes to_bytes(const Words& words) {
  const auto* first = reinterpret_cast<const uint8_t*>(words.data());
  return {first, first + words.size() * 4};
}

void expect_run(const CaseFile& file, const ir::Module& module) {
  const Words expected = file.words("out");
  ASSERT_FALSE(expected.empty());
  Words data = file.words("in");
  data.resize(std::max(data.size(), expected.size()));
  Bytes bytes = to_bytes(data);
  for (const uint32_t word : file.words("address")) write_bytes(&bytes[size_t{word} * 4], 8, Memory::address_of(0));

  Memory memory({bytes, to_bytes(file.words("uniform")), to_bytes(file.words("push"))});
  const Launch launch{.bindings = {{{0, 0}, 0}, {{0, 1}, 1}, {{0, 2, 1}, 1}, {ir::push_constants, 2}}};
  const Outcome outcome = interpreter::run(module, launch, memory);
  ASSERT_EQ(outcome.status, Status::ok) << outcome.message;
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_EQ(read_bytes(&memory.buffer(0)[i * 4], 4), expected[i]) << "word " << i;
  }
}

std::vector<std::string> case_paths(std::initializer_list<std::string_view> suffixes) {
  std::vector<std::string> paths;
  for (const std::string_view suffix : suffixes) {
    for (const std::string& path : testing::source_files(folder, suffix)) paths.push_back(path);
  }
  return paths;
}

std::string case_name(const ::testing::TestParamInfo<std::string>& info) {
  const size_t start = info.param.rfind('/') + 1;
  return info.param.substr(start, info.param.rfind('.') - start);
}

class ReaderCase : public ::testing::TestWithParam<std::string> {};

TEST_P(ReaderCase, MeansWhatItsCommentsSay) {
  const CaseFile file(GetParam());
  Result<ir::Module> module = guarded([&] { return read(file.compile().or_throw(), file.entry()).or_throw(); });
  for (const ErrorKind kind : {ErrorKind::bad_input, ErrorKind::unsupported}) {
    for (const std::string& message : file.all(kind == ErrorKind::bad_input ? "error" : "unsupported")) {
      ASSERT_FALSE(module);
      EXPECT_EQ(module.error().kind, kind);
      EXPECT_PRED_FORMAT2(::testing::IsSubstring, message, module.error().message);
      return;
    }
  }
  ASSERT_TRUE(module) << module.error().message;
  const std::optional<ir::Violation> violation = ir::validate(*module);
  ASSERT_FALSE(violation) << violation->message;
  const std::string text = ir::print(*module);
  for (const std::string& part : file.all("shows")) EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, text);
  for (const std::string& part : file.all("lacks")) EXPECT_PRED_FORMAT2(::testing::IsNotSubstring, part, text);
  module->subgroup_size = 8;
  expect_run(file, *module);
}

// Nothing validates these words, and whatever the reader makes of them it must come back: with a module or an error.
TEST_P(ReaderCase, SurvivesDamage) {
  const CaseFile file(GetParam());
  const Result<Binary> intact = file.compile();
  if (!intact) return SUCCEED();
  const EntryPoint entry = file.entry();
  Random random(1);
  unsigned refused = 0;
  for (unsigned round = 0; round < 300; ++round) {
    Binary damaged = *intact;
    Words& words = damaged.words;
    const auto position = [&] { return random.below(static_cast<uint32_t>(words.size())); };
    uint32_t& word = words[position()];
    switch (round % 4) {
      case 0: word = random.below(intact->words[3]); break;
      case 1: word ^= 1U << random.below(32); break;
      case 2: word = words[position()]; break;
      default: round % 16 == 3 ? words.resize(position()) : void(++word);
    }
    const Result<ir::Module> module = read(damaged, entry);
    if (!module) {
      EXPECT_TRUE(module.error().message.starts_with(damaged.path)) << module.error().message;
      ++refused;
    }
  }
  EXPECT_GT(refused, 0U);
}

INSTANTIATE_TEST_SUITE_P(Files, ReaderCase, ::testing::ValuesIn(case_paths({".comp", ".spvasm", ".cl"})), case_name);

TEST(Reader, InstructionsKeepTheLineOfTheUsersFile) {
  const char* text =
      "#version 450\nlayout(binding = 0) buffer B { uint a, b; };\nvoid main() {\n  a *= 3;\n\n  b ^= a;\n}\n";
  const ir::Module module = read(compile_glsl({text, "t.amber", 20}).or_throw(), {}).or_throw();
  std::vector<uint32_t> lines;
  for (const ir::Instr& instr : module.main().instrs.items()) {
    if (instr.op == ir::Op::imul || instr.op == ir::Op::ixor) lines.push_back(instr.line);
  }
  EXPECT_EQ(lines, (Words{23, 25}));
}

TEST(Reader, ChoosesAKernelByName) {
  testing::needs_opencl_c();
  const Binary binary =
      compile_opencl({"kernel void a() {} kernel void b(global int* p) { *p = 1; }", "t.cl"}).or_throw();
  EXPECT_EQ(read(binary, {"a"})->variables.size(), 1U);  // Only the blank.
  EXPECT_EQ(read(binary, {"b"})->variables[ir::Variable{1}].name, "p");
  EXPECT_EQ(read(binary, {}).error().message, "t.cl: there is no entry point 'main', only 'a', 'b'");
}

}  // namespace
}  // namespace lockstep::spirv
