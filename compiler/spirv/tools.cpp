// The assembler, disassembler and validator of SPIRV-Tools.
#include "compiler/spirv/tools.h"

#include <fmt/format.h>
#include <spirv-tools/libspirv.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <utility>

#include "compiler/spirv/environment.h"
#include "compiler/spirv/extensions.h"
#include "compiler/spirv/output_checks.h"
#include "compiler/spirv/plain_flow.h"
#include "compiler/spirv/stand_ins.h"
#include "compiler/spirv/validation.h"
#include "compiler/spirv/words.h"

namespace lockstep::spirv {
namespace {

template <class T, void (*Destroy)(T*)>
struct Owned {
  explicit Owned(T* made = nullptr) : pointer(made) {}
  ~Owned() { Destroy(pointer); }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  T* operator->() const { return pointer; }
  T* pointer;
};

using Context = Owned<spv_context_t, spvContextDestroy>;
using Diagnostic = Owned<spv_diagnostic_t, spvDiagnosticDestroy>;

constexpr std::array<spv_target_env, 7> universal_environments{
    SPV_ENV_UNIVERSAL_1_0, SPV_ENV_UNIVERSAL_1_1, SPV_ENV_UNIVERSAL_1_2, SPV_ENV_UNIVERSAL_1_3,
    SPV_ENV_UNIVERSAL_1_4, SPV_ENV_UNIVERSAL_1_5, SPV_ENV_UNIVERSAL_1_6};

std::string one_line(const Diagnostic& diagnostic) {
  std::string line;
  for (const char c : std::string_view(diagnostic.pointer ? diagnostic->error : "invalid module")) {
    if (!std::isspace(static_cast<unsigned char>(c))) {
      line += c;
    } else if (!line.ends_with(' ')) {
      line += ' ';
    }
  }
  if (line.ends_with(' ')) line.pop_back();
  return line;
}

// A module's fault, and how many instructions came before it.
struct Fault {
  uint32_t progress = 0;
  std::string message;
};

struct ScalarLayouts {
  bool in_buffers = true, in_shared_memory = true;
};

struct Relaxation {
  std::string_view flag;
  void (*set)(spv_validator_options, bool);  // Null if our library is too old to have the rule.
};

constexpr Relaxation relaxations[] = {
    {before_legalization_flag, spvValidatorOptionsSetBeforeHlslLegalization},
    {"--relax-logical-pointer", spvValidatorOptionsSetRelaxLogicalPointer},
    {"--relax-block-layout", spvValidatorOptionsSetRelaxBlockLayout},
    {"--relax-struct-store", spvValidatorOptionsSetRelaxStoreStruct},
    {"--skip-block-layout", spvValidatorOptionsSetSkipBlockLayout},
    {"--scalar-block-layout", spvValidatorOptionsSetScalarBlockLayout},
    {"--workgroup-scalar-block-layout", spvValidatorOptionsSetWorkgroupScalarBlockLayout},
    {"--uniform-buffer-standard-layout", spvValidatorOptionsSetUniformBufferStandardLayout},
    {"--allow-localsizeid", spvValidatorOptionsSetAllowLocalSizeId},
#if LOCKSTEP_SPIRV_TOOLS_VERSION >= 202502
    {"--allow-offset-texture-operand", spvValidatorOptionsSetAllowOffsetTextureOperand},
    {"--allow-vulkan-32-bit-bitwise", spvValidatorOptionsSetAllowVulkan32BitBitwise},
#else
    {"--allow-offset-texture-operand", nullptr},
    {"--allow-vulkan-32-bit-bitwise", nullptr},
#endif
};

std::optional<Fault> find_fault(const Binary& binary, ScalarLayouts scalar = {},
                                std::span<const std::string> flags = {}) {
  bool kernel = false;
  uint32_t count = 0, blocks = 0;
  const Result<Done> framed = guarded([&] {
    for (Instruction in : Instructions(binary.words)) {
      kernel |= in.op() == spv::Op::OpCapability && in.as<spv::Capability>(1) == spv::Capability::Kernel;
      blocks += in.op() == spv::Op::OpLabel;
      ++count;
    }
    return Done();
  });
  if (!framed) {
    return Fault{count, fmt::format("{}: {}", count ? location(binary, count) : binary.path, framed.error().message)};
  }

  // Each OpenCL environment refuses some SPIR-V version or capability that a kernel may use.
  spv_target_env environment = kernel ? SPV_ENV_UNIVERSAL_1_6 : SPV_ENV_VULKAN_1_3;
  const Owned<spv_validator_options_t, spvValidatorOptionsDestroy> options(spvValidatorOptionsCreate());
  spvValidatorOptionsSetScalarBlockLayout(options.pointer, scalar.in_buffers);
  spvValidatorOptionsSetWorkgroupScalarBlockLayout(options.pointer, scalar.in_shared_memory);
  spvValidatorOptionsSetUniformBufferStandardLayout(options.pointer, true);
  spvValidatorOptionsSetAllowLocalSizeId(options.pointer, true);
  for (const std::string& flag : flags) {
    const Relaxation* relaxation = std::ranges::find(relaxations, flag, &Relaxation::flag);
    if (relaxation != std::end(relaxations)) {
      if (relaxation->set) relaxation->set(options.pointer, true);
    } else if (!flag.starts_with(environment_flag) ||
               !spvParseTargetEnv(&flag[environment_flag.size()], &environment)) {
      return Fault{0, fmt::format("{} does not know {}", linked_spirv_tools().name, flag)};
    }
  }
  const Context context(spvContextCreate(environment));
  Diagnostic diagnostic;
  // Release 2026.4 throws if it has found a fault, and tries to quote a source whose text the module leaves out.
  const auto is_valid = [&](std::span<const uint32_t> module) -> std::optional<bool> {
    spv_const_binary_t words{module.data(), module.size()};
    spvDiagnosticDestroy(std::exchange(diagnostic.pointer, nullptr));
    try {
      return spvValidateWithOptions(context.pointer, options.pointer, &words, &diagnostic.pointer) == SPV_SUCCESS;
    } catch (const std::out_of_range&) {
      return std::nullopt;
    }
  };
  // Names are only for the message, and making thousands of equal ones unique takes long.
  constexpr uint32_t many_blocks = 500, many_instructions = 20'000;
  spvValidatorOptionsSetFriendlyNames(options.pointer, false);

  const auto rest = blocks > many_blocks ? without_plain_flow(binary.words) : std::nullopt;
  if (is_valid(rest ? *rest : binary.words) == true) return {};
  spvValidatorOptionsSetFriendlyNames(options.pointer, count < many_instructions);
  const std::optional<bool> answer = is_valid(binary.words);
  if (answer == true) return {};
  if (!answer && is_valid(without_debug_lines(binary).words) != false)
    return Fault{count, binary.path + ": the validator finds a fault, and fails to describe it"};

  // The position counts instructions from 1; 0 stands for the whole module.
  const auto position = static_cast<uint32_t>(diagnostic.pointer ? diagnostic->position.index : 0);
  const uint32_t at = position > 0 && position <= count ? position - 1 : 0;
  const std::string where = position == 0 && binary.lines.empty() ? binary.path : location(binary, at);
  return Fault{position ? at : count, fmt::format("{}: {}", where, one_line(diagnostic))};
}

// Vulkan has only lately forbidden a layout where none is needed, and many modules have one. The validator has no
// switch for that rule, but comes to it after Vulkan's rules for instructions.
bool is_valid_but_for_needless_layout(const Binary& binary, std::vector<std::string> flags) {
  const std::optional<Fault> fault = find_fault(binary, {}, flags);
  if (!fault) return true;
  if (fault->message.find("VUID-StandaloneSpirv-None-10684") == std::string::npos) return false;
  flags.push_back(fmt::format("{}spv1.6", environment_flag));
  return !find_fault(binary, {}, flags);
}

// Apart from that, and from mistakes in its debug information, which glslang 12 makes and later validators look for.
bool is_sound(const Binary& binary, bool before_legalization) {
  const std::vector<std::string> flags(before_legalization ? 1 : 0, std::string(before_legalization_flag));
  return is_valid_but_for_needless_layout(binary, flags) ||
         is_valid_but_for_needless_layout(with_nameless_notes(binary), flags);
}

// A file may hold any module that has a meaning. Each target says whether it takes one that is not quite valid.
std::optional<Fault> find_fault_in_file(Binary& binary) {
  forget_newer_source_language(binary);
  std::optional<Fault> fault = find_fault(binary);
  return fault && is_sound(binary, true) ? std::nullopt : fault;
}

// The line of each opcode in assembly text.
std::vector<uint32_t> opcode_lines(const Source& source) {
  const std::string_view text = source.text;
  std::vector<uint32_t> lines;
  uint32_t line = source.first_line;
  bool in_comment = false, in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\n') {
      ++line;
      in_comment = false;
    } else if (in_string) {
      if (c == '\\') ++i;
      in_string = c != '"';
    } else if (!in_comment) {
      in_comment = c == ';';
      in_string = c == '"';
      const bool starts_word = i == 0 || std::isspace(static_cast<unsigned char>(text[i - 1]));
      const bool is_opcode = c == 'O' && i + 2 < text.size() && text[i + 1] == 'p' &&
                             std::isupper(static_cast<unsigned char>(text[i + 2]));
      if (starts_word && is_opcode) lines.push_back(line);
    }
  }
  return lines;
}

