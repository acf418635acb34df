// Reads AmberScript's BUFFER and EXPECT.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compiler/ir/text/words.h"
#include "oracle/formats/amber_script.h"
#include "support/files.h"

namespace lockstep::formats::amber {
namespace {

DataType take_type(ScriptText& in) {
  const std::string_view name = in.take("a data type");
  const bool std140 = in.accept("STD140");
  if (!std140) in.accept("STD430");
  if (const std::optional<DataType> type = amber_type(name, std140)) return *type;
  if (name.find("_PACK") != std::string_view::npos || name.starts_with("D16") || name.starts_with("D24") ||
      name.starts_with("D32")) {
    in.refuse(fmt::format("the image format {}", name));
  }
  in.fail(fmt::format("unknown data type '{}'", name));
}

Bytes take_data(ScriptText& in, const DataType& type) {
  std::vector<uint64_t> scalars;
  for (const uint32_t line = in.line(); continues_block(in, "DATA", line);) {
    scalars.push_back(take_amber_scalar(in, type.scalar));
  }
  if (scalars.size() % type.scalars() != 0) {
    in.fail(fmt::format("{} values do not fill elements of {}", scalars.size(), type.scalars()));
  }
  return lay_out(type, scalars);
}

Bytes take_series(ScriptText& in, const DataType& type, size_t count) {
  if (type.scalars() != 1) in.fail("SERIES_FROM needs a scalar type");
  std::vector<uint64_t> scalars(count);
  if (type.is_float()) {
    double value = take_real(in, "a first value");
    in.expect("INC_BY");
    const double step = take_real(in, "a step");
    for (size_t i = 0; i < count; ++i, value += step) scalars[i] = amber_float_bits(value, type.scalar.bits);
  } else {
    const uint64_t first = take_scalar(in, type.scalar);
    in.expect("INC_BY");
    const uint64_t step = take_scalar(in, type.scalar);
    for (size_t i = 0; i < count; ++i) scalars[i] = first + i * step;
  }
  return lay_out(type, scalars);
}

Bytes take_fill(ScriptText& in, const DataType& type, size_t count) {
  const Bytes element = lay_out(type, std::vector<uint64_t>(type.scalars(), take_amber_scalar(in, type.scalar)));
  Bytes bytes;
  bytes.reserve(count * element.size());
  for (size_t i = 0; i < count; ++i) bytes.insert(bytes.end(), element.begin(), element.end());
  return bytes;
}

// As in Amber, the file decides the size, whatever SIZE says.
Bytes take_file(ScriptText& in, const DataType& type) {
  const bool is_binary = in.accept("BINARY");
  if (!is_binary && !in.accept("TEXT")) {
    if (in.peek() == "PNG" || in.peek().ends_with(".png")) in.refuse("PNG images");
    in.fail_expected("TEXT or BINARY");
  }
  const std::string_view name = in.take("a file name");
  const std::string contents = in.read_named_file(name);
  if (is_binary) return {contents.begin(), contents.end()};
  const std::string text = normalize_text(contents);
  ScriptText numbers(text, beside(in.path(), name));
  std::vector<uint64_t> scalars;
  while (numbers.next_word_anywhere()) scalars.push_back(take_amber_scalar(numbers, type.scalar));
  return lay_out(type, scalars);
}

Bytes take_contents(ScriptText& in, const DataType& type, size_t room) {
  if (in.accept("DATA")) return take_data(in, type);
  if (in.accept("FILE")) return take_file(in, type);
  size_t count = 0;
  if (in.accept("WIDTH")) {
    count = in.take_u32("a width");
    in.expect("HEIGHT");
    count *= in.take_u32("a height");
  } else {
    if (!in.accept("SIZE")) in.fail_expected("DATA or SIZE");
    count = in.take_u32("a number of elements");
  }
  if (count > room / type.bytes()) in.refuse(too_many_buffer_bytes);
  if (in.accept("FILE")) return take_file(in, type);
  if (in.accept("SERIES_FROM")) return take_series(in, type, count);
  if (!in.accept("FILL")) in.fail_expected("FILL, SERIES_FROM or FILE");
  return take_fill(in, type, count);
}

void read_buffer_comparison(Script& script, Expect& expect) {
  ScriptText& in = script.in;
  expect.other_buffer = take_known_name(in, script.test.buffers, "buffer");
  if (script.test.buffers[expect.buffer].bytes.size() != script.test.buffers[*expect.other_buffer].bytes.size()) {
    in.fail("the two buffers differ in size");
  }
  if (expect.relation != Expect::Relation::rmse) return;
  in.expect("TOLERANCE");
  expect.limit = take_real(in, "a tolerance");
  // The mean is over all numbers here and leaves out the padding in Amber.
  const DataType& type = script.buffer_types[expect.buffer];
  if (type.padded) expect.limit *= std::sqrt(type.rows / 4.0);
}

void read_number_comparison(Script& script, Expect& expect) {
  ScriptText& in = script.in;
  const uint32_t offset = in.take_u32("an offset in bytes");
  if (in.at_number()) in.refuse("checks of pixels");
  std::optional<Expect::Tolerance> tolerance;
  if (in.accept("TOLERANCE")) {
    tolerance = take_amber_tolerance(in);
    while (in.at_number()) take_amber_tolerance(in);  // Amber applies the first to every component.
  }
  const auto relation =
      ir::text::meaning_of<Expect::Relation>(ir::text::Words<6>{"EQ", "NE", "LT", "LE", "GT", "GE"}, in.peek());
  if (!relation || (tolerance && relation != Expect::Relation::eq)) {
    in.fail_expected(tolerance ? "EQ" : "EQ, NE, LT, LE, GT or GE");
  }
  in.take("a comparison");
  expect.relation = *relation;
  const DataType& type = script.buffer_types[expect.buffer];
  take_amber_expectations(in, type, offset, tolerance, expect);
  const Buffer& buffer = script.test.buffers[expect.buffer];
  const size_t end = size_t{expect.numbers.back().offset} + type.scalar_bytes();
  if (end > buffer.bytes.size()) {
    in.fail(fmt::format("the check reads up to byte {}, and {} has {}", end, buffer.name, buffer.bytes.size()));
  }
}

}  // namespace

void read_buffer(Script& script) {
  ScriptText& in = script.in;
  Buffer buffer{take_new_name(in, script.test.buffers, "buffer")};
  const bool is_format = in.accept("FORMAT");
  if (!is_format && !in.accept("DATA_TYPE")) in.fail_expected("DATA_TYPE or FORMAT");
  const DataType type = take_type(in);
  buffer.format = type.scalar;
  if (is_format && !in.at_line_end()) in.refuse("images");
  const size_t used = std::min(total_buffer_bytes(script.test), max_buffer_bytes);
  if (!is_format) buffer.bytes = take_contents(in, type, max_buffer_bytes - used);
  if (buffer.bytes.size() > max_buffer_bytes - used) in.refuse(too_many_buffer_bytes);
  add_buffer(script.test, std::move(buffer));
  script.buffer_types.push_back(type);
}

void read_expect(Script& script) {
  ScriptText& in = script.in;
  Expect expect{.line = in.line(), .buffer = take_known_name(in, script.test.buffers, "buffer")};
  expect.format = script.buffer_types[expect.buffer].scalar;
  if (in.peek() == "EQ_HISTOGRAM_EMD_BUFFER") in.refuse("comparing the histograms of images");
  if (in.accept("RMSE_BUFFER")) expect.relation = Expect::Relation::rmse;
  if (expect.relation == Expect::Relation::rmse || in.accept("EQ_BUFFER")) {
    read_buffer_comparison(script, expect);
  } else {
    if (!in.accept("IDX")) in.fail_expected("IDX, EQ_BUFFER or RMSE_BUFFER");
    read_number_comparison(script, expect);
  }
  script.test.commands.emplace_back(std::move(expect));
}

}  // namespace lockstep::formats::amber
