// OpenCL C, through clang and llvm-spirv. The source and the build options come from a user's file, so the source goes
// in by standard input and an option passes only if it is known to do no more than shape the compilation.
#include "compiler/spirv/opencl.h"

#include <fmt/format.h>
#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <utility>

#include "compiler/spirv/source_limits.h"
#include "compiler/spirv/tools.h"
#include "compiler/spirv/words.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"

namespace lockstep::spirv {
namespace {

constexpr double time_limit = 60;
constexpr uint64_t memory_limit = uint64_t{1} << 30;
constexpr std::string_view input_name = "<stdin>";

constexpr std::string_view allowed_options[] = {
    "-w",
    "-Werror",
    "-g",
    "-O0",
    "-O1",
    "-O2",
    "-cl-std=CL1.0",
    "-cl-std=CL1.1",
    "-cl-std=CL1.2",
    "-cl-std=CL2.0",
    "-cl-std=CL3.0",
    "-cl-denorms-are-zero",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-kernel-arg-info",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-opt-disable",
    "-cl-single-precision-constant",
    "-cl-strict-aliasing",
    "-cl-uniform-work-group-size",
    "-cl-unsafe-math-optimizations",
};

struct Toolchain {
  std::string clang, translator;
};

// llvm-spirv reads the bitcode of its own LLVM release only. Debian puts the release into the programs' names.
Toolchain find_toolchain(std::string_view user) {
  for (int release = 1; release <= 100; ++release) {
    const std::string suffix = release < 100 ? fmt::format("-{}", release) : "";
    const auto translator = find_program("llvm-spirv" + suffix);
    if (!translator) continue;
    if (const auto clang = find_program("clang" + suffix)) return {*clang, *translator};
  }
  unsupported(fmt::format("{} needs clang and llvm-spirv of one LLVM release (Debian: clang-N, llvm-spirv-N)", user));
}

std::string folder_of(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

void append_build_options(const Source& source, std::string_view options, std::vector<std::string>& arguments) {
  const Result<std::vector<std::string>> words = split_words(options);
  if (!words) reject(fmt::format("{}: in the build options, {}", source.path, words.error().message));
  for (size_t i = 0; i < words->size(); ++i) {
    const std::string& word = (*words)[i];
    const std::string flag = word.substr(0, 2);
    if (flag == "-D" || flag == "-U" || flag == "-I") {
      std::string value = word.substr(2);
      if (value.empty() && i + 1 < words->size()) value = (*words)[++i];
      // clang hands the value on as an argument of its own, where "@x" would name a file of further options.
      if (value.empty() || value[0] == '@' || value[0] == '-') {
        reject(fmt::format("{}: the build option {} needs a name", source.path, flag));
      }
      arguments.push_back(flag + (flag == "-I" && value[0] != '/' ? folder_of(source.path) : "") + value);
    } else if (std::find(std::begin(allowed_options), std::end(allowed_options), word) != std::end(allowed_options)) {
      arguments.push_back(word);
    } else {
      unsupported(fmt::format("{}: the build option '{}' is not one that we pass to clang", source.path, word));
    }
  }
}

// The line of the first error, which reads "<stdin>:3:9: error: expected ';'".
std::string first_error(const Source& source, std::string_view log) {
  const size_t at = std::min(log.find("error: "), log.size());
  const size_t start = at == log.size() ? 0 : log.rfind('\n', at) + 1;
  const std::string_view line = log.substr(start, log.find('\n', start) - start);
  if (line.starts_with(input_name)) return source.path + std::string(line.substr(input_name.size()));
  return fmt::format("{}: {}", source.path, line);
}

ProcessResult run_clang(const std::string& clang, const Source& source, std::string_view build_options,
                        std::span<const std::string> more) {
  // Unoptimized code keeps the source's control flow and its undefined behaviour for our own tools to see. Nothing is
  // inlined then, so C99's `inline` would leave a function without a body.
  std::vector<std::string> arguments = split_words(
                                           "-x cl -cl-std=CL1.2 -target spir64 -O0 -fgnu89-inline -gline-tables-only "
                                           "-fno-discard-value-names -fno-crash-diagnostics -emit-llvm -c -o - -")
                                           .or_throw();
  arguments.insert(arguments.begin(), {clang, "-fdebug-compilation-dir=."});
  const std::string folder = folder_of(source.path);
  arguments.push_back((folder[0] == '/' ? "-I" : "-I./") + folder);
  arguments.insert(arguments.end(), more.begin(), more.end());
  append_build_options(source, build_options, arguments);
  for (const std::string& named : source.flags.include_folders)
    arguments.push_back((named[0] == '/' ? "-I" : "-I./") + named);
  for (const std::string& define : source.flags.defines) arguments.push_back("-D" + define);
  const std::string text = std::string(source.first_line - 1, '\n').append(source.text);
  // Without this option, a vector of three is loaded and stored as one of four. Later releases have dropped it.
  constexpr const char* keep_vec3 = "-fpreserve-vec3-type";
  arguments.insert(arguments.end(), {"-Xclang", keep_vec3});
  ProcessResult result = run_process(arguments, time_limit, text, memory_limit).or_throw();
  if (!result.succeeded() && result.err.find(keep_vec3) != std::string::npos) {
    arguments.resize(arguments.size() - 2);
    result = run_process(arguments, time_limit, text, memory_limit).or_throw();
  }
  if (result.signal != 0) unsupported(fmt::format("{}: {} {}", source.path, clang, result.ending()));
  return result;
}

size_t count_errors(const ProcessResult& result) {
  if (result.succeeded()) return 0;
  return std::max<size_t>(1, std::ranges::count_if(split_lines(result.err), [](std::string_view line) {
                            return line.find("error: ") != line.npos;
                          }));
}

// A kernel does not state its version. clang's quick table of built-ins lacks some of the sub-group functions, which
// its large header has. The attempt with the fewest errors is the one to report.
std::string compile_to_bitcode(const std::string& clang, const Source& source, std::string_view build_options) {
  std::vector<std::string> more;
  ProcessResult best = run_clang(clang, source, build_options, more);
  const auto try_with = [&](std::initializer_list<const char*> options) {
    more.insert(more.end(), options.begin(), options.end());
    ProcessResult result = run_clang(clang, source, build_options, more);
    if (count_errors(result) <= count_errors(best)) best = std::move(result);
  };
  if (!best.succeeded() && best.err.find("sub_group") != std::string::npos) try_with({"-include", "opencl-c.h"});
  if (!best.succeeded() && build_options.find("-cl-std=") == build_options.npos) try_with({"-cl-std=CL2.0"});
  if (!best.succeeded()) reject(first_error(source, best.err));
  return std::move(best.out);
}

// llvm-spirv drops -cl-denorms-are-zero. This says it with a float control on every entry point.
std::vector<uint32_t> with_denormals_flushed(std::span<const uint32_t> words) {
  std::vector<uint32_t> result(words.begin(), words.begin() + header_words), modes;
  const auto append = [](std::vector<uint32_t>& to, spv::Op op, std::vector<uint32_t> operands) {
    to.push_back(static_cast<uint32_t>((operands.size() + 1) << spv::WordCountShift) | static_cast<uint32_t>(op));
    to.insert(to.end(), operands.begin(), operands.end());
  };
  bool declared = false;
  for (const Instruction in : Instructions(words)) {
    if (in.op() != spv::Op::OpCapability && !std::exchange(declared, true)) {
      constexpr std::string_view extension = "SPV_KHR_float_controls";
      std::vector<uint32_t> name(extension.size() / 4 + 1);
      std::memcpy(name.data(), extension.data(), extension.size());
      append(result, spv::Op::OpCapability, {static_cast<uint32_t>(spv::Capability::DenormFlushToZero)});
      append(result, spv::Op::OpExtension, name);
    }
    if (in.op() == spv::Op::OpEntryPoint) {
      append(modes, spv::Op::OpExecutionMode,
             {in[2], static_cast<uint32_t>(spv::ExecutionMode::DenormFlushToZero), 32});
    } else {
      result.insert(result.end(), modes.begin(), modes.end());
      modes.clear();
    }
    result.insert(result.end(), in.words().begin(), in.words().end());
  }
  return result;
}

// Whether the bitcode names an overload for floats, such as "_Z3maxff" or "_Z3maxDv4_dd".
bool calls_on_floats(std::string_view bitcode, std::string_view function) {
  const std::string mangled = fmt::format("_Z{}{}", function.size(), function);
  for (size_t at = bitcode.find(mangled); at != bitcode.npos; at = bitcode.find(mangled, at + 1)) {
    std::string_view types = bitcode.substr(at + mangled.size());
    if (types.starts_with("Dv")) types.remove_prefix(types.find('_') + 1);
    if (types.starts_with('f') || types.starts_with('d') || types.starts_with("Dh")) return true;
  }
  return false;
}

// Whether the line has "fmax", say, and no "max" beside it.
bool only_has_f_form(const Source& source, uint32_t line, std::string_view function) {
  std::string_view text = source.text;
  if (line < source.first_line) return false;
  for (uint32_t at = source.first_line; at < line; ++at) text.remove_prefix(text.find('\n') + 1);
  text = text.substr(0, text.find('\n'));
  for (size_t at = text.find(function); at != text.npos; at = text.find(function, at + 1)) {
    if (at == 0 || text[at - 1] != 'f') return false;
  }
  return text.find(function) != text.npos;
}

// llvm-spirv 14 writes `max` of floats as `fmax`, which also promises a result for infinities and NaNs. This takes that
// promise back wherever the source may not have asked for it.
void restore_common_form(Binary& binary, const Source& source, std::string_view bitcode, std::string_view function,
                         OpenCLLIB::Entrypoints strict, OpenCLLIB::Entrypoints common) {
  if (!calls_on_floats(bitcode, function)) return;
  const bool has_both = calls_on_floats(bitcode, fmt::format("f{}", function));
  uint32_t position = 0;
  for (const Instruction in : Instructions(binary.words)) {
    const SourceLine place = source_line(binary, position++);
    const uint32_t line = place.file == source.path ? place.number : 0;
    if (in.op() != spv::Op::OpExtInst || in[4] != strict) continue;
    if (has_both && only_has_f_form(source, line, function)) continue;
    binary.words[static_cast<size_t>(in.words().data() - binary.words.data()) + 4] = common;
  }
}

}  // namespace

Result<Binary> compile_opencl(const Source& source, std::string_view own_options) {
  return guarded([&] {
    const std::string build_options = fmt::format("{} {}", own_options, source.flags.opencl_options);
    require_modest_source(source);
    const Toolchain tools = find_toolchain(source.path + ": OpenCL C");
    const std::string bitcode = compile_to_bitcode(tools.clang, source, build_options);
    // From SPIR-V 1.4 on an entry point lists every variable that it uses, and llvm-spirv 14 forgets some. Only
    // the non-uniform sub-group functions need 1.3.
    const char* version =
        bitcode.find("sub_group") == bitcode.npos ? "--spirv-max-version=1.2" : "--spirv-max-version=1.3";
    const ProcessResult result =
        run_process({tools.translator, version, "--spirv-ext=+SPV_KHR_no_integer_wrap_decoration,+SPV_INTEL_subgroups",
                     "-", "-o", "-"},
                    time_limit, bitcode, memory_limit)
            .or_throw();
    if (!result.succeeded()) {
      unsupported(fmt::format("{} (llvm-spirv {})", first_error(source, result.err), result.ending()));
    }
    std::vector<uint32_t> words(result.out.size() / 4);
    std::memcpy(words.data(), result.out.data(), words.size() * 4);
    const std::vector<std::string> options = split_words(build_options).or_throw();
    if (std::count(options.begin(), options.end(), "-cl-denorms-are-zero")) words = with_denormals_flushed(words);
    Binary binary = without_debug_info(words, source.path, 0, input_name);
    for (std::string& file : binary.included) file = std::filesystem::path(file).lexically_normal();
    restore_common_form(binary, source, bitcode, "max", OpenCLLIB::Fmax, OpenCLLIB::FMax_common);
    restore_common_form(binary, source, bitcode, "min", OpenCLLIB::Fmin, OpenCLLIB::FMin_common);
    // The source was accepted, so the fault is the translator's.
    if (const Result<Done> valid = validate(binary); !valid) {
      unsupported(fmt::format("{} (in the output of llvm-spirv)", valid.error().message));
    }
    return binary;
  });
}

Result<std::string> find_translator() {
  return guarded([] { return find_toolchain("a device that takes no SPIR-V").translator; });
}

Result<std::string> as_llvm_bitcode(std::span<const uint32_t> kernel) {
  return guarded([&] {
    const TemporaryFolder folder;  // It cannot read SPIR-V from a pipe.
    const std::string in = folder.file("kernel.spv");
    write_file(in, {reinterpret_cast<const char*>(kernel.data()), kernel.size_bytes()}).or_throw();
    const std::string translator = find_translator().or_throw();
    ProcessResult result = run_process({translator, "-r", in, "-o", "-"}, time_limit, {}, memory_limit).or_throw();
    if (!result.succeeded())
      unsupported(fmt::format("llvm-spirv {}: {}", result.ending(), result.err.substr(0, result.err.find('\n'))));
    return std::move(result.out);
  });
}

}  // namespace lockstep::spirv