std::optional<Fault> assemble_as(const Source& source, unsigned minor, Binary& binary) {
  const Context context(spvContextCreate(universal_environments[minor]));
  Owned<spv_binary_t, spvBinaryDestroy> made;
  Diagnostic diagnostic;
  const std::string text = with_known_source_language(source.text);
  if (spvTextToBinary(context.pointer, text.data(), text.size(), &made.pointer, &diagnostic.pointer) != SPV_SUCCESS) {
    const auto line = static_cast<uint32_t>(source.first_line + (diagnostic.pointer ? diagnostic->position.line : 0));
    const auto progress = std::lower_bound(binary.lines.begin(), binary.lines.end(), line) - binary.lines.begin();
    return Fault{static_cast<uint32_t>(progress), fmt::format("{}:{}: {}", source.path, line, one_line(diagnostic))};
  }
  binary.words.assign(made->code, made->code + made->wordCount);
  return find_fault_in_file(binary);
}

// Assembly does not state its version, except in the comment that the disassembler writes.
std::vector<unsigned> versions_to_try(const Source& source, std::string_view environment) {
  if (!environment.empty()) return {minor_version(source, environment)};
  constexpr std::string_view comment = "; Version: 1.";
  const size_t at = source.text.find(comment);
  if (at != std::string_view::npos && at + comment.size() < source.text.size()) {
    const auto stated = static_cast<unsigned>(source.text[at + comment.size()] - '0');
    if (stated < universal_environments.size()) return {stated, 3, 4, 6};
  }
  return {3, 4, 6};
}

}  // namespace

