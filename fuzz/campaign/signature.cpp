#include "fuzz/campaign/signature.h"

#include <algorithm>
#include <array>
#include <set>

#include "compiler/glsl/style.h"
#include "compiler/ir/graphics.h"
#include "compiler/ir/signature.h"
#include "compiler/ir/validate.h"
#include "compiler/ir/walk.h"
#include "oracle/test/write_spirv.h"

namespace lockstep {

using ir::Op;

namespace {

using Names = std::set<std::string_view>;

struct Construct {
  std::string_view name;
  std::array<Feature, 2> features;  // Without which the generator makes few of it, or none.
};

constexpr std::array<Construct, 19> constructs{{
    {"linear-input", {Feature::fragments, Feature::fragments}},
    {"centroid-input", {Feature::fragments, Feature::fragments}},
    {"chosen-descriptor", {Feature::descriptor_arrays, Feature::descriptor_arrays}},
    {"if", {Feature::ifs, Feature::ifs}},
    {"loop", {Feature::loops, Feature::loops}},
    {"switch", {Feature::switches, Feature::switches}},
    {"goto", {Feature::gotos, Feature::gotos}},
    {"call", {Feature::functions, Feature::functions}},
    {"early-return", {Feature::early_returns, Feature::early_returns}},
    {"variable", {Feature::variables, Feature::private_variables}},
    {"aggregate", {Feature::structs, Feature::arrays}},
    {"shared-memory", {Feature::shared_memory, Feature::shared_memory}},
    {"uniform-buffer", {Feature::uniform_buffers, Feature::uniform_buffers}},
    {"push-constant", {Feature::push_constants, Feature::push_constants}},
    {"address", {Feature::device_addresses, Feature::opencl}},
    {"vector", {Feature::vectors, Feature::matrices}},
    {"8-bit", {Feature::int8, Feature::int8}},
    {"16-bit", {Feature::int16, Feature::float16}},
    {"64-bit", {Feature::int64, Feature::float64}},
}};

std::string_view construct_of(ir::NodeKind kind) {
  constexpr std::array<std::string_view, 5> names{"", "if", "loop", "switch", "goto"};
  return names[static_cast<size_t>(kind)];
}

std::string_view construct_of(ir::Interpolation how) {
  return is_linear(how) ? "linear-input" : how == ir::Interpolation::centroid ? "centroid-input" : "";
}

std::string_view construct_of(ir::Type type) {
  if (type.is_aggregate()) return "aggregate";
  if (!type.is_pointer())
    return type.bits == 8 ? "8-bit" : type.bits == 16 ? "16-bit" : type.bits == 64 ? "64-bit" : "";
  switch (type.space) {
    case ir::Space::function:
    case ir::Space::private_: return "variable";
    case ir::Space::shared: return "shared-memory";
    case ir::Space::uniform: return "uniform-buffer";
    case ir::Space::push: return "push-constant";
    case ir::Space::global: return "address";
    default: return "";
  }
}

bool is_among(Op op, std::initializer_list<Op> ops) { return std::find(ops.begin(), ops.end(), op) != ops.end(); }

bool is_plumbing(Op op) {
  return ir::is_terminator(op) || ir::is_deref(op) ||
         is_among(op, {Op::mov, Op::phi, Op::vec, Op::bitcast, Op::construct, Op::extract, Op::insert, Op::call,
                       Op::load, Op::store, Op::load_at, Op::store_at, Op::load_reg, Op::store_reg, Op::local_index,
                       Op::local_id, Op::global_id, Op::workgroup_id});
}

// What tests use to make a condition or an index, or to get a result into a buffer.
bool is_glue(const std::string& name) {
  return is_among(ir::op_named(name).value_or(Op::none),
                  {Op::select, Op::iadd, Op::isub, Op::imul,   Op::iand,        Op::ior,        Op::ixor,
                   Op::inot,   Op::ieq,  Op::ine,  Op::ilt,    Op::ige,         Op::ult,        Op::uge,
                   Op::b2i,    Op::u2u,  Op::i2i,  Op::pack64, Op::unpack64_lo, Op::unpack64_hi});
}

// Plain operations that fit wherever one of that type signature does. They have no undefined cases.
std::vector<Op> stand_ins(Op op) {
  if (!ir::is_alu(op)) return {};
  const auto is = [&](std::string_view types) { return ir::alu_signature(op) == ir::AluSignature(types); };
  if (is("i:ii") || is("l:ll")) return {Op::ixor, Op::iadd, Op::ior};
  if (is("i:i")) return {Op::inot, Op::ineg};
  if (is("b:ii") || is("b:ll")) return {Op::ine, Op::ieq};
  if (is("f:ff")) return {Op::fadd, Op::fmul};
  if (is("f:f")) return {Op::fneg, Op::fabs};
  if (is("b:ff")) return {Op::fneu, Op::feq};
  return {};
}

// One thing to change in a reduced test. With nothing changed, its SPIR-V is only written afresh.
struct Variation {
  Op from = Op::none, to = Op::none;
  bool has_signed_types = false;
};

std::optional<Test> varied(Test test, Variation variation) {
  spirv::Style style = test.settings.spirv_style();
  if (variation.has_signed_types) style = style.always(spirv::Spelling::signed_integers);
  for (Program& program : test.programs) {
    for (ir::FunctionId id : program.module.functions.ids()) {
      ir::Function& fn = program.module.functions[id];
      for (ir::Value value : ir::instrs(fn)) {
        if (fn.op(value) != variation.from) continue;
        fn[value].op = variation.to;
        fn[value].flags &= static_cast<ir::Flags>(~ir::Flag::promises);
      }
    }
    if (ir::validate(program.module)) return std::nullopt;
    if (!program.spirv.words.empty() && !write_spirv(program, style)) return std::nullopt;
  }
  return test;
}

// The reducer has left only those that the finding needs, unless it ran out of time.
std::optional<Names> spellings_left_in(const Settings& settings) {
  constexpr size_t most_spellings = 6;
  using enum spirv::Spelling;
  const std::vector<spirv::Spelling> left = spirv::members_of(settings.style == 0 ? 0 : settings.spellings);
  const std::vector<glsl::Spelling> in_glsl = glsl::members_of(settings.glsl_spellings.value_or(0));
  if (left.size() + in_glsl.size() > most_spellings) return std::nullopt;
  Names names;
  for (const glsl::Spelling spelling : in_glsl) names.insert(name_of(spelling));
  for (const spirv::Spelling spelling : left) {
    const bool is_signedness =
        spelling == signed_integers || spelling == mixed_signedness || spelling == other_signedness;
    names.insert(is_signedness ? signedness_spelling : name_of(spelling));
  }
  return names;
}

void add_sorted(const std::vector<std::string>& names, std::vector<std::string>& to) {
  to.insert(to.end(), names.begin(), names.end());
  std::sort(to.begin(), to.end());
  to.erase(std::unique(to.begin(), to.end()), to.end());
}

}  // namespace

Signature contents_of(const Test& test) {
  Names operations, found;
  for (const Program& program : test.programs) {
    for (const ir::Function& fn : program.module.functions.items()) {
      for (ir::Block block : ir::blocks(fn)) found.insert(construct_of(fn[fn[block].after].kind));
      for (ir::Value id : ir::instrs(fn)) {
        const Op op = fn.op(id);
        if (!is_plumbing(op)) operations.insert(ir::name_of(op));
        if (op == Op::call) found.insert("call");
        if (op == Op::jump_return && fn[fn[id].block].arm != fn.body) found.insert("early-return");
        if (ir::is_alu(op) && op != Op::mov && fn.type(id).components > 1) found.insert("vector");
        found.insert(construct_of(fn.type(id)));
        if (op == Op::interpolate_at_centroid) found.insert("centroid-input");
        if (op == Op::deref_var) found.insert(construct_of(program.module.variables[fn[id].variable()].interpolation));
        if (op == Op::deref_var && fn[id].num_srcs > 0 && fn.op(fn.operand(id, 0)) != Op::constant)
          found.insert("chosen-descriptor");
        for (const ir::Src& src : fn.srcs(id)) found.insert(construct_of(fn.type(src.value)));
      }
    }
  }
  found.erase("");
  return {{operations.begin(), operations.end()}, {found.begin(), found.end()}};
}

bool contains(const Signature& contents, const Signature& part) {
  const auto includes = [](const auto& all, const auto& some) {
    return std::includes(all.begin(), all.end(), some.begin(), some.end());
  };
  return includes(contents.operations, part.operations) && includes(contents.constructs, part.constructs);
}

Signature signature_of(const Test& reduced, const Verdict& finding, const Checker& checker, Deadline deadline) {
  Worker worker([&](std::string_view request, Activity& activity) {
    activity.enter(HarnessStage::reducer);
    const std::optional<Test> changed = varied(reduced, wire::unpack<Variation>(request));
    return wire::pack(changed ? checker.check(*changed, activity) : Verdict{.judgement = Judgement::unsupported});
  });
  const auto verdict_on = [&](Variation variation) {
    const std::optional<Reply> reply = worker.call(wire::pack(variation), checker.timeout, deadline);
    return reply ? verdict_of(*reply) : Verdict{.judgement = Judgement::inconclusive};
  };
  const auto is_leftover = [&](const std::string& name) {
    const Op op = ir::op_named(name).value_or(Op::none);
    return std::ranges::any_of(stand_ins(op),
                               [&](Op other) { return other != op && same_finding(verdict_on({op, other}), finding); });
  };
  Signature signature = contents_of(reduced);
  std::vector<std::string>& operations = signature.operations;
  if (finding.kind != FindingKind::hang) std::erase_if(operations, is_leftover);  // Or each trial would take seconds.
  if (!std::all_of(operations.begin(), operations.end(), is_glue)) std::erase_if(operations, is_glue);

  std::optional<Names> spellings = spellings_left_in(reduced.settings);
  const bool can_be_respelled = spellings && checker.target->limits().needs_spirv &&
                                finding.kind != FindingKind::hang && same_finding(verdict_on({}), finding);
  if (!can_be_respelled) return signature;
  if (verdict_on({.has_signed_types = true}).judgement == Judgement::pass) spellings->insert(signedness_spelling);
  signature.spellings.assign(spellings->begin(), spellings->end());
  // The formats of a draw or an image fix the signedness of its 32-bit types.
  const auto has_formats = [](const Program& program) { return ir::uses_graphics(program.module); };
  signature.is_respelled =
      spellings->contains(signedness_spelling) || std::ranges::none_of(reduced.programs, has_formats);
  return signature;
}

void add_way_round(const Signature& signature, Signature& avoided) {
  if (std::all_of(signature.operations.begin(), signature.operations.end(), is_glue) && !signature.constructs.empty()) {
    add_sorted(signature.constructs, avoided.constructs);
  } else {
    add_sorted(signature.operations, avoided.operations);
  }
}

GeneratorPolicy avoiding(const Signature& avoided, GeneratorPolicy policy) {
  for (const std::string& name : avoided.operations) {
    if (const std::optional<Op> op = ir::op_named(name)) policy.avoided.push_back(*op);
  }
  for (const Construct& construct : constructs) {
    if (!std::binary_search(avoided.constructs.begin(), avoided.constructs.end(), construct.name)) continue;
    for (Feature feature : construct.features) policy.allowed = policy.allowed.without(feature);
  }
  return policy;
}

}  // namespace lockstep
