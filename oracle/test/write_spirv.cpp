#include "oracle/test/write_spirv.h"

#include <algorithm>
#include <utility>

#include "compiler/spirv/writer.h"

namespace lockstep {

void DeviceNeeds::add_to(Test& test) const {
  const auto add_missing = [](std::vector<std::string>& to, const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      if (std::find(to.begin(), to.end(), name) == to.end()) to.push_back(name);
    }
  };
  add_missing(test.features, features);
  add_missing(test.extensions, extensions);
}

Result<DeviceNeeds> write_spirv(Program& program, spirv::Style style) {
  Result<spirv::Written> written = spirv::write(program.module, style);
  if (!written) return written.error();
  program.spirv.words = std::move(written->words);
  program.spirv.lines.clear();
  program.spirv.glsl.clear();
  program.entry = std::move(written->entry);
  return DeviceNeeds{std::move(written->features), std::move(written->extensions)};
}

}  // namespace lockstep
