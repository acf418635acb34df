// Reads a test in the IR's text form: modules, and among them directive lines that start with a dot.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "compiler/ir/graphics.h"
#include "compiler/ir/text.h"
#include "compiler/ir/text/numbers.h"
#include "oracle/formats/directives.h"
#include "oracle/formats/fields.h"
#include "oracle/formats/readers.h"
#include "oracle/test/write_spirv.h"

namespace lockstep::formats {
namespace {

using ir::text::Token;
using ir::text::TokenKind;

struct Piece {
  std::string text;
  uint32_t first_line = 1;
  std::string name;  // Of a module.
};

bool has_tokens(const Piece& piece, const std::string& path) {
  Lexer lexer(piece.text, path, piece.first_line);
  lexer.skip_newlines();
  return !lexer.at(TokenKind::end);
}

bool accept_field(Lexer& lexer, const Fields& fields) {
  const auto found =
      std::find_if(fields.begin(), fields.end(), [&](const Field& field) { return lexer.at(field.name); });
  if (found == fields.end()) return false;
  lexer.take();
  lexer.expect("=");
  if (const auto* real = std::get_if<float*>(&found->place)) {
    **real = std::bit_cast<float>(
        static_cast<uint32_t>(ir::text::literal_bits(lexer, ir::text::take_literal(lexer), ir::f32)));
  } else if (const auto* number = std::get_if<uint32_t*>(&found->place)) {
    **number = lexer.take_u32();
  } else if (found->words.empty()) {
    *std::get<uint8_t*>(found->place) = static_cast<uint8_t>(lexer.take_integer(UINT8_MAX));
  } else {
    if (!found->set_word(lexer.peek().text)) lexer.fail_expected(found->choices());
    lexer.take();
  }
  return true;
}

class ScriptReader {
 public:
  explicit ScriptReader(const std::string& path) : test_{.path = path} {}

  Test read(std::string_view text) {
    split(text);
    if (modules_.size() > 1 && !has_tokens(modules_[0], test_.path)) modules_.erase(modules_.begin());
    for (const Piece& module : modules_) {
      if (index_named(test_.programs, module.name)) {
        reject(fmt::format("{}:{}: there is already a program '{}'", test_.path, module.first_line, module.name));
      }
      test_.programs.push_back({module.name, ir::parse(module.text, test_.path, module.first_line).or_throw()});
    }
    // A dispatch that names no program runs the first.
    std::stable_partition(test_.programs.begin(), test_.programs.end(), std::not_fn(&Program::is_vertex_shader));
    for (const Piece& directive : directives_) {
      Lexer lexer(directive.text, test_.path, directive.first_line);
      lexer.expect(".");
      read_line(lexer);
      if (!lexer.at(TokenKind::newline) && !lexer.at(TokenKind::end)) lexer.fail_expected("the end of the line");
    }
    for (Program& program : test_.programs) {
      if (std::count(via_spirv_.begin(), via_spirv_.end(), program.name) != 0) {
        add_spirv(program);
        program.spirv.glsl = std::move(glsl_[program.name]);
      } else if (program.is_vertex_shader()) {
        (void)write_spirv(program, 0);  // A target that needs it says so if it is missing.
      }
    }
    return std::move(test_);
  }

 private:
  // A module keeps an empty line for each line of a directive, so that its lines have the file's numbers.
  void split(std::string_view text) {
    modules_.push_back({.name = "main"});
    bool continued = false;
    for (uint32_t number = 1; !text.empty(); ++number) {
      const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
      text.remove_prefix(line.size());
      const size_t start = line.find_first_not_of(" \t");
      if (!continued && (start == std::string_view::npos || line[start] != '.')) {
        modules_.back().text += line;
        continue;
      }
      if (continued || !start_module(line, number)) {
        if (!continued) directives_.push_back({.first_line = number});
        directives_.back().text += line;
      }
      modules_.back().text += '\n';
      const std::string_view code = line.substr(0, line.find_first_of(";\""));
      const size_t last = code.find_last_not_of(" \t\n");
      continued = last != std::string_view::npos && code[last] == '\\';
    }
  }

  bool start_module(std::string_view line, uint32_t number) {
    Lexer lexer(line, test_.path, number);
    lexer.expect(".");
    if (!lexer.accept("program")) return false;
    modules_.push_back({"", number, std::string(lexer.expect(TokenKind::word, "a name for the program").text)});
    lexer.end_statement();
    return true;
  }

  void read_line(Lexer& lexer) {
    if (lexer.accept("buffer")) {
      read_buffer(lexer);
    } else if (lexer.accept("dispatch")) {
      read_dispatch(lexer, false);
    } else if (lexer.accept("draw")) {
      read_dispatch(lexer, true);
    } else if (lexer.accept("spirv")) {
      via_spirv_.push_back(test_.programs[take_program(lexer)].name);
    } else if (lexer.accept("glsl")) {
      std::string& text = glsl_[test_.programs[take_program(lexer)].name];
      text += lexer.take_string() + '\n';
    } else if (lexer.accept("write")) {
      read_write(lexer);
    } else if (lexer.accept("copy")) {
      const uint32_t from = take_buffer(lexer, test_);
      lexer.expect("to");
      test_.commands.emplace_back(CopyBuffer{from, take_buffer(lexer, test_)});
    } else {
      read_directive(lexer, test_);
    }
  }

