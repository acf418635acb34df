#include "interpreter/eu/tracing.h"

#include <fmt/format.h>

#include "compiler/eu/isa/listing.h"
#include "interpreter/eu/alu.h"
#include "interpreter/eu/messages.h"
#include "interpreter/eu/thread.h"
#include "interpreter/trace.h"

namespace lockstep::simulator {
namespace {

std::string alu_results(Thread& thread, uint32_t site, uint32_t channels) {
  const eu::Inst& inst = thread.executable.code[site];
  std::string text;
  if (inst.dst.file != eu::File::null) {
    const ChannelBits values = read_destination(thread, site, channels);
    for (unsigned i = 0; i < inst.exec_size; ++i) {
      text += (channels >> i & 1) != 0 ? fmt::format(" {:x}", values[i]) : " -";
    }
  }
  if (!writes_flag(inst)) return text;
  return fmt::format("{} f{}={:08x}", text, inst.flag / 2, thread.get<uint32_t>(Storage::flags + inst.flag / 2 * 4));
}

std::string reply_of(const Thread& thread, const eu::Inst& send) {
  std::string text;
  for (unsigned at = 0; at < send.descriptor.reply_length() * thread.device().register_bytes; at += 4) {
    text += fmt::format(" {:x}", thread.get<uint32_t>(thread.offset_of(send.dst) + at));
  }
  return text;
}

}  // namespace

const Step* run_traced(Thread& thread, const Step* step) {
  const eu::Inst& inst = thread.executable.code[step->site];
  const bool computes = is_alu(inst.op) || is_send(inst.op) || inst.op == eu::Opcode::pln;
  const uint32_t channels = written_channels(thread, *step);
  const uint32_t mask = computes ? channels << inst.first_channel : thread.active;
  const eu::Inst send = with_descriptor(thread, inst);
  const Step* next = general_handler(inst.op)(thread, step);
  std::string results;
  if (is_alu(inst.op)) {
    results = alu_results(thread, step->site, channels);
  } else if (is_send(inst.op)) {
    results = reply_of(thread, send);
  } else {
    results = fmt::format(" active {:08x}", thread.active);
  }
  thread.dispatch.trace->print(fmt::format("thread {} {:5}  mask {:08x}  {}{}{}", thread.index, step->site, mask,
                                           eu::to_string(thread.device(), inst), results.empty() ? "" : "  ->",
                                           results));
  return next;
}

}  // namespace lockstep::simulator
