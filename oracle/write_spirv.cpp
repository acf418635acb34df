#include "oracle/write_spirv.h"

#include <utility>

#include "compiler/spirv/writer.h"

namespace lockstep {

Result<DeviceNeeds> write_spirv(Program& program, uint64_t style) {
  Result<spirv::Written> written = spirv::write(program.module, style);
  if (!written) return written.error();
  program.spirv.words = std::move(written->words);
  program.spirv.lines.clear();
  program.entry = std::move(written->entry);
  return DeviceNeeds{std::move(written->features), std::move(written->extensions)};
}

}  // namespace lockstep