std::string opcode_name(spv::Op op) {
  // spvOpcodeString asserts that the opcode exists, so the parser is asked first.
  const Context context(spvContextCreate(SPV_ENV_UNIVERSAL_1_6));
  const auto number = static_cast<uint32_t>(op);
  const std::array<uint32_t, 6> words{spv::MagicNumber, spv::Version, 0, 1, 0, 1 << spv::WordCountShift | number};
  Diagnostic diagnostic;
  spvBinaryParse(context.pointer, nullptr, words.data(), words.size(), nullptr, nullptr, &diagnostic.pointer);
  if (one_line(diagnostic).starts_with("Invalid opcode")) return fmt::format("opcode {}", number);
  return fmt::format("Op{}", spvOpcodeString(number));
}

Result<Binary> assemble(const Source& source, std::string_view environment) {
  return guarded([&] {
    Binary binary{{}, source.path, opcode_lines(source)};
    if (source.text.find("Op") == std::string_view::npos) {
      reject(fmt::format("{}:{}: there is no SPIR-V instruction", source.path, source.first_line));
    }
    std::optional<Fault> furthest;
    for (const unsigned minor : versions_to_try(source, environment)) {
      std::optional<Fault> fault = assemble_as(source, minor, binary);
      if (!fault) return binary;
      if (!furthest || fault->progress > furthest->progress) furthest = std::move(fault);
    }
    blame_newer_extension(source, linked_spirv_tools());
    reject(furthest->message);
  });
}

