// Reads AmberScript's BUFFER, IMAGE, STRUCT and EXPECT.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "compiler/ir/text/words.h"
#include "interpreter/graphics/image.h"
#include "oracle/formats/amber_script.h"
#include "support/files.h"

namespace lockstep::formats::amber {
namespace {

// By GLSL's rules, unless the structure gives offsets. Returns its alignment.
uint32_t append_member(const Script& script, std::string_view name, bool std140, std::optional<uint32_t> place,
                       DataType& whole, uint32_t& end) {
  if (whole.members.size() > 4096) script.in.refuse("a STRUCT of more than 4096 numbers");
  DataType part;
  uint32_t alignment = std140 ? 16 : 1, size = 0;
  if (const std::optional<uint32_t> inner = index_named(script.structures, name)) {
    const Structure& structure = script.structures[*inner];
    for (const Structure::Member& member : structure.members) {
      alignment = std::max(alignment, append_member(script, member.type, std140, member.offset, part, size));
    }
    size = std::max(size, structure.stride.value_or(align_up(size, alignment)));
  } else {
    const DataType plain = amber_type(name, std140).value_or(DataType());
    for (uint32_t i = 0; i < plain.scalars(); ++i) {
      part.members.push_back(plain.scalar);
      part.offsets.push_back(static_cast<uint32_t>(plain.offset_of(i)));
    }
    alignment = static_cast<uint32_t>(plain.offset_of(plain.rows));
    size = plain.columns == 1 ? plain.rows * plain.scalar_bytes() : static_cast<uint32_t>(plain.bytes());
  }
  const uint32_t start = place.value_or(align_up(end, alignment));
  if (start < end || start > 1 << 20 || size > 1 << 20)
    script.in.fail("a STRUCT's members overlap, or take more than 1 MiB");
  whole.members.insert(whole.members.end(), part.members.begin(), part.members.end());
  for (const uint32_t offset : part.offsets) whole.offsets.push_back(start + offset);
  end = start + size;
  return alignment;
}

DataType take_type(Script& script) {
  ScriptText& in = script.in;
  const std::string_view name = in.take("a data type");
  const bool std140 = in.accept("STD140");
  if (!std140) in.accept("STD430");
  if (index_named(script.structures, name)) {
    DataType type;
    uint32_t size = 0;
    append_member(script, name, std140, 0, type, size);
    type.offsets.push_back(size);
    type.scalar = type.members[0];
    type.rows = static_cast<uint32_t>(type.members.size());
    for (const NumberFormat member : type.members) {
      if (member.bits != type.scalar.bits) in.refuse("a STRUCT with numbers of several widths");
    }
    return type;
  }
  if (const std::optional<DataType> type = amber_type(name, std140)) return *type;
  if (name.find("_PACK") != std::string_view::npos) in.refuse(fmt::format("the image format {}", name));
  in.fail(fmt::format("unknown data type '{}'", name));
}

Bytes take_data(ScriptText& in, const DataType& type) {
  Bytes bytes;
  size_t count = 0;
  for (const uint32_t line = in.line(); continues_block(in, "DATA", line); ++count)
    lay_out_next(type, count, take_amber_scalar(in, type.scalar_at(count)), bytes);
  if (count % type.scalars() != 0) in.fail(fmt::format("{} values do not fill elements of {}", count, type.scalars()));
  return bytes;
}

Bytes take_series(ScriptText& in, const DataType& type, size_t count) {
  if (type.scalars() != 1) in.fail("SERIES_FROM needs a scalar type");
  Bytes bytes(count * type.bytes());
  if (type.is_float()) {
    double value = take_real(in, "a first value");
    in.expect("INC_BY");
    const double step = take_real(in, "a step");
    for (size_t i = 0; i < count; ++i, value += step)
      lay_out_next(type, i, amber_float_bits(value, type.scalar.bits), bytes);
  } else {
    const uint64_t first = take_scalar(in, type.scalar);
    in.expect("INC_BY");
    const uint64_t step = take_scalar(in, type.scalar);
    for (size_t i = 0; i < count; ++i) lay_out_next(type, i, first + i * step, bytes);
  }
  return bytes;
}

Bytes take_fill(ScriptText& in, const DataType& type, size_t count) {
  std::vector<uint64_t> scalars;
  for (uint32_t i = 0; i < type.scalars(); ++i) {
    ScriptText again = in;
    scalars.push_back(take_amber_scalar(i + 1 < type.scalars() ? again : in, type.scalar_at(i)));
  }
  Bytes bytes = lay_out(type, scalars);
  size_t done = bytes.size();
  for (bytes.resize(count * done); done < bytes.size(); done *= 2)
    std::copy_n(bytes.data(), std::min(done, bytes.size() - done), bytes.data() + done);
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
  Bytes bytes;
  for (size_t i = 0; numbers.next_word_anywhere(); ++i)
    lay_out_next(type, i, take_amber_scalar(numbers, type.scalar_at(i)), bytes);
  return bytes;
}

Bytes take_elements(ScriptText& in, const DataType& type, size_t count) {
  if (in.accept("FILE")) return take_file(in, type);
  if (in.accept("SERIES_FROM")) return take_series(in, type, count);
  if (!in.accept("FILL")) in.fail_expected("FILL, SERIES_FROM or FILE");
  return take_fill(in, type, count);
}

Bytes take_contents(ScriptText& in, const DataType& type, size_t room, graphics::View& image) {
  if (in.accept("DATA")) return take_data(in, type);
  if (in.accept("FILE")) return take_file(in, type);
  size_t count = 0;
  if (in.accept("WIDTH")) {
    image.dimensions = 2;
    count = image.size[0] = in.take_u32("a width");
    in.expect("HEIGHT");
    count *= image.size[1] = in.take_u32("a height");
  } else {
    if (!in.accept("SIZE")) in.fail_expected("DATA or SIZE");
    count = in.take_u32("a number of elements");
  }
  if (count > room / type.bytes()) in.refuse(too_many_buffer_bytes);
  return take_elements(in, type, count);
}

size_t room_in(const Script& script) {
  return max_buffer_bytes - std::min(total_buffer_bytes(script.test), max_buffer_bytes);
}

bool accept_image_option(ScriptText& in, graphics::View& image) {
  if (in.accept("SAMPLES")) {
    if (in.take_u32("a number of samples") != 1) in.refuse("multisampled images");
    return true;
  }
  if (!in.accept("MIP_LEVELS")) return false;
  const uint32_t levels = in.take_u32("a number of levels");
  if (levels == 0 || levels > 16) in.fail("an image has 1 to 16 levels");
  image.levels = static_cast<uint8_t>(levels);
  return true;
}

void read_buffer_comparison(Script& script, Expect& expect) {
  ScriptText& in = script.in;
  expect.other_buffer = take_known_name(in, script.test.buffers, "buffer");
  if (script.test.buffers[expect.buffer].bytes.size() != script.test.buffers[*expect.other_buffer].bytes.size()) {
    in.fail("the two buffers differ in size");
  }
  if (expect.relation == Expect::Relation::eq) return;
  in.expect("TOLERANCE");
  expect.limit = take_real(in, "a tolerance");
  // The mean is over all numbers here and leaves out the padding in Amber.
  const DataType& type = script.buffer_types[expect.buffer];
  if (expect.relation == Expect::Relation::emd && (type.rows != 4 || type.scalar.bits != 8))
    in.fail("histograms need four channels of 8 bits");
  if (type.padded) expect.limit *= std::sqrt(type.rows / 4.0);
}

void read_pixel_comparison(Script& script, Expect& expect, uint32_t x) {
  constexpr Expect::Tolerance default_tolerance{.amount = 0.002};
  ScriptText& in = script.in;
  const graphics::View& image = script.images[expect.buffer];
  Expect::Pixels pixels{script.buffer_types[expect.buffer].format, image.size[0], x, in.take_u32("a row")};
  in.expect("SIZE");
  pixels.width = in.take_u32("a width");
  pixels.height = in.take_u32("a height");
  if (pixels.format == 0 || image.dimensions == 0) in.fail("only an image has pixels");
  if (uint64_t{x} + pixels.width > image.size[0] || uint64_t{pixels.y} + pixels.height > image.size[1]) {
    in.fail(fmt::format("the rectangle lies outside the {} by {} pixels", image.size[0], image.size[1]));
  }
  const bool has_alpha = in.accept("EQ_RGBA");
  if (!has_alpha && !in.accept("EQ_RGB")) in.fail_expected("EQ_RGB or EQ_RGBA");
  while (pixels.color.size() < 3U + has_alpha)
    pixels.color.push_back(static_cast<float>(take_real(in, "a value from 0 to 255")) / 255);
  std::vector<Expect::Tolerance> tolerances{in.accept("TOLERANCE") ? take_amber_tolerance(in) : default_tolerance};
  while (tolerances.size() < 4 && !in.at_line_end()) tolerances.push_back(take_amber_tolerance(in));
  for (size_t c = 0; c < 4; ++c) pixels.tolerances[c] = tolerances[tolerances.size() == 4 ? c : 0];
  expect.pixels = std::move(pixels);
}

void read_number_comparison(Script& script, Expect& expect) {
  ScriptText& in = script.in;
  const uint32_t offset = in.take_u32("an offset in bytes");
  if (in.at_number()) return read_pixel_comparison(script, expect, offset);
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
  DataType type = script.buffer_types[expect.buffer];
  if (graphics::format_of(type.format).name == "D32_SFLOAT_S8_UINT") {
    constexpr NumberFormat depth{NumberFormat::Kind::floating};
    type = {.scalar = depth, .rows = 2, .members = {depth, {.bits = 8}}, .offsets = {0, 4, 8}};
  }
  const std::vector<Expect> parts = take_amber_expectations(in, type, offset, tolerance, expect);
  script.test.commands.insert(script.test.commands.end(), parts.begin(), parts.end() - 1);
  expect = parts.back();
  const Buffer& buffer = script.test.buffers[expect.buffer];
  const size_t end = size_t{expect.numbers.back().offset} + expect.format.bits / 8;
  if (end > buffer.bytes.size()) {
    in.fail(fmt::format("the check reads up to byte {}, and {} has {}", end, buffer.name, buffer.bytes.size()));
  }
}

}  // namespace

uint32_t add_typed_buffer(Script& script, Buffer buffer, const DataType& type) {
  if (buffer.bytes.size() > room_in(script)) script.in.refuse(too_many_buffer_bytes);
  buffer.format = type.scalar;
  script.buffer_types.push_back(type);
  script.images.emplace_back();
  return add_buffer(script.test, std::move(buffer));
}

void resize_image(Script& script, uint32_t buffer, std::array<uint32_t, 3> size) {
  graphics::View& image = script.images[buffer];
  Bytes& bytes = script.test.buffers[buffer].bytes;
  image.format = script.buffer_types[buffer].format;
  if (image.format == 0 || script.buffer_types[buffer].padded) script.in.refuse("an image of this data type");
  for (const uint32_t side : size) {
    if (side == 0) script.in.fail("an image has a side of 0");
    if (side > 1 << 15) script.in.refuse("an image of more than 32768 texels a side");
  }
  image.size = size;
  if (graphics::image_bytes(image) > room_in(script) + bytes.size()) script.in.refuse(too_many_buffer_bytes);
  bytes.resize(graphics::image_bytes(image));
}

void read_buffer(Script& script) {
  ScriptText& in = script.in;
  Buffer buffer{take_new_name(in, script.test.buffers, "buffer")};
  const bool is_format = in.accept("FORMAT");
  if (!is_format && !in.accept("DATA_TYPE")) in.fail_expected("DATA_TYPE or FORMAT");
  const DataType type = take_type(script);
  graphics::View image;
  while (is_format && accept_image_option(in, image)) {
  }
  if (!is_format || in.peek() == "FILE") buffer.bytes = take_contents(in, type, room_in(script), image);
  const uint32_t added = add_typed_buffer(script, std::move(buffer), type);
  script.images[added] = image;
}

void read_image(Script& script) {
  ScriptText& in = script.in;
  Buffer buffer{take_new_name(in, script.test.buffers, "buffer")};
  std::optional<DataType> type;
  graphics::View image{.dimensions = 2};
  while (!in.at_line_end() && !is_among(in.peek(), "DATA FILL SERIES_FROM FILE")) {
    if (in.accept("FORMAT") || in.accept("DATA_TYPE")) {
      type = take_type(script);
    } else if (is_among(in.peek(), "DIM_1D DIM_2D DIM_3D")) {
      image.dimensions = static_cast<uint8_t>(in.take("a dimension")[4] - '0');
    } else if (in.accept("DIM_CUBE")) {
      image.is_cube = true;
    } else if (in.accept("LAYERS")) {
      image.layers = in.take_u32("a number of layers");
      if (image.layers == 0 || image.layers > 2048) in.fail("an image has 1 to 2048 layers");
    } else if (is_among(in.peek(), "WIDTH HEIGHT DEPTH")) {
      const size_t axis = std::string_view("WHD").find(in.take("a side")[0]);
      image.size[axis] = in.take_u32("a number of texels");
    } else if (!accept_image_option(in, image)) {
      in.fail_expected("FORMAT, DATA_TYPE, DIM_2D, WIDTH, HEIGHT, DEPTH, MIP_LEVELS, DATA or FILL");
    }
  }
  if (!type) in.fail_expected("FORMAT or DATA_TYPE");
  if (image.is_cube && (image.dimensions != 2 || image.size[0] != image.size[1]))
    in.fail("the faces of a cube are squares");
  if (image.has_slices() && (image.dimensions == 3 || image.size[image.dimensions] != 1))
    in.fail("only 1D and 2D images have layers");
  const uint32_t added = add_typed_buffer(script, std::move(buffer), *type);
  script.images[added] = image;
  resize_image(script, added, image.size);
  if (in.at_line_end()) return;
  const size_t texels = size_t{image.size[0]} * image.size[1] * image.size[2] * image.slices();
  const Bytes contents = in.accept("DATA") ? take_data(in, *type) : take_elements(in, *type, texels);
  if (contents.size() != texels * type->bytes())
    in.fail(fmt::format("the image has {} texels, and the data {}", texels, contents.size() / type->bytes()));
  Bytes& bytes = script.test.buffers[added].bytes;
  std::copy_n(contents.begin(), std::min(contents.size(), bytes.size()), bytes.begin());
}

void read_structure(Script& script) {
  ScriptText& in = script.in;
  Structure structure{take_new_name(in, script.structures, "structure")};
  if (in.accept("STRIDE")) structure.stride = in.take_u32("a stride");
  for (const uint32_t line = in.line(); continues_block(in, "STRUCT", line); in.expect_line_end()) {
    if (in.peek().ends_with(']')) in.refuse("arrays in a STRUCT");
    if (!index_named(script.structures, in.peek()) && !amber_type(in.peek(), false)) in.fail_expected("a type or END");
    Structure::Member& member = structure.members.emplace_back(Structure::Member{std::string(in.take("a type"))});
    in.take("the member's name");
    if (in.accept("OFFSET")) member.offset = in.take_u32("an offset");
    if (is_among(in.peek(), "ARRAY_STRIDE MATRIX_STRIDE")) in.refuse("strides of a STRUCT's members");
  }
  if (structure.members.empty()) in.fail("a STRUCT needs a member");
  if (script.structures.size() == 256) in.refuse("more than 256 STRUCTs");
  script.structures.push_back(std::move(structure));
}

void read_expect(Script& script) {
  ScriptText& in = script.in;
  Expect expect{.line = in.line(), .buffer = take_known_name(in, script.test.buffers, "buffer")};
  expect.format = script.buffer_types[expect.buffer].scalar;
  if (in.accept("EQ_HISTOGRAM_EMD_BUFFER")) expect.relation = Expect::Relation::emd;
  if (in.accept("RMSE_BUFFER")) expect.relation = Expect::Relation::rmse;
  if (expect.relation != Expect::Relation::eq || in.accept("EQ_BUFFER")) {
    read_buffer_comparison(script, expect);
  } else {
    if (!in.accept("IDX")) in.fail_expected("IDX, EQ_BUFFER or RMSE_BUFFER");
    read_number_comparison(script, expect);
  }
  script.test.commands.emplace_back(std::move(expect));
}

}  // namespace lockstep::formats::amber
