// The shader that inputs are sought for, with what its user has fixed, and the variants of it that plans ask for.
#pragma once

#include <deque>
#include <optional>

#include "compiler/spirv/vertex_capture.h"
#include "oracle/formats/inputs/constants.h"
#include "oracle/formats/inputs/plan.h"
#include "oracle/formats/known_inputs.h"

namespace lockstep::inputs {

// The shader as one pipeline has it.
struct Variant {
  Program program;

  // Of a vertex shader. Each vertex becomes a point on a pixel of its own, and `storing` is the fragment shader that
  // puts all its outputs into `results`.
  spirv::VertexCapture capture;
  Program storing;
  ir::Resource results;
};

class Subject {
 public:
  Subject(const Test& bare, uint32_t program, const KnownInputs& known);

  const Test& bare() const { return bare_; }
  const Program& program() const { return program_; }
  const std::vector<GivenNumber>& given() const { return given_; }
  const std::vector<Constant>& constants() const { return constants_; }  // That are free.

  uint32_t invocations() const { return invocations_; }  // Of a workgroup, under the usual plan.
  bool is_compute() const { return program_.module.stage == ir::ShaderStage::compute; }
  // Whether code that a constant switches off is no part of what the user wants checked.
  bool has_fixed_constants() const { return constants_.empty() || has_given_constants_; }
  bool has_free_groups() const;
  bool has_free_local_size() const;

  Plan usual_plan() const;

  bool share_variant(const Plan& a, const Plan& b) const { return entry_for(a) == entry_for(b); }
  // Throws if the shader cannot be read that way.
  const Variant& variant_for(const Plan& plan);
  size_t words_read() const { return words_read_; }  // Of SPIR-V, for all variants so far.

 private:
  spirv::EntryPoint entry_for(const Plan& plan) const;
  void add_capture(Variant& variant) const;

  const Test& bare_;
  const Program& program_;
  std::vector<GivenNumber> given_;
  std::optional<std::array<uint32_t, 3>> given_groups_;
  bool has_given_constants_ = false;
  std::vector<Constant> constants_;
  std::deque<Variant> variants_;
  size_t words_read_ = 0;
  uint32_t invocations_ = program_.module.invocations();
};

}  // namespace lockstep::inputs
