// All that stands ahead of the functions: extensions, types, constants and global variables. Each is added when it is
// first mentioned, so the text has nothing that it does not use.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "compiler/glsl/layout.h"
#include "compiler/glsl/style.h"
#include "compiler/ir/ir.h"

namespace lockstep::glsl {

struct TypeName {
  std::string base, dimensions;  // "uint" and "[4][2]".

  std::string text() const { return base + dimensions; }
};

struct BlockText {
  Layout layout;
  std::string qualifiers;  // "std430, row_major"
  std::string members;     // With their braces.
};

class Declarations {
 public:
  Declarations(const ir::Module& in_module, Style in_style);

  void require(std::string_view extension) { extensions_.emplace(extension); }
  void add_constant(const std::string& line) { constants_ += line + '\n'; }
  void add_variable(const std::string& line) { variables_ += line + '\n'; }
  std::string text() const;

  // Integers of the IR have no sign. This is the one that memory, parameters and aggregates give them.
  bool is_signed(ir::Type type) const { return type.is_int() && (signed_widths_ & type.bits) != 0; }

  ir::Type element(ir::Type whole, uint32_t index) const;  // A column is a vector, however its matrix lies.

  TypeName name(ir::Type type, bool is_signed);  // Of a value, whatever the type's layout.
  TypeName name(ir::Type type) { return name(type, is_signed(type)); }
  std::string declarator(const TypeName& type, std::string_view variable) const;  // "uint a[4]"

  // A block with the members of `structure`, under these names. Memory that GLSL cannot lay out is `unsupported`.
  BlockText block(ir::Type structure, ir::Space space, std::vector<std::string> names);
  const Layout& behind(ir::Type address) { return reference(address).layout; }  // A block that holds its pointee.

  bool has_coherent_buffers() const { return has_coherent_buffers_; }  // A barrier orders them.

  const ir::Module& module;
  const Style style;

 private:
  struct Reference {
    std::string name;
    Layout layout;
  };

  std::string numeric_name(ir::Type type, bool is_signed);
  std::string matrix_name(ir::Type type, bool is_transposed);
  std::string structure_name(const std::string& members);
  std::string padding_members(const std::vector<Padding>& padding);
  TypeName stored_name(const Layout& layout);
  const Reference& reference(ir::Type address);
  BlockText block(const std::vector<ir::Member>& members, ir::Space space, std::vector<std::string> names);
  std::string member_qualifiers(const ir::Member& member, uint32_t end, uint32_t alignment, bool in_row_major) const;
  std::string stage_modes() const;

  unsigned signed_widths_ = 0;
  bool has_coherent_buffers_ = false;
  std::set<std::string, std::less<>> extensions_;
  std::map<std::string, std::string> structures_;  // Their names, by their members.
  std::map<uint32_t, Reference> references_;       // By the pointer type's index.
  std::string types_, constants_, variables_;
};

std::string member_name(size_t index);
std::vector<std::string> member_names(size_t count);

}  // namespace lockstep::glsl
