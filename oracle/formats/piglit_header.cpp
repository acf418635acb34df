#include "oracle/formats/piglit_header.h"

#include <fmt/format.h>

#include "compiler/ir/floats.h"
#include "compiler/ir/text/numbers.h"
#include "oracle/formats/parts.h"
#include "support/files.h"
#include "support/random.h"

namespace lockstep::formats::piglit {
namespace {

constexpr size_t max_scalars = size_t{1} << 24;  // In all of a file's arguments.
constexpr uint32_t max_arguments = 1024;
constexpr std::string_view known_extensions =
    "cl_khr_fp16 cl_khr_fp64 cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics "
    "cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics "
    "cl_khr_int64_base_atomics cl_khr_int64_extended_atomics";

class HeaderReader {
 public:
  explicit HeaderReader(ScriptText in) : in_(std::move(in)) {}

  Header read() {
    in_.next_word_anywhere();
    in_.expect("[config]");
    for (; in_.next_word_anywhere(); in_.expect_line_end()) {
      if (in_.accept("[test]")) {
        header_.tests.push_back(defaults_);
        header_.tests.back().line = in_.line();
        continue;
      }
      const std::string_view line = in_.rest_of_line();
      const size_t colon = line.find(':');
      if (colon == std::string_view::npos) in_.fail_expected("'key: value' or [test]");
      in_.skip(colon + 1);
      const std::string_view key = trimmed(line.substr(0, colon));
      const bool in_config = header_.tests.empty();
      if (!read_section_key(key, in_config ? defaults_ : header_.tests.back()) &&
          !(in_config && read_config_key(key))) {
        in_.fail(fmt::format("unknown key '{}' in {}", key, in_config ? "[config]" : "[test]"));
      }
    }
    return std::move(header_);
  }

 private:
  std::string take_text() {
    std::string text;
    while (!in_.at_line_end()) text.append(text.empty() ? "" : " ").append(in_.take("a word"));
    return text;
  }

  bool take_bool() {
    if (!is_among(in_.peek(), "true false 1 0")) in_.fail_expected("true or false");
    return is_among(in_.take("true or false"), "true 1");
  }

  std::array<uint32_t, 3> take_sizes() {
    std::array<uint32_t, 3> sizes{};
    for (size_t i = 0; i < sizes.size() && !in_.accept("NULL") && (i == 0 || !in_.at_line_end()); ++i) {
      sizes[i] = in_.take_u32("a size");
    }
    return sizes;
  }

  // The compiler's default is OpenCL C 1.2.
  void read_version(bool is_minimum) {
    const uint32_t version = in_.take_u32("a version such as 12");
    if (is_minimum ? version <= 12 : version >= 12) return;
    header_.build_options.insert(0, fmt::format("-cl-std=CL{}.{} ", version / 10, version % 10));
  }

  bool read_config_key(std::string_view key) {
    if (key == "build_options") {
      header_.build_options += take_text();
    } else if (key == "clc_version_min" || key == "clc_version_max") {
      read_version(key.ends_with("min"));
    } else if (key == "program_source_file") {
      const std::string name = take_text();
      header_.source = normalize_text(in_.read_named_file(name));
      header_.source_path = beside(in_.path(), name);
    } else if (key == "require_device_extensions" || key == "require_platform_extensions") {
      while (!in_.at_line_end()) {
        const std::string_view extension = in_.take("an extension");
        if (!is_among(extension, known_extensions)) in_.refuse(fmt::format("the extension {}", extension));
      }
    } else if (key == "need_image_support") {
      if (take_bool()) in_.refuse("images");
    } else if (key == "expect_build_fail") {
      if (take_bool()) in_.refuse("expect_build_fail, which leaves nothing to run");
    } else if (key == "device_regex" || key == "platform_regex") {
      in_.refuse(fmt::format("a test for certain devices ({}: {})", key, take_text()));
    } else if (key == "program_binary_file") {
      in_.refuse("a device's own binary (program_binary_file)");
    } else {
      return false;
    }
    return true;
  }

