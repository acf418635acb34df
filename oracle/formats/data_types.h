// The types of the data in scripts, and their numbers.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "oracle/formats/script_text.h"
#include "oracle/test/test.h"

namespace lockstep::formats {

// A scalar, a vector or a matrix. Data lists its scalars one after another, without the padding.
struct DataType {
  NumberFormat scalar;
  uint32_t rows = 1, columns = 1;
  bool padded = false;  // Each column takes the room of four scalars.

  uint8_t format = 0;                 // As texels or vertices; 0 if it can be neither.
  std::vector<NumberFormat> members;  // Of a structure, whose scalars are all of one size and count as rows.
  std::vector<uint32_t> offsets;      // Of a structure: for each scalar, and last its size.

  uint32_t scalar_bytes() const { return scalar.bits / 8U; }
  uint32_t scalars() const { return rows * columns; }
  size_t offset_of(size_t i) const {
    if (!offsets.empty()) return i / rows * offsets.back() + offsets[i % rows];
    return (i / rows * (padded ? 4 : rows) + i % rows) * scalar_bytes();
  }
  size_t bytes() const { return offset_of(scalars()); }
  NumberFormat scalar_at(size_t i) const { return members.empty() ? scalar : members[i % rows]; }
  bool is_float() const { return scalar.kind == NumberFormat::Kind::floating; }
};

std::optional<DataType> amber_type(std::string_view name, bool std140);     // "vec3<float>[]", "R8G8_UINT"
std::optional<DataType> vkscript_type(std::string_view name, bool std140);  // "u16vec3", "mat2x4"
std::optional<DataType> opencl_type(std::string_view name);                 // "uchar16"

// Whole elements, with zeros in the padding.
Bytes lay_out(const DataType& type, const std::vector<uint64_t>& scalars);
void lay_out_next(const DataType& type, size_t index, uint64_t scalar, Bytes& bytes);  // The same, one by one.

// In scripts a hexadecimal integer is a number wherever it stands, and never a float's bits.
std::optional<double> parse_real(std::string_view word);
double take_real(ScriptText& in, std::string_view what);
uint64_t take_scalar(ScriptText& in, NumberFormat format);

// Amber stores a half by cutting off the bits of a float, and flushes denormals.
uint64_t amber_float_bits(double value, unsigned bits);
uint64_t take_amber_scalar(ScriptText& in, NumberFormat format);

Expect::Tolerance take_amber_tolerance(ScriptText& in);  // "0.1" or "2%"

// The rest of the line as the numbers of a check that starts at byte `offset`. Without a tolerance floats get Amber's.
// Each run of one format makes a check of its own.
std::vector<Expect> take_amber_expectations(ScriptText& in, const DataType& type, uint32_t offset,
                                            std::optional<Expect::Tolerance> tolerance, const Expect& like);

}  // namespace lockstep::formats
