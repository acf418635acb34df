// libgcc unwinds a process that is dying, since it allocates nothing. elfutils unwinds any other, and names all frames.
#include "support/stack.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <gelf.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <utility>

namespace lockstep {
namespace {

constexpr std::string_view stack_opening = "[stack: ", between_frames = " < ";
constexpr size_t most_frames = 24, longest_frame = 120;
constexpr std::array fault_signals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};

using Modules = std::unique_ptr<Dwfl, decltype(&dwfl_end)>;

// Only the files' own symbols are read: elfutils' usual search for others may ask a server.
Modules no_modules() {
  static const Dwfl_Callbacks callbacks{.find_elf = dwfl_linux_proc_find_elf,
                                        .find_debuginfo = [](Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*,
                                                             const char*, GElf_Word, char**) { return -1; }};
  return {dwfl_begin(&callbacks), dwfl_end};
}

// "void ns::(anonymous namespace)::f<int>(int) const" is "ns::f".
std::string bare_name(std::string_view name) {
  std::string bare;
  int depth = 0;
  for (const char c : name) {
    const bool is_operator =
        depth == 0 && c != '(' && bare.substr(0, bare.find_last_not_of("<>-=") + 1).ends_with("operator");
    if (!is_operator && (c == '(' || c == '<' || c == '[')) {
      ++depth;
    } else if (!is_operator && (c == ')' || c == '>' || c == ']')) {
      depth = std::max(depth - 1, 0);
    } else if (depth == 0 && !(c == ':' && (bare.empty() || bare.ends_with("::") || bare.ends_with(' ')))) {
      bare += c;
    }
  }
  for (size_t at = 0; (at = bare.find(" const")) != std::string::npos;) bare.erase(at, std::strlen(" const"));
  const size_t space = bare.substr(0, bare.find("operator")).rfind(' ');
  return bare.substr(space + 1, longest_frame);
}

// A lambda that a std::function calls is compiled into a function of the library, which has it as its last parameter:
// "std::_Function_handler<void (int), f()::{lambda(int)#1}>::_M_invoke(...)".
std::string_view wrapped_lambda(std::string_view name) {
  constexpr std::string_view opening = "std::_Function_handler<";
  const size_t end = name.rfind(">::_M_invoke(");
  if (!name.starts_with(opening) || end == std::string_view::npos) return name;
  int depth = 0;
  for (size_t at = opening.size(); at < end; ++at) {
    depth += (name[at] == '(' || name[at] == '<') - (name[at] == ')' || name[at] == '>');
    if (depth != 0 || name[at] != ',') continue;
    const std::string_view callable = name.substr(at + 2, end - (at + 2));
    return callable.ends_with('}') ? callable : name;
  }
  return name;
}

std::string demangled(std::string_view symbol) {
  const std::string plain(symbol.substr(0, symbol.find_first_of(".@")));  // Without ".cold", or a version.
  const std::unique_ptr<char, decltype(&std::free)> name(
      plain.starts_with("_Z") ? abi::__cxa_demangle(plain.c_str(), nullptr, nullptr, nullptr) : nullptr, std::free);
  std::string bare = bare_name(wrapped_lambda(name ? name.get() : plain.c_str()));
  if (bare.ends_with("}::operator")) bare.resize(bare.rfind("::"));
  return bare;
}

// A stripped file still lists where its functions start, for unwinding. Linkers write that table in one way: after 12
// bytes, sorted pairs of 32-bit offsets from its own start.
std::optional<Dwarf_Addr> start_of_function(Dwfl_Module* module, Dwarf_Addr address) {
  constexpr int32_t usual_encoding = 0x3b031b01;
  constexpr size_t header_words = 3;
  Dwarf_Addr bias = 0;
  Elf* file = dwfl_module_getelf(module, &bias);
  GElf_Phdr segment{};
  for (int i = 0; segment.p_type != PT_GNU_EH_FRAME; ++i) {
    if (!file || !gelf_getphdr(file, i, &segment)) return std::nullopt;
  }
  const Elf_Data* data =
      elf_getdata_rawchunk(file, static_cast<int64_t>(segment.p_offset), segment.p_filesz, ELF_T_SWORD);
  if (!data) return std::nullopt;
  const std::span table(static_cast<const int32_t*>(data->d_buf), data->d_size / sizeof(int32_t));
  if (table.empty() || table[0] != usual_encoding) return std::nullopt;
  std::optional<Dwarf_Addr> found;
  for (size_t i = header_words; i < table.size() && bias + segment.p_vaddr + table[i] <= address; i += 2)
    found = bias + segment.p_vaddr + table[i];
  return found;
}

struct StackFrame {
  std::string file, name;
};

StackFrame frame_at(Dwfl* modules, Dwarf_Addr address) {
  Dwfl_Module* module = dwfl_addrmodule(modules, address);
  Dwarf_Addr start = 0, end = 0;
  const char* path = dwfl_module_info(module, nullptr, &start, &end, nullptr, nullptr, nullptr, nullptr);
  // A driver may keep its code for a shader in a memory file, where an offset tells nothing of the next shader.
  if (!path || address >= end || std::string_view(path).starts_with("/memfd:")) return {"", std::string(unknown_frame)};
  const char* slash = std::strrchr(path, '/');
  const std::string file = slash ? slash + 1 : path;
  GElf_Off offset = 0;
  GElf_Sym symbol{};
  const char* name = dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
  if (name && offset < symbol.st_size) return {file, demangled(name)};
  const Dwarf_Addr function = start_of_function(module, address).value_or(address);
  return {file, fmt::format("{}+{:#x}+{:#x}", file, function - start, address - function)};
}

bool is_of_runtime(const StackFrame& frame) {
  constexpr std::array files{"libc.so", "libstdc++", "libgcc_s", "libasan", "libubsan", "libclang_rt", "[vdso"};
  constexpr std::array names{"__asan", "__ubsan", "__sanitizer", "__interceptor", "lockstep::CrashNote::"};
  return std::ranges::any_of(files, [&](const char* file) { return frame.file.starts_with(file); }) ||
         std::ranges::any_of(names, [&](const char* name) { return frame.name.starts_with(name); });
}

std::string stack_text(Dwfl* modules, std::span<const uintptr_t> addresses) {
  std::string text;
  for (size_t i = 0, shown = 0; i < addresses.size() && shown < most_frames; ++i) {
    const StackFrame frame = frame_at(modules, addresses[i]);
    if (shown == 0 && is_of_runtime(frame)) continue;
    text += fmt::format("{}{}", shown++ == 0 ? stack_opening : between_frames, frame.name);
  }
  return text.empty() ? text : text + ']';
}

CrashNote* own_crash_note = nullptr;

// Where glibc keeps the text of a failed assertion or of heap corruption, for debuggers.
struct AbortMessage {
  unsigned size;
  char first;
};
const AbortMessage* const* const abort_message = static_cast<AbortMessage**>(dlsym(RTLD_DEFAULT, "__abort_msg"));

}  // namespace