  uint32_t take_program(Lexer& lexer) const {
    const Token name = lexer.expect(TokenKind::word, "a program's name");
    const std::optional<uint32_t> program = index_named(test_.programs, name.text);
    if (!program) lexer.fail(name, fmt::format("there is no program '{}'", name.text));
    return *program;
  }

  void add_spirv(Program& program) const {
    const Result<DeviceNeeds> written = write_spirv(program, test_.settings.spirv_style());
    if (!written) unsupported(fmt::format("{}: not supported: {}", test_.path, written.error().message));
    program.spirv.path = test_.path;
  }

  Bytes take_bytes(Lexer& lexer, NumberFormat format, size_t offset = 0) {
    const Token start = lexer.peek();
    Bytes bytes = ir::text::take_data(lexer, type_of(format));
    data_bytes_ += offset + bytes.size();
    if (data_bytes_ > max_buffer_bytes) lexer.fail(start, "the test's data is larger than 256 MiB");
    return bytes;
  }

  void read_buffer(Lexer& lexer) {
    const Token name = lexer.expect(TokenKind::word, "a name for the buffer");
    if (index_named(test_.buffers, name.text))
      lexer.fail(name, fmt::format("there is already a buffer '{}'", name.text));
    const NumberFormat format = take_format(lexer);
    add_buffer(test_, {std::string(name.text), take_bytes(lexer, format), format});
  }

  void read_write(Lexer& lexer) {
    WriteBuffer write{take_buffer(lexer, test_)};
    lexer.accept_field("offset", write.offset);
    const NumberFormat format = take_format(lexer);
    write.bytes = take_bytes(lexer, format, write.offset);
    test_.commands.emplace_back(std::move(write));
  }

  ir::Resource default_resource(const ir::Module& module, uint32_t buffer, uint32_t position) const {
    for (const ir::VariableData& variable : module.variables.items()) {
      if (is_buffer(variable) && variable.name == test_.buffers[buffer].name) return variable.resource;
    }
    return {.binding = position};
  }

  Binding take_binding(Lexer& lexer, const ir::Module& module, uint32_t position) const {
    Binding binding{.buffer = take_buffer(lexer, test_)};
    binding.resource = default_resource(module, binding.buffer, position);
    if (lexer.at("set") || lexer.at("binding")) binding.resource = {};
    uint32_t location = 0;
    const Fields view = fields_of(binding.view), sampler = fields_of(binding.sampler);
    while (ir::text::accept_resource_field(lexer, binding.resource) || lexer.accept_field("offset", binding.offset) ||
           lexer.accept_field("size", binding.size) || lexer.accept_field("location", location) ||
           accept_field(lexer, view) || accept_field(lexer, sampler)) {
    }
    if (binding.view.usage >= graphics::Usage::color) binding.resource = place_in_draw(binding.view.usage, location);
    if (binding.view.usage > graphics::Usage::sampler && binding.view.format == 0) lexer.fail_expected("format=");
    return binding;
  }

  graphics::Draw take_draw(Lexer& lexer) const {
    lexer.expect("after");
    const std::optional<uint32_t> shader = index_named(test_.programs, lexer.peek().text);
    if (!shader || !test_.programs[*shader].is_vertex_shader()) lexer.fail_expected("the name of a vertex shader");
    lexer.take();
    graphics::Draw draw{{}, *shader};
    for (const Fields fields = fields_of(draw); accept_field(lexer, fields);) {
    }
    return draw;
  }

  void read_dispatch(Lexer& lexer, bool draws) {
    Dispatch dispatch;
    if (lexer.at(TokenKind::word) && !lexer.at("with")) dispatch.program = take_program(lexer);
    if (draws) dispatch.launch.draw = take_draw(lexer);
    for (uint32_t& count : dispatch.launch.groups) {
      if (!draws && lexer.at(TokenKind::number)) count = lexer.take_u32();
    }
    const ir::Module& module = test_.programs[dispatch.program].module;
    std::vector<Binding>& bindings = dispatch.launch.bindings;
    if (!lexer.accept("with")) {
      for (uint32_t i = 0; i < test_.buffers.size(); ++i) bindings.push_back({default_resource(module, i, i), i});
    }
    while (!lexer.at_statement_end()) {
      bindings.push_back(take_binding(lexer, module, static_cast<uint32_t>(bindings.size())));
      if (!lexer.accept(",")) break;
    }
    test_.commands.emplace_back(std::move(dispatch));
  }

  Test test_;
  std::vector<Piece> modules_, directives_;
  std::vector<std::string> via_spirv_;
  std::map<std::string, std::string> glsl_;  // By program.
  size_t data_bytes_ = 0;
};

}  // namespace

Test read_ir_script(std::string_view text, const std::string& path) { return ScriptReader(path).read(text); }

}  // namespace lockstep::formats
