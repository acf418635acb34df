#include "oracle/targets/intel/kernels.h"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "interpreter/eu/decoder.h"
#include "support/bits.h"
#include "support/files.h"

namespace lockstep::intel {
namespace {

// Empty if the variable is.
std::string file_for(std::string_view code, const char* folder_variable) {
  const char* folder = std::getenv(folder_variable);
  return folder && *folder ? fmt::format("{}/{:016x}.krn", folder, std::hash<std::string_view>()(code)) : "";
}

}  // namespace

Result<std::vector<eu::Inst>> load_kernel(const eu::Device& device, std::span<const uint8_t> binary,
                                          uint32_t registers) {
  const std::string_view code(reinterpret_cast<const char*>(binary.data()), binary.size());
  if (const std::string path = file_for(code, "LOCKSTEP_DUMP_KERNELS"); !path.empty()) {
    const Result<Done> saved = write_file(path, code);
    if (!saved) return Error{ErrorKind::unsupported, "LOCKSTEP_DUMP_KERNELS: " + saved.error().message};
  }
  const std::string path = file_for(code, "LOCKSTEP_READ_KERNELS");
  if (std::error_code ignored; !std::filesystem::exists(path, ignored))
    return simulator::load(device, binary, eu::Level::outside, registers);
  const Result<std::string> edited = read_file(path);
  if (!edited) return Error{ErrorKind::unsupported, "LOCKSTEP_READ_KERNELS: " + edited.error().message};
  return simulator::load(device, Bytes(edited->begin(), edited->end()), eu::Level::outside, registers);
}

}  // namespace lockstep::intel