Result<Binary> from_bytes(std::string_view bytes, const std::string& path) {
  return guarded([&] {
    if (bytes.empty()) reject(fmt::format("{}: the file is empty", path));
    if (bytes.size() % 4 != 0) {
      reject(fmt::format("{}: not a SPIR-V module: {} bytes are not a whole number of words", path, bytes.size()));
    }
    Binary binary{std::vector<uint32_t>(bytes.size() / 4), path, {}};
    std::memcpy(binary.words.data(), bytes.data(), bytes.size());
    if (binary.words[0] == __builtin_bswap32(spv::MagicNumber)) {
      for (uint32_t& word : binary.words) word = __builtin_bswap32(word);
    }
    if (const std::optional<Fault> fault = find_fault_in_file(binary)) {
      const std::string_view strings(reinterpret_cast<const char*>(binary.words.data()), bytes.size());
      blame_newer_extension({strings, path}, linked_spirv_tools());
      reject(fault->message);
    }
    return binary;
  });
}

Result<Done> validate(const Binary& binary) { return validate(binary, {}); }

Result<Done> validate(const Binary& binary, std::span<const std::string> flags) {
  std::optional<Fault> fault = find_fault(binary, {}, flags);
  if (fault) return Error{ErrorKind::bad_input, std::move(fault->message)};
  return Done();
}

bool relaxes_validation(std::string_view flag) { return std::ranges::count(relaxations, flag, &Relaxation::flag) != 0; }

bool needs_legalization(const Binary& binary) { return !is_sound(binary, false) && is_sound(binary, true); }

bool needs_scalar_layout(const Binary& binary, bool in_shared_memory) {
  return find_fault(binary, {.in_buffers = in_shared_memory, .in_shared_memory = !in_shared_memory}).has_value();
}

std::string disassemble(std::span<const uint32_t> words) {
  const Context context(spvContextCreate(SPV_ENV_UNIVERSAL_1_6));
  Owned<spv_text_t, spvTextDestroy> text;
  Diagnostic diagnostic;
  constexpr uint32_t options = SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES | SPV_BINARY_TO_TEXT_OPTION_INDENT;
  if (spvBinaryToText(context.pointer, words.data(), words.size(), options, &text.pointer, &diagnostic.pointer) !=
      SPV_SUCCESS) {
    return fmt::format("; This module cannot be disassembled: {}\n", one_line(diagnostic));
  }
  return {text->str, text->length};
}

void renumber(std::vector<uint32_t>& words) {
  constexpr size_t bound = 3, header = 5;
  struct State {
    std::vector<uint32_t> numbers, renumbered;
    uint32_t next = 1;
  } state{std::vector<uint32_t>(words[bound]), {words.begin(), words.begin() + header}};
  const auto visit = [](void* data, const spv_parsed_instruction_t* in) {
    auto& [numbers, out, next] = *static_cast<State*>(data);
    const size_t start = out.size();
    out.insert(out.end(), in->words, in->words + in->num_words);
    for (const spv_parsed_operand_t& operand : std::span(in->operands, in->num_operands)) {
      if (operand.type < SPV_OPERAND_TYPE_ID || operand.type > SPV_OPERAND_TYPE_SCOPE_ID) continue;
      uint32_t& number = numbers[out[start + operand.offset]];
      if (number == 0) number = next++;
      out[start + operand.offset] = number;
    }
    return SPV_SUCCESS;
  };
  const Context context(spvContextCreate(SPV_ENV_UNIVERSAL_1_6));
  if (spvBinaryParse(context.pointer, &state, words.data(), words.size(), nullptr, visit, nullptr) != SPV_SUCCESS)
    return;
  words = std::move(state.renumbered);
  words[bound] = state.next;
}

}  // namespace lockstep::spirv
