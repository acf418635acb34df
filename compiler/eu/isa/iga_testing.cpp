#include "compiler/eu/isa/iga_testing.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <regex>
#include <sstream>

#include "compiler/eu/isa/listing.h"
#include "interpreter/eu/decoder.h"
#include "oracle/targets/newest.h"
#include "support/files.h"
#include "support/process.h"
#include "support/skip_testing.h"

#ifdef LOCKSTEP_HAS_IGA
#include <iga/iga.h>
#endif

namespace lockstep::eu::iga {

namespace {

#ifdef LOCKSTEP_HAS_IGA
class Context {
 public:
  explicit Context(Generation generation) {
    const iga_gen_t platform = std::array{IGA_GEN9, IGA_XE, IGA_XE_HPG}.at(static_cast<size_t>(generation));
    const iga_context_options_t options = IGA_CONTEXT_OPTIONS_INIT(platform);
    LOCKSTEP_CHECK(iga_context_create(&options, &handle_) == IGA_SUCCESS);
  }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() { iga_context_release(handle_); }

  iga_context_t handle() const { return handle_; }

  Error error() const {
    const iga_diagnostic_t* errors = nullptr;
    uint32_t count = 0;
    iga_context_get_errors(handle_, &errors, &count);
    if (count == 0) return {.message = "iga64 failed"};
    return {.message = fmt::format("iga64: line {}, offset {}: {}", errors->line, errors->offset, errors->message)};
  }

 private:
  iga_context_t handle_ = nullptr;
};

Result<Bytes> assemble_by_library(Generation generation, const std::string& text, bool compacts) {
  const Context context(generation);
  iga_assemble_options_t options{.cb = sizeof options, .encoder_opts = compacts ? IGA_ENCODER_OPT_AUTO_COMPACT : 0};
  void* output = nullptr;
  uint32_t size = 0;
  if (iga_context_assemble(context.handle(), &options, text.c_str(), &output, &size) != IGA_SUCCESS) {
    return context.error();
  }
  return Bytes(static_cast<uint8_t*>(output), static_cast<uint8_t*>(output) + size);
}

Result<std::string> disassemble_by_library(Generation generation, const Bytes& binary) {
  const Context context(generation);
  const iga_disassemble_options_t options{.cb = sizeof options, .formatting_opts = IGA_FORMATTING_OPT_PRINT_HEX_FLOATS};
  char* text = nullptr;
  const auto size = static_cast<uint32_t>(binary.size());
  if (iga_context_disassemble(context.handle(), &options, binary.data(), size, nullptr, nullptr, &text) !=
      IGA_SUCCESS) {
    return context.error();
  }
  return std::string(text);
}
#else
constexpr const char* absent = "iga64, Intel's assembler, was not found when the tests were built";

Result<Bytes> assemble_by_library(Generation, const std::string&, bool) { testing::skip_test(absent); }
Result<std::string> disassemble_by_library(Generation, const Bytes&) { testing::skip_test(absent); }
#endif

Result<std::string> run_newest(const Device& device, std::vector<std::string> arguments, std::string_view input) {
  const Result<std::string> program = path_or_newest(std::string(newest_name), "bin/iga64");
  if (!program) testing::skip_test("this needs the iga64 that ci/newest unpacks");
  const TemporaryFolder folder;
  write_file(folder.file("in"), input).or_throw();
  const char* platform = device.generation == Generation::xe2 ? "-p=2" : "-p=3";
  arguments.insert(arguments.begin(), {*program, platform, folder.file("in"), "-o", folder.file("out")});
  const ProcessResult result = run_process(arguments, 60).or_throw();
  if (result.err.find("invalid platform") != std::string::npos)
    testing::skip_test("the iga64 that ci/newest unpacked is too old for this device; run ci/newest again");
  if (!result.succeeded()) return Error{.message = "iga64: " + result.err};
  return read_file(folder.file("out"));
}

// Without the comment, the punctuation, and the options that our listing leaves out on purpose.
std::string bare(std::string line) {
  line.erase(std::min(line.find("//"), line.size()));
  for (const std::string_view option : {"Compacted", "NoAccSBSet", "Serialize"}) {
    if (const size_t at = line.find(option); at != line.npos) line.erase(at, option.size());
  }
  std::erase_if(line, [](char c) { return std::string_view(" \t\r,{}").find(c) != std::string_view::npos; });
  return line;
}

// Also takes out what the two listings spell differently. It is slow, and few lines need it.
std::string normalized(std::string line) {
  static const std::vector<std::pair<std::regex, std::string>> changes{
      {std::regex(R"(\bL\d+)"), "L"},
      {std::regex(R"(\.(mme\d|nomme)(<[^>]*>)?)"), ""},
      {std::regex(R"(\b(null|tm0)\.\d+<)"), "null<"},  // A write to tm0 only pauses the thread.
      {std::regex(R"(\bce(0\.0)?<)"), "ce<"},
      {std::regex(R"(,0\])"), "]"},
      {std::regex(R"(\+\d<)"), "<"},  // iga64 does not show that an offset is misaligned.
  };
  static const std::regex macro(R"(madm|invm|rsqtm)"), place(R"(\.0<[^>]*>)");
  if (std::regex_search(line, macro)) line = std::regex_replace(line, place, "");
  for (const auto& [pattern, replacement] : changes) line = std::regex_replace(line, pattern, replacement);
  return bare(line);
}

void spell_as_iga(const Device& device, Inst& inst) {
  if (inst.op == Opcode::macl && device.generation < Generation::xe2) inst.op = Opcode::mach;
  if (inst.op == Opcode::sync) inst.predicate = Predicate::none;  // iga64 does not print it.
  // One code means "take the token" for an instruction that finishes out of order, and "wait for it" for any other.
  // Meteor Lake's doubles are of the first kind, but iga64 knows only Alchemist, which has none.
  const bool is_unordered_everywhere = is_send(inst.op) || inst.op == Opcode::math;
  if (inst.waits.use == Waits::Token::taken && inst.waits.distance != 0 && !is_unordered_everywhere)
    inst.waits.use = Waits::Token::result;
}

// For each instruction its line, and for each branch the indices of its targets.
struct Listed {
  std::vector<std::string> lines;
  std::vector<std::vector<size_t>> targets;
};

Listed split(const std::string& text) {
  Listed listed;
  std::map<std::string, size_t> labels;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('L')) {
      labels[line.substr(0, line.find(':'))] = listed.lines.size();
    } else if (!bare(line).empty()) {
      listed.lines.push_back(line);
    }
  }
  for (const std::string& line : listed.lines) {
    std::vector<size_t>& targets = listed.targets.emplace_back();
    std::istringstream words(line);
    for (std::string word; words >> word;) {
      if (labels.contains(word)) targets.push_back(labels.at(word));
    }
  }
  return listed;
}

}  // namespace

