// What a module's debug instructions say about its other instructions.
#pragma once

#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/spirv/read/index.h"

namespace lockstep::spirv::reading {

class DebugInfo {
 public:
  struct Line {
    std::string_view file;
    uint32_t number = 0;  // 0: none is given.
  };
  struct Placed {
    Instruction instruction;
    Line line;
  };

  explicit DebugInfo(std::span<const uint32_t> words);  // They must outlive it.

  const Index& index() const { return index_; }
  const std::vector<Placed>& instructions() const { return instructions_; }

  // These are empty for what has no name.
  std::string_view declared_name(Id id) const;  // Of the source's variable that a debugger would show the id as.
  std::string_view name(Id id) const;           // That, or else its OpName.
  std::string_view member_name(Id structure, uint32_t member) const;

 private:
  void read_extended(Instruction in, Line& line);
  void name_members(Id type, Id described, unsigned depth);
  std::string_view text(Id string) const;

  uint32_t position_ = 0;
  Index index_;
  std::vector<Placed> instructions_;
  std::map<Id, std::string_view> declared_names_;
  std::map<std::pair<Id, uint32_t>, std::string_view> member_names_;
};

}  // namespace lockstep::spirv::reading
