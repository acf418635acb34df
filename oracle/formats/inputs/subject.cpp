#include "oracle/formats/inputs/subject.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/spirv/tools.h"
#include "oracle/formats/limits.h"
#include "oracle/formats/parts.h"

namespace lockstep::inputs {

using spirv::Specialization;

Subject::Subject(const Test& bare, uint32_t program, const KnownInputs& known)
    : bare_(bare),
      program_(bare.programs[program]),
      given_(given_parameters(program_, known)),
      given_groups_(known.groups),
      constants_(constants_of(program_.spirv)) {
  if (program_.spirv.words.empty()) return;
  for (const Specialization& given : given_specializations(program_.spirv, known)) {
    std::erase_if(constants_, [&](const Constant& constant) { return constant.id == given.id; });
    has_given_constants_ = true;
  }
  if (const Result<uint32_t> count = guarded([&] { return variant_for(usual_plan()).program.module.invocations(); })) {
    invocations_ = *count;
  } else {
    constants_.clear();  // Only the values that the shader was read with are known to work.
  }
}

// A kernel in a group of one is a task that is meant to run once.
bool Subject::has_free_groups() const {
  if (!is_compute()) return true;
  return !given_groups_ && (program_.module.language != ir::Language::opencl || program_.module.invocations() > 1);
}

bool Subject::has_free_local_size() const {
  return program_.module.language == ir::Language::opencl && program_.entry.kernel.local_size[0] > 1;
}

Plan Subject::usual_plan() const {
  Plan plan{.local_size = program_.entry.kernel.local_size};
  if (is_compute() && given_groups_) plan.groups = *given_groups_;
  const std::vector<Specialization>& workable = program_.entry.specializations;
  for (const Constant& constant : constants_) {
    const auto found = std::ranges::find(workable, constant.id, &Specialization::id);
    plan.constants.push_back(found == workable.end() ? constant.usual : found->bits);
  }
  return plan;
}

spirv::EntryPoint Subject::entry_for(const Plan& plan) const {
  spirv::EntryPoint entry = program_.entry;
  if (program_.spirv.words.empty()) return entry;
  for (size_t i = 0; i < constants_.size(); ++i) {
    const Constant& constant = constants_[i];
    std::erase_if(entry.specializations, [&](const Specialization& one) { return one.id == constant.id; });
    if (plan.constants[i] != constant.usual || !constant.has_one_default)
      entry.specializations.push_back({constant.id, plan.constants[i]});
  }
  for (const ir::VariableData& variable : program_.module.variables.items()) {
    if (variable.is_unsized && plan.descriptors != spirv::DescriptorCount::usual)
      entry.descriptor_counts.push_back({variable.resource.set, variable.resource.binding, plan.descriptors});
  }
  if (program_.module.language == ir::Language::opencl) {
    entry.kernel.local_size = plan.local_size;
    if (plan.groups[1] * plan.groups[2] * plan.local_size[1] * plan.local_size[2] > 1) entry.kernel.dimensions = 3;
  }
  return entry;
}

const Variant& Subject::variant_for(const Plan& plan) {
  const spirv::EntryPoint entry = entry_for(plan);
  for (const Variant& variant : variants_) {
    if (variant.program.entry == entry) return variant;
  }
  Test alone{.path = bare_.path, .programs = {program_}};
  if (Program& program = alone.programs[0]; entry != program.entry) {
    words_read_ += program.spirv.words.size();
    program.entry = entry;
    program.module = spirv::read(program.spirv, entry).or_throw();
    program.module.subgroup_size = program_.module.subgroup_size;
    formats::require_modest_programs(alone);
    formats::require_modest_dispatches(alone);
  }
  Variant variant{std::move(alone.programs[0])};
  if (program_.is_vertex_shader()) add_capture(variant);
  return variants_.emplace_back(std::move(variant));
}

void Subject::add_capture(Variant& variant) const {
  Program& program = variant.program;
  if (program.spirv.words.empty())
    unsupported(bare_.path + ": not supported: a vertex shader that SPIR-V cannot express, outside a draw");
  const auto is_taken = [&](const ir::VariableData& variable) {
    return (formats::is_buffer(variable) || variable.space == ir::Space::opaque) &&
           variable.resource == variant.results;
  };
  while (std::ranges::any_of(program.module.variables.items(), is_taken)) ++variant.results.binding;
  Result<spirv::VertexCapture> capture =
      guarded([&] { return spirv::capture_outputs(program.spirv, program.entry, program.module, variant.results); });
  if (!capture) unsupported(fmt::format("{}: not supported: {}", bare_.path, capture.error().message));
  variant.capture = *std::move(capture);
  program.spirv = std::move(variant.capture.vertex_shader);
  program.module = spirv::read(program.spirv, program.entry).or_throw();

  if (!variants_.empty() && variants_[0].capture.fragment_shader == variant.capture.fragment_shader) {
    variant.storing = variants_[0].storing;
    return;
  }
  const spirv::Binary binary =
      spirv::compile_glsl({variant.capture.fragment_shader, "the shader that stores the outputs"}, {},
                          ir::ShaderStage::fragment)
          .or_throw();
  Test holder;
  formats::add_program(holder, "store_outputs", {binary.words, binary.path}, {.stage = ir::ShaderStage::fragment})
      .or_throw();
  variant.storing = std::move(holder.programs[0]);
}

}  // namespace lockstep::inputs