Result<Bytes> assemble(const std::string& text, bool compacts) {
  return assemble_by_library(Generation::gen9, text, compacts);
}
Result<std::string> disassemble(const Bytes& binary) { return disassemble_by_library(Generation::gen9, binary); }

Result<Bytes> assemble(const Device& device, const std::string& text) {
  if (device.generation < Generation::xe2) return assemble_by_library(device.generation, text, false);
  const Result<std::string> bytes = run_newest(device, {"-a"}, text);
  if (!bytes) return bytes.error();
  return Bytes(bytes->begin(), bytes->end());
}

Result<std::string> disassemble(const Device& device, const Bytes& binary) {
  if (device.generation < Generation::xe2) return disassemble_by_library(device.generation, binary);
  return run_newest(device, {"-d", "-Xprint-hex-floats", "-Xno-print-bfnexprs"},
                    std::string(binary.begin(), binary.end()));
}

std::string decoding_problem(const Device& device, const Bytes& binary) {
  const Result<std::vector<Inst>> code = simulator::decode(device, binary);
  if (!code)
    return code.error().kind == ErrorKind::bad_input && !disassemble(device, binary) ? "" : code.error().message;
  std::vector<Inst> expected = *code;
  for (Inst& inst : expected) spell_as_iga(device, inst);
  const Result<std::string> text = disassemble(device, binary);
  if (!text) return text.error().message;
  const Listed theirs = split(*text), ours = split(listing(device, expected));
  if (theirs.lines.size() != ours.lines.size())
    return fmt::format("iga64 has {} instructions, and we have {}", theirs.lines.size(), ours.lines.size());
  for (size_t i = 0; i < ours.lines.size(); ++i) {
    const bool is_same =
        bare(theirs.lines[i]) == bare(ours.lines[i]) || normalized(theirs.lines[i]) == normalized(ours.lines[i]);
    if (!is_same || theirs.targets[i] != ours.targets[i])
      return fmt::format("instruction {}\niga64: {}\nours:  {}", i, theirs.lines[i], ours.lines[i]);
  }
  return "";
}

std::string round_trip_problem(const Bytes& binary) {
  const Result<Bytes> again = guarded([&] { return assemble(disassemble(binary).or_throw()).or_throw(); });
  if (!again) return again.error().message;
  if (*again == binary) return "";
  const auto at = std::mismatch(binary.begin(), binary.end(), again->begin(), again->end()).first - binary.begin();
  return fmt::format("byte {} of {} changes when iga64 reassembles the code", at, binary.size());
}

}  // namespace lockstep::eu::iga