std::vector<std::string> take_stack(std::string& message) {
  const size_t start = message.rfind(stack_opening), end = message.find(']', start);
  if (end == std::string::npos) return {};
  std::vector<std::string> frames;
  for (size_t at = start + stack_opening.size(); at < end; at += frames.back().size() + between_frames.size()) {
    frames.push_back(message.substr(at, std::min(message.find(between_frames, at), end) - at));
  }
  const size_t last_kept = std::string_view(message).substr(0, start).find_last_not_of(" |:");
  message.erase(last_kept + 1, end - last_kept);
  return frames;
}

std::string function_of(const std::string& frame) {
  const size_t last = frame.rfind("+0x");
  return last == frame.find("+0x") ? frame : frame.substr(0, last);
}

bool is_fault_signal(int signal) { return std::ranges::count(fault_signals, signal) != 0; }

std::string stack_of_traced(pid_t thread) {
  const Modules modules = no_modules();
  if (!modules || dwfl_linux_proc_report(modules.get(), thread) != 0 ||
      dwfl_report_end(modules.get(), nullptr, nullptr) != 0 ||
      dwfl_linux_proc_attach(modules.get(), thread, true) != 0) {
    return "";
  }
  std::vector<uintptr_t> addresses;
  const auto take = [](Dwfl_Frame* frame, void* list) -> int {
    auto& so_far = *static_cast<std::vector<uintptr_t>*>(list);
    Dwarf_Addr address = 0;
    bool is_exact = false;  // Or else it is where a call returns to, which may be in the next function.
    if (!dwfl_frame_pc(frame, &address, &is_exact)) return DWARF_CB_ABORT;
    so_far.push_back(address - !is_exact);
    return so_far.size() < 2 * most_frames ? DWARF_CB_OK : DWARF_CB_ABORT;
  };
  dwfl_getthread_frames(modules.get(), thread, take, &addresses);
  return stack_text(modules.get(), addresses);
}

