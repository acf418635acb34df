// Reads VkScript, Amber's older language: [require], a [compute shader] and a [test] of commands.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/text/numbers.h"
#include "compiler/ir/text/words.h"
#include "oracle/formats/amber_script.h"
#include "oracle/formats/readers.h"

namespace lockstep::formats {
namespace {

// GLSL has attributes such as [[unroll]].
bool starts_section(std::string_view line) { return line.starts_with('[') && !line.starts_with("[["); }

// Amber counts the N of "ssbo 0 N" in elements of the first type that the script uses for the buffer, even in a later
// probe, and scripts rely on it: some write past N bytes.
struct DeclaredSize {
  size_t elements = 0, element_bytes = 0;
};

class VkScriptReader {
 public:
  VkScriptReader(std::string_view text, const std::string& path) : in_(text, path), test_{.path = path} {}

  Test read(const spirv::BuildFlags& flags) {
    std::vector<spirv::Source> tests;
    while (in_.next_word_anywhere()) {
      const std::string_view line = in_.rest_of_line();
      const std::string_view section = trimmed(line.substr(0, line.find('#')));
      check_section(section);
      const spirv::Source body = in_.take_lines(starts_section);
      if (section == "[test]") tests.push_back(body);
      if (section == "[require]") read_requirements({body.text, body.path, body.first_line});
      if (section == "[compute shader]")
        shader_ = spirv::compile_glsl({body.text, body.path, body.first_line, flags}).or_throw();
      if (section == "[compute shader spirv]") shader_ = spirv::assemble(body).or_throw();
      if (section == "[compute shader spirv hex]") shader_ = amber::binary_from_hex(body);
    }
    const ScriptText end = in_;
    for (const spirv::Source& body : tests) {
      for (in_ = {body.text, body.path, body.first_line}; in_.next_word_anywhere(); in_.expect_line_end())
        read_command();
    }
    if (test_.commands.empty()) end.fail("the file ends without running a shader");
    return std::move(test_);
  }

 private:
  void check_section(std::string_view section) {
    const std::string_view first = section.substr(1, section.find_first_of(" ]") - 1);
    if (is_among(first, "vertex fragment geometry tessellation indices"))
      in_.refuse(fmt::format("graphics ({})", section));
    for (const std::string_view known : {"[require]", "[comment]", "[test]", "[compute shader]",
                                         "[compute shader spirv]", "[compute shader spirv hex]"}) {
      if (section == known) return;
    }
    in_.fail(fmt::format("unknown section '{}'", section));
  }

  void read_requirements(ScriptText in) {
    for (; in.next_word_anywhere(); in.next_line()) {
      const std::string_view name = in.take("a feature");
      if (is_among(name, "framebuffer depthstencil fbsize fence_timeout")) continue;
      (name.starts_with("VK_") ? test_.extensions : test_.features).emplace_back(name);
    }
  }

  void read_command() {
    if (in_.accept("ssbo")) {
      read_ssbo();
    } else if (in_.accept("uniform")) {
      const bool is_ubo = in_.accept("ubo");
      read_write(buffer_at(is_ubo ? take_resource() : ir::push_constants), is_ubo);
    } else if (in_.accept("compute")) {
      read_compute();
    } else if (in_.accept("probe")) {
      read_probe();
    } else if (in_.accept("tolerance")) {
      tolerance_ = take_amber_tolerance(in_);
      while (in_.at_number()) take_amber_tolerance(in_);  // Amber applies the first to every component.
    } else if (is_among(in_.peek(), "draw clear relative patch")) {
      in_.refuse(fmt::format("graphics ({})", in_.peek()));
    } else {
      in_.fail_expected("ssbo, uniform, compute, probe or tolerance");
    }
  }

  ir::Resource take_resource() {
    const std::string_view word = in_.peek();
    const size_t colon = word.find(':');
    const bool has_set = colon != std::string_view::npos;
    const std::optional<uint64_t> set = has_set ? ir::text::parse_unsigned(word.substr(0, colon)) : 0;
    const std::optional<uint64_t> binding = ir::text::parse_unsigned(word.substr(has_set ? colon + 1 : 0));
    if (!set || !binding || std::max(*set, *binding) >= UINT32_MAX) in_.fail_expected("a binding such as 0:1");
    in_.take("a binding");
    return {static_cast<uint32_t>(*set), static_cast<uint32_t>(*binding)};
  }

  DataType take_type(bool std140) {
    const std::optional<DataType> type = vkscript_type(in_.peek(), std140);
    if (!type) in_.fail_expected("a type such as int or vec4");
    in_.take("a type");
    return *type;
  }

