// A file's own checks.
#include <fmt/format.h>

#include <cmath>

#include "compiler/ir/floats.h"
#include "interpreter/graphics/formats.h"
#include "oracle/test/script.h"

namespace lockstep {
namespace {

using Relation = Expect::Relation;
using Unit = Expect::Tolerance::Unit;

// A long double holds every 64-bit integer.
long double number_of(uint64_t bits, NumberFormat format) {
  switch (format.kind) {
    case NumberFormat::Kind::floating: return ir::to_double(bits, format.bits);
    case NumberFormat::Kind::signed_int: return static_cast<long double>(sign_extend(bits, format.bits));
    default: return static_cast<long double>(bits & low_mask(format.bits));
  }
}

std::string spelled(uint64_t bits, NumberFormat format) {
  if (format.kind == NumberFormat::Kind::signed_int) return fmt::format("{}", sign_extend(bits, format.bits));
  if (format.kind == NumberFormat::Kind::unsigned_int) return fmt::format("{}", bits & low_mask(format.bits));
  const double number = ir::to_double(bits, format.bits);
  return format.bits == 64 ? fmt::format("{}", number) : fmt::format("{}", static_cast<float>(number));
}

// A float's place in the order of all floats.
long double rank_of(uint64_t value, unsigned bits) {
  const auto magnitude = static_cast<long double>(value & low_mask(bits - 1));
  return value & sign_bit(bits) ? -magnitude : magnitude;
}

bool is_equal(uint64_t actual_bits, const Expect::Number& wanted, NumberFormat format) {
  const long double actual = number_of(actual_bits, format), expected = number_of(wanted.bits, format);
  if (actual == expected || std::isnan(actual) || std::isnan(expected)) {
    return actual == expected || (std::isnan(actual) && std::isnan(expected));
  }
  const double amount = wanted.tolerance.amount;
  if (wanted.tolerance.unit == Unit::ulp && format.kind == NumberFormat::Kind::floating) {
    return std::fabs(rank_of(actual_bits, format.bits) - rank_of(wanted.bits, format.bits)) <= amount;
  }
  const long double allowed = wanted.tolerance.unit == Unit::percent ? amount / 100 * std::fabs(expected) : amount;
  return std::isfinite(expected) && std::fabs(actual - expected) <= allowed;
}

bool holds(Relation relation, uint64_t actual_bits, const Expect::Number& wanted, NumberFormat format) {
  const long double actual = number_of(actual_bits, format), expected = number_of(wanted.bits, format);
  switch (relation) {
    case Relation::ne: return !is_equal(actual_bits, wanted, format);
    case Relation::lt: return actual < expected;
    case Relation::le: return actual <= expected;
    case Relation::gt: return actual > expected;
    case Relation::ge: return actual >= expected;
    default: return is_equal(actual_bits, wanted, format);
  }
}

std::optional<FailedExpect> compare_numbers(const Expect& expect, const Bytes& bytes) {
  static constexpr std::array<std::string_view, 7> prefixes{"",       "not ",      "below ", "at most ",
                                                            "above ", "at least ", ""};
  const unsigned size = expect.format.bits / 8U;
  for (const Expect::Number& wanted : expect.numbers) {
    const bool is_inside = size_t{wanted.offset} + size <= bytes.size();
    const uint64_t actual = is_inside ? read_bytes(&bytes[wanted.offset], size) : 0;
    if (is_inside && holds(expect.relation, actual, wanted, expect.format)) continue;
    const std::string expected =
        fmt::format("{}{}", prefixes[static_cast<size_t>(expect.relation)], spelled(wanted.bits, expect.format));
    return FailedExpect{expect.buffer,
                        wanted.offset,
                        size,
                        actual,
                        expected,
                        fmt::format("byte {} is {}, expected {}", wanted.offset,
                                    is_inside ? spelled(actual, expect.format) : "past the end", expected)};
  }
  return std::nullopt;
}

bool is_same(const uint8_t* a, const uint8_t* b, uint32_t size) {
  return size == 4 ? read_bytes(a, 4) == read_bytes(b, 4) : std::equal(a, a + size, b);
}

bool repeats_row_above(const Expect::Pixels& wanted, uint64_t y, uint32_t texel_size, const Bytes& bytes) {
  const uint64_t start = (y * wanted.row_length + wanted.x) * texel_size, size = uint64_t{wanted.width} * texel_size;
  if (start + size > bytes.size()) return false;
  const uint8_t* row = bytes.data() + start;
  return std::equal(row, row + size, row - uint64_t{wanted.row_length} * texel_size);
}

std::optional<FailedExpect> compare_pixels(const Expect& expect, const Expect::Pixels& wanted, const Bytes& bytes) {
  const graphics::Format& format = graphics::format_of(wanted.format);
  for (uint64_t y = wanted.y; y < uint64_t{wanted.y} + wanted.height; ++y) {
    if (y != wanted.y && repeats_row_above(wanted, y, format.bytes, bytes)) continue;  // Which was right.
    for (uint64_t x = wanted.x; x < uint64_t{wanted.x} + wanted.width; ++x) {
      const uint64_t index = y * wanted.row_length + x, at = index * format.bytes;
      if (x >= wanted.row_length || index >= bytes.size() / format.bytes) {
        return FailedExpect{.buffer = expect.buffer, .message = fmt::format("pixel ({}, {}) lies outside it", x, y)};
      }
      // The pixel to its left was right.
      if (x != wanted.x && is_same(&bytes[at], &bytes[at - format.bytes], format.bytes)) continue;
      for (const graphics::Channel& channel : format.channels) {
        if (channel.component >= wanted.color.size()) continue;
        const graphics::Known read = {graphics::read_bits(channel, &bytes[at])};
        const double whole = channel.is_signed() ? static_cast<double>(sign_extend(read.bits, 32)) : read.bits;
        const double actual = channel.is_integer() ? whole : read.real(), expected = wanted.color[channel.component];
        const Expect::Tolerance tolerance = wanted.tolerances[channel.component];
        const double scale = tolerance.unit == Unit::percent ? std::fabs(expected) / 100 : 1;
        if (std::fabs(actual - expected) <= tolerance.amount * scale) continue;
        const uint32_t offset = static_cast<uint32_t>(at) + (channel.is_whole_bytes() ? channel.first_bit / 8U : 0);
        const uint32_t size = channel.is_whole_bytes() ? channel.bits / 8U : std::min(format.bytes, 4U);
        return FailedExpect{expect.buffer,
                            offset,
                            size,
                            read_bytes(&bytes[offset], size),
                            fmt::format("{:.4g}", expected),
                            fmt::format("{} of pixel ({}, {}) is {:.4g}, expected {:.4g}", "RGBA"[channel.component], x,
                                        y, actual, expected)};
      }
    }
  }
  return std::nullopt;
}

// The greatest for the four channels of bytes, from 0 to 1.
double histogram_distance(const Bytes& bytes, const Bytes& other) {
  std::array<std::array<double, 256>, 4> surplus{};
  for (size_t at = 0; at < bytes.size(); ++at) {
    ++surplus[at % 4][bytes[at]];
    --surplus[at % 4][other[at]];
  }
  double greatest = 0;
  for (const std::array<double, 256>& bins : surplus) {
    double carried = 0, moved = 0;
    for (const double bin : bins) moved += std::fabs(carried += bin);
    greatest = std::max(greatest, moved);
  }
  return greatest * 4 / 256 / static_cast<double>(std::max<size_t>(bytes.size(), 1));
}

std::optional<FailedExpect> compare_buffers(const Expect& expect, const Bytes& bytes, const Bytes& other) {
  if (bytes.size() != other.size()) {
    return FailedExpect{.buffer = expect.buffer,
                        .message = fmt::format("{} bytes, expected {}", bytes.size(), other.size())};
  }
  if (bytes == other && expect.limit >= 0) return std::nullopt;
  if (expect.relation == Relation::emd) {
    const double distance = histogram_distance(bytes, other);
    if (distance <= expect.limit) return std::nullopt;
    return FailedExpect{
        .buffer = expect.buffer,
        .message = fmt::format("the histograms are {} apart, expected at most {}", distance, expect.limit)};
  }
  const unsigned size = bytes.size() % (expect.format.bits / 8U) == 0 ? expect.format.bits / 8U : 1;
  long double squares = 0;
  for (uint32_t at = 0; at < bytes.size(); at += size) {
    const uint64_t actual = read_bytes(&bytes[at], size), wanted = read_bytes(&other[at], size);
    if (actual == wanted) continue;
    if (expect.relation != Relation::rmse) {
      const std::string expected = spelled(wanted, expect.format);
      return FailedExpect{
          expect.buffer, at,
          size,          actual,
          expected,      fmt::format("byte {} is {}, expected {}", at, spelled(actual, expect.format), expected)};
    }
    squares += std::pow(number_of(actual, expect.format) - number_of(wanted, expect.format), 2);
  }
  const auto error = static_cast<double>(std::sqrt(squares * size / std::max<size_t>(bytes.size(), 1)));
  if (error <= expect.limit) return std::nullopt;
  return FailedExpect{.buffer = expect.buffer,
                      .message = fmt::format("root mean square error {}, expected at most {}", error, expect.limit)};
}

}  // namespace

std::optional<FailedExpect> check_expect(const Test& test, const Expect& expect, const Bytes& bytes,
                                         const Bytes* other_bytes) {
  auto failed = other_bytes     ? compare_buffers(expect, bytes, *other_bytes)
                : expect.pixels ? compare_pixels(expect, *expect.pixels, bytes)
                                : compare_numbers(expect, bytes);
  if (failed) {
    failed->other_buffer = expect.other_buffer;
    const std::string place = expect.line ? fmt::format("line {}: ", expect.line) : "";
    failed->message = fmt::format("{}buffer {}: {}", place, test.buffers[expect.buffer].name, failed->message);
  }
  return failed;
}

}  // namespace lockstep