CrashNote::CrashNote() = default;

void CrashNote::take_faults_of_this_process() {
  own_crash_note = this;
  std::set_terminate(on_uncaught_exception);
  static std::array<char, 128 << 10> spare_stack;  // For when the fault is that the usual one is full.
  stack_t present{};
  const stack_t spare{.ss_sp = spare_stack.data(), .ss_size = spare_stack.size()};
  if (sigaltstack(nullptr, &present) == 0 && (present.ss_flags & SS_DISABLE) != 0) sigaltstack(&spare, nullptr);
  for (const int signal : fault_signals) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = on_fault;
    action.sa_flags = SA_ONSTACK | SA_NODEFER;
    sigaction(signal, &action, nullptr);
  }
}

// The process ends by its first fault's signal, even if unwinding a broken stack faults again.
void CrashNote::on_fault(int signal) {
  CrashNote& note = *own_crash_note;
  pid_t first = 0;
  if (note.thread_.compare_exchange_strong(first, gettid())) {
    note.record(signal);
  } else if (first != gettid()) {
    sleep(1);
  }
  std::signal(note.signal_, SIG_DFL);
  std::raise(note.signal_);
}

void CrashNote::on_uncaught_exception() {
  CrashNote& note = *own_crash_note;
  try {
    if (std::current_exception()) throw;
  } catch (const std::exception& error) {
    const std::string text = fmt::format("uncaught exception: {}", error.what());
    note.assertion_size_ = text.copy(note.assertion_.data(), note.assertion_.size());
  } catch (...) {
    std::abort();
  }
  std::abort();
}

void CrashNote::record(int signal) {
  signal_ = signal;
  if (signal == SIGABRT && abort_message && *abort_message) {
    assertion_size_ = std::string_view(&(*abort_message)->first).copy(assertion_.data(), assertion_.size());
  }
  const int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
  for (ssize_t count = 0; (count = read(maps, maps_.data() + maps_size_, maps_.size() - maps_size_)) > 0;) {
    maps_size_ += count;
  }
  const auto take = [](_Unwind_Context* context, void* self) {
    CrashNote& note = *static_cast<CrashNote*>(self);
    int is_exact = 0;  // First so in the frame that had the fault. Those before it are this handler's.
    const uintptr_t address = _Unwind_GetIPInfo(context, &is_exact);
    if (is_exact != 0 || (note.frames_ > 0 && address != 0))
      note.addresses_[note.frames_++] = address - (is_exact == 0);
    return note.frames_ < note.addresses_.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(take, this);
}

std::string CrashNote::take_text() {
  if (thread_.exchange(0) == 0) return "";
  // The process that wrote these may have overwritten them too.
  const size_t frames = std::min(std::exchange(frames_, 0), addresses_.size());
  const size_t maps_size = std::min(std::exchange(maps_size_, 0), maps_.size());
  std::string text(assertion_.data(), std::min(std::exchange(assertion_size_, 0), assertion_.size()));
  text = text.substr(0, text.find('\n'));
  if (!text.empty()) text.insert(0, " | ");

  const Modules modules = no_modules();
  FILE* maps = fmemopen(maps_.data(), maps_size, "r");
  if (!maps) return text;
  const bool is_read = modules && dwfl_linux_proc_maps_report(modules.get(), maps) == 0 &&
                       dwfl_report_end(modules.get(), nullptr, nullptr) == 0;
  std::fclose(maps);
  const std::string stack = is_read ? stack_text(modules.get(), {addresses_.data(), frames}) : "";
  return stack.empty() ? text : fmt::format("{} {}", text, stack);
}

}  // namespace lockstep
