#include "oracle/reference/addresses.h"

#include <algorithm>

#include "compiler/ir/walk.h"
#include "interpreter/ir/interpreter.h"
#include "oracle/reference/tracked_run.h"

namespace lockstep {
namespace {

enum class Layout : uint8_t { usual, mirrored, scattered };

// Those that a device chooses. OpenCL aligns a buffer for its largest type.
uint64_t address_bits(const Test& test) {
  const auto is_kernel = [](const Program& program) { return program.module.language == ir::Language::opencl; };
  return low_mask(47) & ~uint64_t{std::ranges::any_of(test.programs, is_kernel) ? 127U : 15U};
}

bool uses_addresses(const ir::Module& module) {
  for (const ir::Function& fn : module.functions.items()) {
    for (const ir::Value id : ir::instrs(fn)) {
      if (fn.type(id).space == ir::Space::global) return true;
    }
  }
  return false;
}

bool has_addresses(const Test& test) {
  return !addressed_buffers(test).empty() ||
         std::ranges::any_of(test.programs, [](const Program& program) { return uses_addresses(program.module); });
}

// Mirroring flips every bit and reverses the order. Scattering changes the distances.
std::vector<uint64_t> addresses_in(const Test& test, Layout layout) {
  std::vector<uint64_t> addresses;
  for (uint32_t i = 0; i < test.buffers.size() + 2; ++i) {  // Shared memory and the constants come last.
    const uint64_t usual = Memory::address_of(i);
    addresses.push_back(
        layout == Layout::usual ? usual : (layout == Layout::mirrored ? ~usual : mix(usual, 1)) & address_bits(test));
  }
  // An atomic finds its texel by the usual address.
  for (const Command& command : test.commands) {
    const auto* dispatch = std::get_if<Dispatch>(&command);
    if (!dispatch) continue;
    for (const Binding& binding : dispatch->launch.bindings) {
      if (binding.view.usage != graphics::Usage::buffer) addresses[binding.buffer] = Memory::address_of(binding.buffer);
    }
  }
  return addresses;
}

ScriptRun run_at(const Test& test, const Script& script, const std::vector<uint64_t>& addresses, uint64_t step_limit) {
  const ReferenceModules modules(test);
  const auto dispatch = [&](const Dispatch& command, Memory& memory) {
    return interpreter::run(modules(command.program), command.launch, memory, {test.settings.garbage_seed, step_limit});
  };
  return run_script(test, script, RacePolicy::ignore,
                    {.dispatch = dispatch, .module_of = std::cref(modules), .addresses = addresses});
}

// An address that is still where the test put it is no result.
std::vector<Bytes> results_in(const Test& test, const Script& script, Layout layout) {
  const std::vector<uint64_t> addresses = addresses_in(test, layout);
  std::vector<Bytes> buffers = run_at(test, script, addresses, RunOptions().step_limit).buffers;
  for (uint32_t i = 0; i < buffers.size(); ++i) {
    for (const AddressOf& address : test.buffers[i].addresses) {
      if (script.uses_buffer[i] &&
          read_bytes(&buffers[i][address.offset], 8) == addresses[address.buffer] + address.within)
        write_bytes(&buffers[i][address.offset], 8, Memory::address_of(address.buffer, address.within));
    }
  }
  return buffers;
}

}  // namespace

std::vector<uint32_t> addressed_buffers(const Test& test) {
  std::vector<uint32_t> found;
  for (const Buffer& buffer : test.buffers) {
    for (const AddressOf& address : buffer.addresses) {
      if (std::find(found.begin(), found.end(), address.buffer) == found.end()) found.push_back(address.buffer);
    }
  }
  return found;
}

std::optional<std::string> find_fixed_address(const Test& test, const Script& script, uint64_t step_limit) {
  if (!has_addresses(test)) return std::nullopt;
  const Outcome outcome = run_at(test, script, addresses_in(test, Layout::mirrored), step_limit).outcome;
  if (outcome.status == Status::ok) return std::nullopt;
  return "it works only if its buffers have certain addresses; with others, " + outcome.message;
}

std::vector<std::vector<bool>> bytes_from_addresses(const Test& test, const Script& script) {
  if (!has_addresses(test)) return {};
  const std::vector<Bytes> usual = results_in(test, script, Layout::usual);
  std::vector<std::vector<bool>> differs;
  for (const Bytes& bytes : usual) differs.emplace_back(bytes.size());
  for (const Layout layout : {Layout::mirrored, Layout::scattered}) {
    const std::vector<Bytes> moved = results_in(test, script, layout);
    for (size_t i = 0; i < usual.size(); ++i) {
      // By whole words, since a byte is easily the same by chance.
      for (size_t at = 0; at < usual[i].size(); at += 4) {
        const size_t size = std::min<size_t>(4, usual[i].size() - at);
        if (at + size > moved[i].size() || !std::equal(&usual[i][at], &usual[i][at] + size, &moved[i][at]))
          std::fill_n(differs[i].begin() + static_cast<ptrdiff_t>(at), size, true);
      }
    }
  }
  return differs;
}

void free_bytes_from_addresses(const Test& test, const Script& script, Reference& reference) {
  if (reference.expectations.empty()) return;
  const std::vector<std::vector<bool>> differs = bytes_from_addresses(test, script);
  for (size_t i = 0; i < differs.size(); ++i) {
    interpreter::Expectation& legal = reference.expectations[i];
    size_t freed = std::erase_if(legal.ranges, [&](const auto& range) { return differs[i][range.offset]; });
    for (size_t at = 0; at < differs[i].size(); ++at) {
      if (!differs[i][at]) continue;
      freed += legal.exact[at] && at % 4 == 0;
      legal.exact[at] = false;
    }
    reference.checked_words -= static_cast<uint32_t>(std::min<size_t>(freed, reference.checked_words));
  }
}

}  // namespace lockstep
