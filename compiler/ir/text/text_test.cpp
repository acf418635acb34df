#include "compiler/ir/text.h"

#include <gtest/gtest.h>

#include "compiler/ir/edit.h"
#include "compiler/ir/floats.h"
#include "compiler/ir/query.h"
#include "compiler/ir/text/numbers.h"
#include "support/files.h"
#include "support/paths_testing.h"
#include "support/random.h"

namespace lockstep::ir {
namespace {

std::string reprint(std::string_view text) {
  const Result<Module> module = parse(text, "t.ir");
  return module ? print(*module) : module.error().message;
}

std::vector<std::string> samples() {
  std::vector<std::string> texts;
  for (const std::string& path : testing::source_files("compiler/ir/text/samples", ".ir")) {
    texts.push_back(read_file(path).or_throw());
  }
  EXPECT_FALSE(texts.empty());
  return texts;
}

TEST(Text, PrintsWhatItParsed) {
  for (const std::string& text : samples()) EXPECT_EQ(reprint(text), text);
}

TEST(Text, ExpandsTheShortForms) {
  EXPECT_EQ(reprint(R"(variable @in uniform {u32, f32x2}  ; Binding 0.
                       variable @out storage [f32x2]
                       %id = local_index
                       %v = load @in[1]
                       %twice = fmul %v, \
                                     2
                       if true { store @out[%id], %twice })"),
            R"(type S1 = {u32, f32x2}
variable @in uniform S1 binding=0
variable @out storage [f32x2] binding=1

entry @main {
  %1 = local_index.u32
  %2 = deref_var @in
  %3 = deref_struct %2, 1
  %4 = load.f32x2 %3
  %5 = fmul.f32x2 %4, 2.0
  if true {
    %6 = deref_var @out
    %7 = deref_array %6, %1
    store %7, %5
  }
}
)");
}

TEST(Text, FillsTheFieldsOfAnInstruction) {
  const Module module = parse("%a = vec 1.0, 2.0\n%b = fadd.f32x4 exact -|%a.yxyy|, 0x7fc00001", "t.ir", 10).or_throw();
  const Function& fn = module.main();
  const Value sum = fn[first_block(fn)].last;
  EXPECT_EQ(fn[sum].line, 11U);
  EXPECT_EQ(fn[sum].flags, Flag::exact);
  EXPECT_EQ(fn.src(sum, 0).tag, Src::abs | Src::negate);
  EXPECT_EQ(fn.src(sum, 0).swizzle & 0xFFFF, 0x1101U);
  EXPECT_EQ(constant_component(fn, fn.src(sum, 1), 3), 0x7fc00001U);
  EXPECT_EQ(print(module, fn, sum), "%2 = fadd.f32x4 exact -|%1.yxyy|, 0x7fc00001");
}

TEST(Text, PrintsAUseOfARemovedValue) {
  Module module = parse("%a = local_index\n%b = ineg %a", "t.ir").or_throw();
  remove(module.main(), module.main()[first_block(module.main())].first);
  EXPECT_EQ(print(module), "entry @main {\n  %1 = ineg.u32 %?\n}\n");
}

TEST(Text, KeepsEveryBitOfAFloat) {
  Random random(1);
  for (const unsigned bits : {16U, 32U, 64U}) {
    for (uint64_t i = 0; i < 0x10000; ++i) {
      const uint64_t value = bits == 16 ? i : (random.next() & low_mask(bits)) >> (i % 4 == 0 ? i / 4 % bits : 0);
      ASSERT_EQ(text::parse_float(text::format_float(value, bits), bits), value);
    }
  }
}

TEST(Text, NamesThePlaceAndTheCauseOfAnError) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"", "t.ir:1:1: the module has no entry and no statements"},
      {"%a = iadd %b, 1", "t.ir:1:11: %b is not defined"},
      {"%a = elect\n%a = elect", "t.ir:2:1: %a is already defined"},
      {"%a = iad 1, 2", "t.ir:1:6: unknown operation 'iad'"},
      {"%a = iadd 1", "t.ir:1:6: iadd takes 2 operands, not 1"},
      {"%a = iadd.u8 256, 1", "t.ir:1:14: 256 is not a value of type u8"},
      {"%a = fadd 1e39, 1", "t.ir:1:11: 1e39 is not a value of type f32"},
      {"%a = fadd exakt 1, 1", "t.ir:1:11: 'exakt' is no attribute of fadd"},
      {"%a = u2f 1", "t.ir:1:6: the operands do not tell the result's type; write u2f.TYPE"},
      {"%a = local_id\n%b = ineg.u32x2 %a", "t.ir:2:17: %a gives 3 components where the instruction reads 2"},
      {"%a = barrier", "t.ir:1:6: this barrier has no result"},
      {"loop {\nbreak\nbarrier\n}", "t.ir:3:1: nothing may follow a jump in its arm"},
      {"if true {\n", "t.ir:2:1: expected '}', found the end of the text"},
      {"if true {}\n%a = phi.u32 1", "t.ir:2:6: the phi needs one operand for each predecessor of its block: 2, not 1"},
      {"^a:\ngoto ^a", "t.ir:2:6: ^a is not an arm of a region"},
      {"variable @v shared [1000000 x [1000000 x u32]]", "t.ir:1:20: the type is larger than 1 GiB"},
      {"workgroup_size 64 64", "t.ir:1:16: a workgroup has 1 to 1024 invocations"},
      {"barrier # no", "t.ir:1:9: unexpected character \"#\""},
  };
  for (const auto& [text, message] : cases) EXPECT_EQ(reprint(text), message);
  EXPECT_TRUE(reprint("barrier\n  break").starts_with("t.ir:2:3: "));  // From the validator.
}

TEST(Text, LimitsNesting) {
  std::string nodes;
  for (int i = 0; i < 5000; ++i) nodes += "loop {\n";
  EXPECT_EQ(reprint(nodes), "t.ir:1001:1: nodes nest more than 1000 deep");
  EXPECT_EQ(reprint("type T = " + std::string(5000, '[')), "t.ir:1:75: types nest more than 64 deep");
}

TEST(Text, AcceptsOrRejectsEveryDamagedSample) {
  for (const std::string& text : samples()) {
    for (size_t at = 0; at < text.size(); ++at) {
      for (const size_t dropped : {size_t{1}, text.find('\n', at) - at, text.size()}) {
        const Result<Module> module = parse(std::string(text).erase(at, dropped), "t.ir");
        if (module) {
          ASSERT_EQ(reprint(print(*module)), print(*module));
        } else {
          ASSERT_TRUE(module.error().message.starts_with("t.ir:")) << module.error().message;
        }
      }
    }
  }
}

}  // namespace
}  // namespace lockstep::ir
