// Reads types, within limits that keep every size in 32 bits and every recursion over a type short.
#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "compiler/ir/text/lexer.h"
#include "compiler/ir/type.h"

namespace lockstep::ir::text {

class TypeParser {
 public:
  TypeParser(Lexer& lexer, TypeTable& types) : lexer_(lexer), types_(types) {}

  Type take_type(unsigned depth = 0);
  Space take_space();
  void take_definition();  // NAME = TYPE

 private:
  // Of a type with its names expanded.
  struct Extent {
    uint64_t depth = 0, parts = 1;
    uint64_t bytes = 0;  // An upper bound for its own layout and for the natural one.
  };

  Extent extent(Type type) const;
  void check(const Token& start, const Extent& extent) const;
  Type record(Type type, const Extent& extent);
  Type take_pointer(unsigned depth);
  Type take_sequence(const Token& start, unsigned depth);
  Type take_structure(const Token& start, unsigned depth);

  Lexer& lexer_;
  TypeTable& types_;
  std::unordered_map<std::string_view, Type> named_;
  std::vector<Extent> extents_;  // By index in the table.
};

}  // namespace lockstep::ir::text
