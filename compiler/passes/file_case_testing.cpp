#include "compiler/passes/file_case_testing.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "compiler/ir/text.h"
#include "interpreter/ir/interpreter.h"
#include "support/files.h"

namespace lockstep::testing {
namespace {

using Lines = std::vector<std::string>;

Lines split(const std::string& text, char separator) {
  Lines parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

Lines words(std::string text) {
  std::replace(text.begin(), text.end(), ',', ' ');
  Lines parts = split(text, ' ');
  std::erase(parts, "");
  return parts;
}

ir::Module parse_side(const FileCase& test, char other_side) {
  std::string text;
  for (const std::string& line : test.code) {
    if (!line.starts_with(other_side)) text += line.starts_with('-') || line.starts_with('+') ? line.substr(1) : line;
    text += '\n';
  }
  return ir::parse(text, test.path, test.line).or_throw();
}

void read_comment(FileCase& test, const std::string& line) {
  test.comments.push_back(line);
  const size_t colon = line.find(": ");
  const std::string key = line.substr(0, colon), value = colon == std::string::npos ? "" : line.substr(colon + 2);
  if (key == "; case") test.title = value;
  if (key == "; passes") test.passes = words(value);
  if (key == "; options") test.options = parse_compile_options(value).or_throw();
  if (key == "; run") test.runs.push_back(value);
}

// Takes "[1, -2, 0x10, 1.5, 4*0]" off the front of the text.
Bytes take_words(std::string& text) {
  const size_t open = text.find('['), close = text.find(']');
  if (open == std::string::npos || close == std::string::npos) reject("a run: line lacks a list in brackets");
  Bytes bytes;
  for (std::string word : words(text.substr(open + 1, close - open - 1))) {
    const size_t star = word.find('*');
    const size_t count = star == std::string::npos ? 1 : std::stoul(word);
    word.erase(0, star + 1);
    const bool is_float = word.find('.') != std::string::npos;
    const uint64_t bits = is_float ? std::bit_cast<uint32_t>(std::stof(word)) : std::stoll(word, nullptr, 0);
    for (size_t i = 0; i < 4 * count; ++i) bytes.push_back(static_cast<uint8_t>(bits >> (i % 4 * 8)));
  }
  text.erase(0, close + 1);
  return bytes;
}

// NAME or NAME.ELEMENT of a variable, or the number of a resource.
ir::Resource resource_named(const ir::Module& module, const std::string& name) {
  if (std::isdigit(name[0])) return module.resources.at(std::stoul(name));
  const Lines parts = split(name, '.');
  for (const ir::VariableData& variable : module.variables.items()) {
    if (variable.name != parts[0]) continue;
    ir::Resource resource = variable.resource;
    resource.element += parts.size() > 1 ? static_cast<uint32_t>(std::stoul(parts[1])) : 0;
    return resource;
  }
  reject(fmt::format("a run: line names {}, which is no variable", name));
}

std::string show(const Bytes& bytes) {
  std::string text;
  for (size_t i = 0; i < bytes.size(); i += 4) text += fmt::format("{}{}", i ? ", " : "", read_bytes(&bytes[i], 4));
  return text;
}

std::optional<std::string> check_run(std::string text, const ir::Module& original, const ir::Module& module) {
  Launch launch;
  Lines names;
  std::vector<Bytes> initial, expected;
  while (text.find('=') != std::string::npos) {
    names.push_back(words(text.substr(0, text.find('='))).at(0));
    launch.bindings.push_back({resource_named(original, names.back()), static_cast<uint32_t>(initial.size())});
    initial.push_back(take_words(text));
    expected.push_back(text.starts_with(" ->") ? take_words(text) : initial.back());
  }
  Memory memory(initial);
  if (const Outcome outcome = interpreter::run(module, launch, memory); outcome.status != Status::ok) {
    return outcome.message;
  }
  for (uint32_t i = 0; i < names.size(); ++i) {
    if (memory.buffer(i) == expected[i]) continue;
    return fmt::format("{} is [{}], not [{}]", names[i], show(memory.buffer(i)), show(expected[i]));
  }
  return std::nullopt;
}

// A longest common subsequence: for each of `b`, the index of its partner in `a`, or -1.
std::vector<int> align(const Lines& a, const Lines& b) {
  std::vector<std::vector<int>> longest(a.size() + 1, std::vector<int>(b.size() + 1));
  for (size_t i = a.size(); i-- > 0;) {
    for (size_t j = b.size(); j-- > 0;) {
      longest[i][j] = a[i] == b[j] ? longest[i + 1][j + 1] + 1 : std::max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  std::vector<int> partners(b.size(), -1);
  for (size_t i = 0, j = 0; i < a.size() && j < b.size();) {
    if (a[i] == b[j]) {
      partners[j++] = static_cast<int>(i++);
    } else {
      ++(longest[i + 1][j] >= longest[i][j + 1] ? i : j);
    }
  }
  return partners;
}

template <class Rename>
Lines renamed(Lines lines, Rename rename) {
  for (std::string& line : lines) {
    for (size_t at = 0; (at = line.find('%', at)) != std::string::npos; ++at) {
      size_t end = at + 1;
      while (end < line.size() && (std::isalnum(line[end]) || line[end] == '_')) ++end;
      line.replace(at, end - at, rename(line.substr(at, end - at)));
    }
  }
  return lines;
}

Lines shapes(const Lines& lines) {
  Lines all = renamed(lines, [](const std::string&) { return "%"; });
  for (std::string& line : all) line.erase(0, line.find_first_not_of(' '));
  return all;
}

Lines operations(const Lines& lines) {
  Lines all = shapes(lines);
  for (std::string& line : all) line = line.substr(0, line.find_first_of(" .", line.starts_with("% = ") ? 4 : 0));
  return all;
}

// Names the values of `lines` after those that similar lines of `model` define.
Lines named_after(const Lines& model, const Lines& lines, Lines (*keys)(const Lines&), std::string_view prefix) {
  const Lines line_keys = keys(lines);
  const std::vector<int> partners = align(keys(model), line_keys);
  std::map<std::string, std::string> names;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (partners[i] >= 0 && line_keys[i].starts_with("% = ")) names[words(lines[i])[0]] = words(model[partners[i]])[0];
  }
  return renamed(lines, [&](const std::string& name) {
    return names.contains(name) ? names[name] : fmt::format("%{}{}", prefix, name.substr(1));
  });
}

Lines diff(const Lines& before, const Lines& after) {
  Lines lines, added;
  const std::vector<int> partners = align(before, after);
  for (size_t i = 0, j = 0; j <= after.size(); ++j) {
    if (j < after.size() && partners[j] < 0) {
      added.push_back("+ " + after[j]);
      continue;
    }
    for (const size_t stop = j < after.size() ? partners[j] : before.size(); i < stop;)
      lines.push_back("- " + before[i++]);
    for (const std::string& line : std::exchange(added, {})) lines.push_back(line);
    if (j < after.size()) lines.push_back("  " + before[i++]);
  }
  for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
  return lines;
}

}  // namespace

ir::Module FileCase::before() const { return parse_side(*this, '+'); }
ir::Module FileCase::after() const { return parse_side(*this, '-'); }

std::vector<FileCase> read_cases(const std::string& path) {
  std::vector<FileCase> cases;
  uint32_t number = 0;
  for (const std::string& line : split(read_file(path).or_throw(), '\n')) {
    ++number;
    if (cases.empty() || (line.starts_with("; case:") && !cases.back().code.empty())) {
      cases.push_back({.path = path, .passes = cases.empty() ? Lines() : cases.back().passes});
    }
    FileCase& test = cases.back();
    if (test.code.empty() && (line.empty() || line.starts_with(';'))) {
      read_comment(test, line);
      test.line = number + 1;
    } else {
      test.code.push_back(line);
    }
  }
  return cases;
}

void write_cases(const std::string& path, const std::vector<FileCase>& cases) {
  std::string text;
  for (const FileCase& test : cases) {
    if (!text.empty() && !text.ends_with("\n\n")) text += '\n';
    for (const std::string& line : test.comments) text += line + '\n';
    for (const std::string& line : test.code) text += line + '\n';
  }
  write_file(path, text).or_throw();
}

std::optional<std::string> check_runs(const FileCase& test, const ir::Module& module) {
  const ir::Module original = test.before();
  for (const std::string& run : test.runs) {
    if (auto problem = check_run(run, original, module)) return problem;
  }
  return std::nullopt;
}

void bless(FileCase& test, const ir::Module& result) {
  const ir::Module original = test.before();
  Lines model;
  for (const std::string& line : test.code) {
    if (!line.starts_with('+')) model.push_back(line.substr(line.starts_with('-')));
  }
  Lines before = split(ir::print(original), '\n'), after = split(ir::print(result), '\n');
  if (original.functions.size() == 2) {  // Otherwise names repeat.
    before = named_after(model, before, operations, "");
    std::string prefix = "t";
    while (std::any_of(before.begin(), before.end(), [&](const std::string& line) {
      const size_t at = line.find('%' + prefix);
      return at != std::string::npos && std::isdigit(line[at + 1 + prefix.size()]);
    })) {
      prefix += 't';
    }
    after = named_after(before, after, shapes, prefix);
  }
  test.code = diff(before, after);
}

}  // namespace lockstep::testing
