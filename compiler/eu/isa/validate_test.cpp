#include "compiler/eu/isa/validate.h"

#include <gtest/gtest.h>

#include "compiler/eu/isa/gen9/device.h"
#include "compiler/eu/isa/iga_testing.h"
#include "interpreter/eu/decoder.h"

namespace lockstep::eu {
namespace {

std::vector<Inst> parse(const std::string& text) {
  return simulator::decode(gen9::device,
                           iga::assemble(text + "\n(W) send (8|M0) null r127 0x27 0x02000010 {EOT}").or_throw())
      .or_throw();
}

std::string problem(const std::vector<Inst>& code, Level level = Level::allocated) {
  return validate(gen9::device, code, level, gen9::hardware_registers).value_or("");
}

// The two texts differ in `{}` alone, and the bad one is first rejected at `level`.
struct Rule {
  Level level;
  const char *name, *text, *good, *bad;
};

using enum Level;

// clang-format off
constexpr Rule rules[] = {
  {selected, "source is null", "mov (8) r2<1>:d {}<8;8,1>:d", "r4", "null"},
  {selected, "are mixed", "add (8) r2<1>:f r4<8;8,1>:f r5<8;8,1>:{}", "f", "d"},
  {selected, "takes integers", "{} (8) r2<1>:f r4<8;8,1>:f r5<8;8,1>:f", "add", "and"},
  {selected, "takes floats", "{} (8) r2<1>:d r4<8;8,1>:d", "lzd", "rndd"},
  {selected, "outside a flag register", "({}) mov (16|M16) r2<1>:d 0:d", "f0.0", "f0.1"},
  {selected, "predicate or a condition", "{} sel (8) r2<1>:d r4<8;8,1>:d 0:d", "(f0.0)", ""},
  {selected, "outside its register file", "mov (16) {}<1>:d 0:d", "r126", "r127"},
  {selected, "outside its register file", "mov (1) r2<1>:ud {}<0;1,0>:ud", "sr0.3", "sr0.4"},
  {selected, "wrong lengths", "send (8) r4 r2 0xC {}", "0x02106E00", "0x04106E00"},
  {selected, "fewer lanes", "send ({}) r4 r2 0xC 0x02106E00", "8", "16"},
  {selected, "null if they have no length", "send (8) {} r2 0xC 0x02106E00", "r4", "null"},
  {legalized, "wider than the execution size", "mov (4) r2<1>:d r4<{}>:d", "4;4,1", "8;8,1"},
  {legalized, "one row needs", "mov (8) r2<1>:d r4<{};8,1>:d", "8", "4"},
  {legalized, "width 1 needs", "mov (8) r2<1>:d r4<1;1,{}>:d", "0", "1"},
  {legalized, "one channel needs", "mov (1) r2<1>:d r4<{};1,0>:d", "0", "1"},
  {legalized, "scalar source needs", "mov (8) r2<1>:d r4<0;{},0>:d", "1", "2"},
  {legalized, "row crosses", "mov (8) r2<1>:d r4.4<{}>:d", "4;4,1", "8;8,1"},
  {legalized, "source spans", "mov (16) r2<1>:d r4<{};1,0>:d", "1", "2"},
  {legalized, "destination spans", "mov (16) r2.{}<1>:d 0:d", "0", "1"},
  {legalized, "fill over two", "cmp ({}) (eq)f0.0 null<1>:df r4<0;1,0>:df r6<0;1,0>:df", "8", "16"},
  {legalized, "stride of the execution type", "mov (8) r2<{}>:w r4<8;8,1>:d", "2", "1"},
  {legalized, "alignment of the execution type", "mov (8) r2.{}<4>:b r4<8;8,1>:d", "1", "2"},
  {legalized, "packed byte", "mov (8) r2<1>:b {}r4<8;8,1>:b", "", "-"},
  {legalized, "convert directly", "mov (8) r2<1>:q r4<8;8,1>:{}", "w", "b"},
  {legalized, "convert directly", "mov (4) r2<1>:df r4<4;4,1>:{}", "f", "hf"},
  {legalized, "aligned dwords", "mov (8) r2<{}>:hf r4<8;8,1>:w", "2", "1"},
  {legalized, "at most 8 channels unless", "mov ({}) r2<1>:f r4<8;8,1>:hf", "8", "16"},
  {legalized, "packed hf destination", "mov (4) r2.{}<1>:hf r4<4;4,1>:f", "8", "4"},
  {legalized, "no indirect source", "mov (8) r2<1>:f r[a0.0]<8;8,1>:{}", "f", "hf"},
  {legalized, "mixed math", "math.inv (8) r2<1>:f r4<{};1,0>:hf", "2", "1"},
  {legalized, "vector immediate", "mov (8) r2<1>:{} 0x76543210:v", "w", "d"},
  {legalized, "first channel", "mov (16|{}) r2<1>:d 0:d", "M16", "M8"},
  {legalized, "one channel is NoMask", "{} mad (1) r2.1<1>:f r4<0;0>:f r5<0;0>:f r6<0>:f", "(W)", ""},
  {legalized, "operand is scalar, or packed", "mad (4) r2<1>:f r4.{}<2;1>:f r5<0;0>:f r6<0>:f", "4", "2"},
  {legalized, "only acc0", "addc ({}) r2<1>:ud r4<8;8,1>:ud 1:ud {AccWrEn}", "8", "16"},
  {legalized, "dword of a mixed mul", "mul (8) r2<1>:d r4<8;8,1>:{} r6<8;8,1>:d", "d", "w"},
  {legalized, "drops high bits", "mul (8) {}r2<1>:d r4<8;8,1>:d r6<8;8,1>:d", "", "(sat)"},
  {legalized, "cannot go to the accumulator", "mul (8) acc0<1>:d r4<8;8,1>:d r6<8;8,1>:{}", "uw", "d"},
  {legalized, "no 64-bit source", "mul (4) r2<1>:q r4<4;4,1>:{} r6<4;4,1>:d", "d", "q"},
  {legalized, "evenly", "math.inv (8) r2.{}<1>:f r4<8;8,1>:f", "4", "2"},
  {legalized, "no df", "{} (4) r2<1>:df r4<4;4,1>:df", "mov", "math.inv"},
  {legalized, "integer division", "math.iqot ({}) r2<1>:d r4<8;8,1>:d r6<8;8,1>:d", "8", "16"},
  {legalized, "needs {Switch}", "(W) mov (1) cr0.0<1>:ud 0x30:ud {}", "{Switch}", ""},
  {allocated, "payloads overlap", "sends (16) null r2 {} 0x8C 0x04025E00", "r4", "r3"},
  {allocated, "below r112", "(W) send (8) null {} 0x27 0x02000010 {EOT}", "r112", "r111"},
  {allocated, "reaches r127", "send (8) r127 {} 0xC 0x02106E00", "r126", "r127"},
  {selected, "does not follow an else", "if (8) {} two\nnop\none:\nnop\ntwo:\nendif (8) end\nend:", "two", "one"},
  {selected, "does not match", "if (8) one one\nnop\none:\nendif (8) two\ntwo:\n{}\nend:", "nop", "endif (8) end"},
  {selected, "not an enclosing while", "one:\nbreak (8) two {}\ntwo:\nwhile (8) one\nend:", "two", "end"},
  {selected, "while branches forward", "one:\nnop\nwhile (8) {}\ntwo:", "one", "two"},
  {selected, "between the branch and its UIP", "goto (8) {} one\nnop\none:\njoin (8) two\ntwo:", "one", "two"},
};
// clang-format on

TEST(Validate, EachRuleAcceptsAndRejects) {
  for (const Rule& rule : rules) {
    const auto with = [&](const char* part) {
      std::string text = rule.text;
      return parse(text.replace(text.find("{}"), 2, part));
    };
    SCOPED_TRACE(rule.text);
    EXPECT_EQ(problem(with(rule.good)), "");
    const std::vector<Inst> bad = with(rule.bad);
    EXPECT_NE(problem(bad, rule.level).find(rule.name), std::string::npos) << problem(bad, rule.level);
    if (rule.level == selected) continue;
    EXPECT_EQ(problem(bad, rule.level == allocated ? legalized : selected), "");
  }
}

Inst& divide(Inst& inst) {
  inst.op = Opcode::math;
  inst.function = MathFunction::iqot;
  return inst;
}

// These have no encoding, so no assembler can write them.
TEST(Validate, RulesAboutWhatCanBeEncoded) {
  const std::vector<std::tuple<Level, std::string, void (*)(Inst&)>> cases{
      {selected, "not aligned", [](Inst& inst) { inst.src[0].offset = 2; }},
      {selected, "stride is 0", [](Inst& inst) { inst.dst.region.horizontal = 0; }},
      {selected, "more bits", [](Inst& inst) { inst.src[1] = immediate(Type::w, 0x10000); }},
      {legalized, "only the last source", [](Inst& inst) { std::swap(inst.src[0], inst.src[1]); }},
      {legalized, "no byte immediates", [](Inst& inst) { inst.src[1].type = Type::b; }},
      {legalized, "64-bit immediate", [](Inst& inst) { inst.src[1].type = Type::q; }},
      {legalized, "has no encoding", [](Inst& inst) { inst.src[0].region = strided(3); }},
      {legalized, "only src0", [](Inst& inst) { inst.src[1] = source(File::accumulator, 0, Type::d); }},
      {legalized, "no source modifiers",
       [](Inst& inst) {
         inst.op = Opcode::addc;
         inst.src[0].negate = true;
       }},
      {legalized, "no saturation",
       [](Inst& inst) {
         inst.op = Opcode::and_;
         inst.saturate = true;
       }},
      {legalized, "no conditional",
       [](Inst& inst) {
         inst.op = Opcode::bfi1;
         inst.condition = Condition::eq;
       }},
      {legalized, "math writes", [](Inst& inst) { divide(inst).dst = null_destination(); }},
      {legalized, "math reads", [](Inst& inst) { divide(inst).src[0].address = 0; }},
      {allocated, "10 bits", [](Inst& inst) { inst.src[0].address = 0; }},
  };
  for (const auto& [level, name, change] : cases) {
    Inst inst = parse("add (4) r2<1>:d r40<4;4,1>:d 1:d")[0];
    change(inst);
    EXPECT_NE(broken_rule(gen9::device, inst, level).value_or("").find(name), std::string::npos) << name;
    if (level == selected) continue;
    EXPECT_EQ(broken_rule(gen9::device, inst, level == allocated ? legalized : selected), std::nullopt) << name;
  }
}

TEST(Validate, NamesRuleAndInstruction) {
  std::vector<Inst> code = parse("nop\nmov (8) r2<1>:d 0:d");
  code[1].dst.number = 500;
  EXPECT_EQ(validate(gen9::device, code, legalized, 501), std::nullopt);
  EXPECT_EQ(validate(gen9::device, code, allocated, 501),
            "an operand lies outside its register file, at instruction 1: mov (8|M0) r500.0<1>:d 0:d");
  code.pop_back();
  EXPECT_EQ(validate(gen9::device, code, legalized, 501), "the last instruction does not end the thread");
}

}  // namespace
}  // namespace lockstep::eu
