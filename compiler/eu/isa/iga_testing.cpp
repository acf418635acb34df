#include "compiler/eu/isa/iga_testing.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/skip_testing.h"

#ifdef LOCKSTEP_HAS_IGA
#include <iga/iga.h>
#endif

namespace lockstep::eu::iga {

#ifdef LOCKSTEP_HAS_IGA
namespace {

class Context {
 public:
  Context() {
    const iga_context_options_t options = IGA_CONTEXT_OPTIONS_INIT(IGA_GEN9);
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

}  // namespace

Result<Bytes> assemble(const std::string& text, bool compacts) {
  const Context context;
  iga_assemble_options_t options{.cb = sizeof options, .encoder_opts = compacts ? IGA_ENCODER_OPT_AUTO_COMPACT : 0};
  void* output = nullptr;
  uint32_t size = 0;
  if (iga_context_assemble(context.handle(), &options, text.c_str(), &output, &size) != IGA_SUCCESS) {
    return context.error();
  }
  return Bytes(static_cast<uint8_t*>(output), static_cast<uint8_t*>(output) + size);
}

Result<std::string> disassemble(const Bytes& binary) {
  const Context context;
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

Result<Bytes> assemble(const std::string&, bool) { testing::skip_test(absent); }
Result<std::string> disassemble(const Bytes&) { testing::skip_test(absent); }
#endif

std::string round_trip_problem(const Bytes& binary) {
  const Result<Bytes> again = guarded([&] { return assemble(disassemble(binary).or_throw()).or_throw(); });
  if (!again) return again.error().message;
  if (*again == binary) return "";
  const auto at = std::mismatch(binary.begin(), binary.end(), again->begin(), again->end()).first - binary.begin();
  return fmt::format("byte {} of {} changes when iga64 reassembles the code", at, binary.size());
}

}  // namespace lockstep::eu::iga
