// Says whether a tool's SPIR-V is valid. The rules change from one release of SPIRV-Tools to the next, so a tool is
// held to those of its own release where that can be had, and otherwise to those of the library that we link.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/spirv/reader.h"
#include "support/process.h"

namespace lockstep {

class Validator {
 public:
  struct Choice {
    std::string given;               // By --validator. It is an error if this one does not work.
    std::string beside;              // Otherwise, a program whose folder may have a spirv-val.
    bool is_optimizer = false;       // That program is spirv-opt, which has the validator inside it.
    std::vector<std::string> flags;  // See `spirv::validate`.
    bool legalizes = false;          // The tool is meant for modules that are not legal yet.
    double timeout = 0;
  };

  Validator() = default;  // The one that we link.
  explicit Validator(const Choice& choice);

  bool is_linked() const { return command_.empty(); }
  const std::string& remark() const { return remark_; }  // To end a target's description. Empty if it is linked.

  // With the rules for this input, and for all that the tool makes of it.
  Validator for_input(const spirv::Binary& input) const;

  std::optional<std::string> fault_in(const spirv::Binary& binary) const;
  // Says `unsupported` if the input is invalid by these rules. The tool may then do anything with it.
  void require_valid_input(const spirv::Binary& input) const;
  bool takes_extension(std::string_view name) const;

 private:
  bool adopt(const std::string& program, bool is_optimizer);
  // The program's verdict. An error that is `unsupported` means that it gave none.
  Result<Done> ask(const spirv::Binary& binary) const;

  std::vector<std::string> command_;  // Without the user's flags and the file.
  Starter starter_;
  std::vector<std::string> flags_;
  std::string remark_;
  bool is_optimizer_ = false, legalizes_ = false;
  double timeout_ = 0;

  // The modules that the program took last, with the flags. Naming a pass asks about some of them twice.
  using Question = std::pair<std::vector<uint32_t>, std::vector<std::string>>;
  std::shared_ptr<std::deque<Question>> accepted_ = std::make_shared<std::deque<Question>>();
};

}  // namespace lockstep