  bool read_section_key(std::string_view key, Section& section) {
    if (key == "name") {
      take_text();
    } else if (key == "kernel_name") {
      section.kernel = in_.take("the name of a kernel");
    } else if (key == "dimensions") {
      if (!is_among(in_.peek(), "1 2 3")) in_.fail_expected("1, 2 or 3");
      section.dimensions = in_.take_u32("1, 2 or 3");
    } else if (key == "global_size") {
      section.global_size = take_sizes();
    } else if (key == "local_size") {
      section.local_size = take_sizes();
    } else if (key == "global_offset") {
      section.global_offset = take_sizes();
    } else if (key == "expect_test_fail") {
      section.must_fail = take_bool();
    } else if ((key == "arg_in" || key == "arg_out") && !header_.tests.empty()) {
      section.arguments.push_back(take_argument(key == "arg_out"));
    } else {
      return false;
    }
    return true;
  }

  void read_type(Argument& argument) {
    if (is_among(in_.peek(), "image sampler")) in_.refuse(fmt::format("{}s", in_.peek()));
    const bool is_buffer = in_.accept("buffer");
    const std::string_view word = in_.peek();
    const size_t open = is_buffer && word.ends_with(']') ? word.find('[') : std::string_view::npos;
    const std::optional<DataType> type = opencl_type(word.substr(0, open));
    std::optional<uint64_t> length;
    if (!is_buffer) length = 1;
    if (open != std::string_view::npos)
      length = ir::text::parse_unsigned(word.substr(open + 1, word.size() - open - 2));
    if (!type || !length) in_.fail_expected(is_buffer ? "a type and length such as int4[8]" : "a type such as int4");
    in_.take("a type");
    if (*length > (max_scalars - scalars_) / type->scalars()) in_.refuse("more than 16 million numbers in arguments");
    scalars_ += *length * type->scalars();
    argument.type = *type;
    argument.length = *length;
  }

  void read_values(Argument& argument) {
    const size_t count = argument.length * argument.type.scalars();
    const NumberFormat format = argument.type.scalar;
    std::vector<uint64_t>& scalars = argument.scalars;
    if (!argument.is_output && (in_.accept("random") || in_.accept("RANDOM"))) {
      for (Random random(in_.line()); scalars.size() < count;) {
        scalars.push_back(argument.type.is_float() ? ir::from_double(random.below(4096) / 16.0, format.bits)
                                                   : random.next());
      }
      return;
    }
    const bool repeats = in_.accept("repeat") || in_.accept("REPEAT");
    do {
      // piglit cuts an integer to its type, and its generated tests write 0xdead for a char.
      scalars.push_back(argument.type.is_float() ? take_scalar(in_, format)
                                                 : take_scalar(in_, {format.kind, 64}) & low_mask(format.bits));
    } while (!in_.at_line_end() && in_.peek() != "tolerance");
    if (!repeats && scalars.size() != count)
      in_.fail(fmt::format("{} values where the type holds {}", scalars.size(), count));
    for (size_t i = 0; scalars.size() < count; ++i) scalars.push_back(scalars[i]);
    scalars.resize(count);
  }

  Argument take_argument(bool is_output) {
    Argument argument{.line = in_.line(), .index = in_.take_u32("the number of an argument"), .is_output = is_output};
    if (argument.index >= max_arguments) in_.fail(fmt::format("a kernel has at most {} arguments", max_arguments));
    read_type(argument);
    argument.is_null = !is_output && (in_.accept("NULL") || in_.accept("null"));
    if (!argument.is_null) read_values(argument);
    if (in_.accept("tolerance")) {
      argument.tolerance.amount = take_real(in_, "a tolerance");
      if (in_.accept("ulp")) argument.tolerance.unit = Expect::Tolerance::Unit::ulp;
    }
    return argument;
  }

  ScriptText in_;
  Header header_;
  Section defaults_;
  size_t scalars_ = 0;
};

}  // namespace

Header read_header(ScriptText in) { return HeaderReader(std::move(in)).read(); }

}  // namespace lockstep::formats::piglit