  std::optional<uint32_t> find_buffer(ir::Resource resource) const {
    for (const Binding& binding : bindings_) {
      if (binding.resource == resource) return binding.buffer;
    }
    return std::nullopt;
  }

  uint32_t buffer_at(ir::Resource resource) {
    if (const std::optional<uint32_t> buffer = find_buffer(resource)) return *buffer;
    sizes_.emplace_back();
    const bool is_push = resource == ir::push_constants;
    bindings_.push_back(
        {resource,
         add_buffer(test_, {is_push ? "push" : fmt::format("set{}_binding{}", resource.set, resource.binding)})});
    return bindings_.back().buffer;
  }

  void grow(uint32_t buffer, size_t size) {
    Bytes& bytes = test_.buffers[buffer].bytes;
    if (size <= bytes.size()) return;
    if (total_buffer_bytes(test_) - bytes.size() + size > max_buffer_bytes) in_.refuse(too_many_buffer_bytes);
    bytes.resize(size);
  }

  void read_ssbo() {
    const uint32_t buffer = buffer_at(take_resource());
    if (in_.accept("subdata")) return read_write(buffer, false);
    sizes_[buffer].elements = in_.take_u32("subdata, or a size");
    apply_size(buffer);
  }

  void note_type(uint32_t buffer, const DataType& type) {
    if (sizes_[buffer].element_bytes == 0) sizes_[buffer].element_bytes = type.bytes();
    apply_size(buffer);
  }

  void apply_size(uint32_t buffer) {
    grow(buffer, sizes_[buffer].elements * std::max<size_t>(sizes_[buffer].element_bytes, 1));
  }

  void read_write(uint32_t buffer, bool std140) {
    const DataType type = take_type(std140);
    note_type(buffer, type);
    WriteBuffer write{buffer, in_.take_u32("an offset in bytes")};
    std::vector<uint64_t> scalars;
    do {
      scalars.push_back(take_amber_scalar(in_, type.scalar));
    } while (!in_.at_line_end());
    write.bytes = lay_out(type, scalars);
    grow(buffer, write.offset + write.bytes.size());
    if (buffer < buffers_in_use_) {
      test_.commands.emplace_back(std::move(write));
    } else {
      std::copy(write.bytes.begin(), write.bytes.end(), test_.buffers[buffer].bytes.begin() + write.offset);
      test_.buffers[buffer].format = type.scalar;
    }
  }

  void add_command(Command command) {
    test_.commands.push_back(std::move(command));
    buffers_in_use_ = test_.buffers.size();
  }

  void read_compute() {
    if (in_.accept("entrypoint")) {
      entry_.name = in_.take("the name of an entry point");
      return;
    }
    Launch launch{.bindings = bindings_};
    for (uint32_t& count : launch.groups) count = in_.take_u32("three counts of workgroups");
    if (!shader_) in_.fail("the file has no [compute shader]");
    add_command(
        Dispatch{add_program(test_, entry_.name.empty() ? "main" : entry_.name, *shader_, entry_).or_throw(), launch});
  }

  void read_probe() {
    if (is_among(in_.peek(), "rgb rgba rect all")) in_.refuse("checks of pixels");
    in_.expect("ssbo");
    const DataType type = take_type(false);
    const std::optional<uint32_t> buffer = find_buffer(take_resource());
    if (!buffer) in_.fail("no buffer is bound there");
    note_type(*buffer, type);
    const uint32_t offset = in_.take_u32("an offset in bytes");
    Expect expect{.line = in_.line(), .buffer = *buffer};
    const bool is_fuzzy = in_.accept("~=");
    if (!is_fuzzy) {
      const auto relation =
          ir::text::meaning_of<Expect::Relation>(ir::text::Words<6>{"==", "!=", "<", "<=", ">", ">="}, in_.peek());
      if (!relation) in_.fail_expected("==, ~=, !=, <, <=, > or >=");
      in_.take("a comparison");
      expect.relation = *relation;
    }
    add_command(take_amber_expectations(in_, type, offset, is_fuzzy ? tolerance_ : std::nullopt, expect)[0]);
  }

  ScriptText in_;
  Test test_;
  std::optional<spirv::Binary> shader_;
  spirv::EntryPoint entry_;
  std::vector<Binding> bindings_;
  std::vector<DeclaredSize> sizes_;  // By buffer.
  size_t buffers_in_use_ = 0;  // No command has seen the later ones, so a write to them is part of their contents.
  std::optional<Expect::Tolerance> tolerance_;
};

}  // namespace

Test read_vkscript(std::string_view text, const std::string& path, const LoadOptions& options) {
  return VkScriptReader(text, path).read(options.flags);
}

}  // namespace lockstep::formats
