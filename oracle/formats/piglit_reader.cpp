// Turns OpenCL C with piglit's header into a test: each [test] is a dispatch on buffers of its own, then its checks.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/floats.h"
#include "oracle/formats/parts.h"
#include "oracle/formats/piglit_header.h"
#include "oracle/formats/readers.h"

namespace lockstep::formats {
namespace piglit {
namespace {

constexpr uint32_t chosen_group_limit = 64;
constexpr uint8_t unwritten_byte = 0xCD;  // In outputs, so that a missing store of 0 shows.

class SectionBuilder {
 public:
  SectionBuilder(Test& test, const Section& section, size_t number) : test_(test), section_(section), number_(number) {}

  void build(const spirv::Binary& binary) {
    if (section_.must_fail) unsupported(place() + "not supported: expect_test_fail");
    if (section_.kernel.empty()) reject(place() + "the test has no kernel_name");
    dispatch_.program = program(binary);
    const std::array<uint32_t, 3> local = test_.programs[dispatch_.program].module.workgroup_size;
    for (uint32_t i = 0; i < section_.dimensions; ++i) {
      const uint32_t global = section_.global_size[i];
      if (global == 0 || global % local[i] != 0) {
        reject(place() +
               fmt::format("the global size {} is no positive multiple of the local size {}", global, local[i]));
      }
      dispatch_.launch.groups[i] = global / local[i];
    }
    for (const Argument& argument : section_.arguments) {
      if (!argument.is_output && !argument.is_null) bind(argument, lay_out(argument.type, argument.scalars));
    }
    std::vector<Expect> checks;
    for (const Argument& argument : section_.arguments) {
      if (argument.is_output) append_checks(argument, checks);
    }
    test_.commands.emplace_back(std::move(dispatch_));
    test_.commands.insert(test_.commands.end(), checks.begin(), checks.end());
  }

 private:
  std::string place() const { return fmt::format("{}:{}: ", test_.path, section_.line); }

  spirv::KernelShape shape() const {
    spirv::KernelShape shape{.dimensions = section_.dimensions};
    uint32_t room = chosen_group_limit;
    for (uint32_t i = 0; i < section_.dimensions; ++i) {
      uint32_t divisor = room;
      while (section_.global_size[i] % divisor != 0) --divisor;
      room /= divisor;
      shape.local_size[i] = section_.local_size[0] != 0 ? section_.local_size[i] : divisor;
      shape.global_offset[i] = section_.global_offset[i];
    }
    // NULL stands for local memory of the buffer's size, or for a null pointer; the kernel's signature says which.
    for (const Argument& argument : section_.arguments) {
      if (!argument.is_null) continue;
      shape.local_bytes.resize(std::max<size_t>(shape.local_bytes.size(), argument.index + 1));
      shape.local_bytes[argument.index] = static_cast<uint32_t>(argument.length * argument.type.bytes());
    }
    return shape;
  }

  uint32_t program(const spirv::Binary& binary) {
    spirv::EntryPoint entry{.name = section_.kernel, .kernel = shape()};
    const Result<uint32_t> index = add_program(test_, section_.kernel, binary, entry);
    if (index || section_.local_size[0] != 0) return *index;
    entry.kernel.local_size = {1, 1, 1};  // Gives way to a size that the kernel requires.
    return add_program(test_, section_.kernel, binary, entry).or_throw();
  }

  uint32_t bind(const Argument& argument, Bytes bytes) {
    const std::string name = fmt::format("test{}_arg{}", number_, argument.index);
    if (index_named(test_.buffers, name)) {
      reject(fmt::format("{}:{}: argument {} is given twice", test_.path, argument.line, argument.index));
    }
    const uint32_t buffer = add_buffer(test_, {name, std::move(bytes), argument.type.scalar});
    dispatch_.launch.bindings.push_back({{.binding = argument.index}, buffer});
    return buffer;
  }

  void append_checks(const Argument& argument, std::vector<Expect>& checks) {
    const size_t size = argument.length * argument.type.bytes();
    const std::vector<Binding>& bindings = dispatch_.launch.bindings;
    const auto input = std::find_if(bindings.begin(), bindings.end(),
                                    [&](const Binding& binding) { return binding.resource.binding == argument.index; });
    const uint32_t buffer = input != bindings.end() ? input->buffer : bind(argument, Bytes(size, unwritten_byte));
    if (test_.buffers[buffer].bytes.size() != size) {
      reject(fmt::format("{}:{}: arg_in and arg_out {} differ in size", test_.path, argument.line, argument.index));
    }
    Expect expect{.line = argument.line, .buffer = buffer, .format = argument.type.scalar};
    // piglit's runner accepts any number where a NaN is expected, and tests rely on it: one expects NaN of 4 / 0.
    Expect nans = expect;
    nans.advisory = true;
    for (size_t i = 0; i < argument.scalars.size(); ++i) {
      const bool is_nan = argument.type.is_float() && ir::is_nan(argument.scalars[i], expect.format.bits);
      (is_nan ? nans : expect)
          .numbers.push_back(
              {static_cast<uint32_t>(argument.type.offset_of(i)), argument.scalars[i], argument.tolerance});
    }
    if (!expect.numbers.empty()) checks.push_back(std::move(expect));
    if (!nans.numbers.empty()) checks.push_back(std::move(nans));
  }

  Test& test_;
  const Section& section_;
  size_t number_;
  Dispatch dispatch_;
};

Test build_test(const Header& header, const spirv::Source& source, const std::string& path,
                const LoadOptions& options) {
  const spirv::Binary binary = spirv::compile_opencl(source, header.build_options).or_throw();
  if (header.tests.empty()) return bare_test(binary, path, options);
  Test test{.path = path};
  for (size_t i = 0; i < header.tests.size(); ++i) SectionBuilder(test, header.tests[i], i + 1).build(binary);
  return test;
}

}  // namespace
}  // namespace piglit

Test read_opencl(std::string_view text, const std::string& path, const LoadOptions& options) {
  piglit::Header header;
  // Doxygen comments open in the same way.
  const size_t config = text.find("[config]");
  const size_t open = config == std::string_view::npos ? config : text.rfind("/*!", config);
  if (open != std::string_view::npos) {
    const auto line = static_cast<uint32_t>(1 + std::count(text.data(), text.data() + open, '\n'));
    const size_t close = text.find("!*/", config);
    if (close == std::string_view::npos) reject(fmt::format("{}:{}: the header has no closing !*/", path, line));
    header = piglit::read_header({text.substr(open + 3, close - open - 3), path, line});
  }
  return piglit::build_test(header, {text, path, 1, options.flags}, path, options);
}

Test read_program_test(std::string_view text, const std::string& path, const LoadOptions& options) {
  const piglit::Header header = piglit::read_header({text, path});
  if (header.source_path.empty()) reject(fmt::format("{}:1: [config] has no program_source_file", path));
  return piglit::build_test(header, {header.source, header.source_path, 1, options.flags}, path, options);
}

}  // namespace lockstep::formats
