#include "interpreter/eu/decoder.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/eu/isa/native.h"

namespace lockstep::simulator {
namespace {

using namespace eu;

uint32_t instruction_at(const std::vector<uint32_t>& starts, uint32_t byte) {
  const auto found = std::lower_bound(starts.begin(), starts.end(), byte);
  if (found == starts.end() || *found != byte) reject("a branch target is not the start of an instruction");
  return static_cast<uint32_t>(found - starts.begin());
}

}  // namespace

Result<std::vector<Inst>> decode(const Device& device, std::span<const uint8_t> binary) {
  std::vector<Inst> code;
  std::vector<uint32_t> starts;
  code.reserve(binary.size() / compact_bytes);
  starts.reserve(code.capacity());
  uint32_t at = 0;
  try {
    while (at < binary.size()) {
      starts.push_back(at);
      at += device.read_instruction(binary.subspan(at), code.emplace_back());
    }
    for (size_t i = 0; i < code.size(); ++i) {
      Inst& inst = code[i];
      if (!is_branch(inst.op)) continue;
      at = starts[i];
      inst.jip = instruction_at(starts, at + inst.jip);
      if (has_uip(inst.op)) inst.uip = instruction_at(starts, at + inst.uip);
    }
  } catch (const ErrorException& exception) {
    return Error{exception.kind, fmt::format("byte {}: {}", at, exception.what())};
  }
  return code;
}

Result<std::vector<Inst>> load(const Device& device, std::span<const uint8_t> binary, Level level,
                               std::optional<uint32_t> registers) {
  Result<std::vector<Inst>> code = decode(device, binary);
  if (!code) return code;
  const std::optional<std::string> problem = validate(device, *code, level, registers.value_or(device.registers));
  if (!problem) return code;
  // The validator rejects a message that the simulator lacks, but that is no fault of the code.
  for (const Inst& inst : *code) {
    if (!is_send(inst.op) || has_late_descriptor(inst)) continue;
    const Result<Message> message = device.unpack(inst);
    if (!message && message.error().kind == ErrorKind::unsupported) return message.error();
  }
  return Error{ErrorKind::bad_input, *problem};
}

}  // namespace lockstep::simulator
