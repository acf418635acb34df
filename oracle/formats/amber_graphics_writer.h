// The images, samplers and draws of a test, as the writer of AmberScript needs them.
#pragma once

#include "oracle/formats/data_types.h"
#include "oracle/formats/parts.h"

namespace lockstep::formats {

class AmberGraphics {
 public:
  explicit AmberGraphics(const Test& test);

  std::string_view obstacle() const { return obstacle_; }  // Empty if AmberScript can hold them.

  // The type in which a buffer with a format is written.
  std::optional<DataType> type_of(uint32_t buffer) const;
  bool is_only_a_sampler(uint32_t buffer) const;
  std::string declaration(uint32_t buffer, const std::string& name) const;
  std::string samplers() const;

  // For bindings that are not plain buffers; `buffers` names them.
  std::string bind_lines(const std::vector<Binding>& bindings, const std::vector<std::string>& buffers) const;
  static std::string state_lines(const graphics::DrawState& state);
  static std::string draw_text(const graphics::DrawState& state);

 private:
  void note(const Launch& launch);
  void check_contents(uint32_t buffer);
  std::string sampler_name(const graphics::Sampler& sampler) const;

  const Test& test_;
  std::vector<graphics::View> views_;  // By buffer: the one that decides its declaration.
  std::vector<graphics::Sampler> samplers_;
  std::string_view obstacle_;
};

}  // namespace lockstep::formats
