#include "compiler/ir/text/type_parser.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/text/numbers.h"
#include "compiler/ir/text/words.h"

namespace lockstep::ir::text {
namespace {

constexpr uint64_t max_type_depth = 64, max_type_parts = 1 << 20, max_type_bytes = 1 << 30;

uint64_t padded(uint64_t bytes, uint64_t alignment) { return (bytes + alignment - 1) / alignment * alignment; }

}  // namespace

TypeParser::Extent TypeParser::extent(Type type) const {
  if (type.is_numeric()) return {.bytes = types_.size(type)};
  return extents_[type.index];
}

void TypeParser::check(const Token& start, const Extent& extent) const {
  if (extent.depth > max_type_depth) lexer_.fail(start, fmt::format("types nest more than {} deep", max_type_depth));
  if (extent.parts > max_type_parts) lexer_.fail(start, fmt::format("the type has over {} members", max_type_parts));
  if (extent.bytes > max_type_bytes) lexer_.fail(start, "the type is larger than 1 GiB");
}

Type TypeParser::record(Type type, const Extent& extent) {
  if (extents_.size() <= type.index) extents_.resize(type.index + 1);
  extents_[type.index] = extent;
  return type;
}

Space TypeParser::take_space() {
  const std::optional<Space> space = meaning_of<Space>(space_words, lexer_.peek().text);
  if (!space)
    lexer_.fail_expected("function, private, shared, storage, uniform, push, global, input, output or opaque");
  lexer_.take();
  return *space;
}

void TypeParser::take_definition() {
  const Token name = lexer_.expect(TokenKind::word, "a name for the type");
  lexer_.expect("=");
  const Type type = take_type();
  if (numeric_type_named(name.text) || !named_.emplace(name.text, type).second) {
    lexer_.fail(name, fmt::format("type {} is already defined", name.text));
  }
}

Type TypeParser::take_type(unsigned depth) {
  const Token start = lexer_.peek();
  check(start, {.depth = depth});
  if (lexer_.accept("ptr")) return take_pointer(depth);
  if (lexer_.accept("[") || lexer_.accept("matrix") || lexer_.accept("strided")) return take_sequence(start, depth);
  if (lexer_.accept("{")) return take_structure(start, depth);
  lexer_.expect(TokenKind::word, "a type");
  if (const std::optional<Type> numeric = numeric_type_named(start.text)) return *numeric;
  const auto found = named_.find(start.text);
  if (found == named_.end()) lexer_.fail(start, fmt::format("unknown type '{}'", start.text));
  return found->second;
}

Type TypeParser::take_pointer(unsigned depth) {
  const Token start = lexer_.peek();
  lexer_.expect("<");
  const Space space = take_space();
  lexer_.expect(",");
  const Type pointee = take_type(depth + 1);
  lexer_.expect(">");
  const Extent own{.depth = extent(pointee).depth + 1, .bytes = 8};
  check(start, own);
  return record(types_.pointer(space, pointee), own);
}

Type TypeParser::take_sequence(const Token& start, unsigned depth) {
  const bool is_array = start.text == "[", is_matrix = start.text == "matrix";
  if (!is_array) lexer_.expect("<");
  uint32_t length = 0, stride = 0;
  if (!is_array || lexer_.at(TokenKind::number)) {
    length = lexer_.take_u32();
    lexer_.expect("x");
  }
  const Type element = take_type(depth + 1);
  lexer_.accept_field("stride", stride);
  const bool row_major = is_matrix && lexer_.accept("row_major");
  lexer_.expect(is_array ? "]" : ">");

  if (!is_array && (length == 0 || length > max_components || !element.is_numeric())) {
    lexer_.fail(start, fmt::format("{} takes 1 to {} scalars or vectors", start.text, max_components));
  }
  const Extent inner = extent(element);
  const uint64_t step = std::max<uint64_t>(stride, padded(inner.bytes, std::max(types_.alignment(element), 1U)));
  const Extent own{inner.depth + 1, inner.parts + 1, step * std::max(is_array ? length : max_components, 1U)};
  check(start, own);
  if (is_array) return record(types_.array(element, length, stride), own);
  if (is_matrix) return record(types_.matrix(element, length, stride, row_major), own);
  if (element.components != 1) lexer_.fail(start, "the components of a strided vector are scalars");
  return record(types_.strided_vector(element, length, stride), own);
}

Type TypeParser::take_structure(const Token& start, unsigned depth) {
  std::vector<Member> members;
  std::vector<Type> member_types;
  size_t placed = 0;
  uint32_t size = 0;
  Extent own{.depth = 1};
  while (!lexer_.at("}") && !lexer_.accept_field("size", size)) {
    Member member{take_type(depth + 1)};
    if (lexer_.accept("at")) {
      member.offset = lexer_.take_u32();
      ++placed;
    }
    const Extent inner = extent(member.type);
    own = {std::max(own.depth, inner.depth + 1), own.parts + inner.parts,
           padded(std::max<uint64_t>(own.bytes, member.offset) + inner.bytes, 8)};
    members.push_back(member);
    member_types.push_back(member.type);
    if (!lexer_.accept(",")) break;
  }
  lexer_.expect("}");
  own.bytes = std::max<uint64_t>(own.bytes, size);
  check(start, own);
  if (placed == 0 && size == 0) return record(types_.structure(member_types), own);
  if (placed != members.size()) lexer_.fail(start, "with an offset or a size, every member needs its 'at OFFSET'");
  return record(types_.structure_at(std::move(members), size), own);
}

}  // namespace lockstep::ir::text
