// Messages to memory. A barrier orders shared memory, and orders buffers too if a fence came before it.
//
// Public sources leave these open, so they are a model, and hardware may differ:
// - A send completes at once, with the lanes of each element in ascending order.
// - Each thread runs until its next barrier.
// - Dword i of an oword block moves if channel i, modulo the execution size, is enabled.
// - In outside code, a read across the end of a surface gives the bytes inside it, and zeros.
#include "interpreter/eu/messages.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/eu/isa/validate.h"
#include "compiler/eu/isa/xe/descriptors.h"
#include "compiler/eu/isa/xe/fields.h"
#include "interpreter/eu/alu.h"
#include "interpreter/eu/fragments.h"
#include "interpreter/eu/images.h"
#include "interpreter/eu/load_store.h"
#include "interpreter/eu/port.h"
#include "interpreter/eu/textures.h"
#include "interpreter/eu/vertices.h"

namespace lockstep::simulator {
namespace {

using eu::AtomicOp;
using eu::MessageKind;

class Sender {
 public:
  Sender(Thread& thread, const Step& step, const eu::Inst& inst, const eu::Message& message)
      : thread_(thread),
        memory_(thread.dispatch.memory),
        inst_(inst),
        message_(message),
        port_(thread, step.site),
        enabled_(thread.unmasked(step.channels) & thread.any_predicate(step)),
        reply_(thread.bytes + thread.offset_of(inst_.dst)) {}

  void send() {
    if (enabled_ == 0) return;
    copy_payload();
    if (message_.kind <= MessageKind::dword_write) open_surface();
    if (wide_) port_.open_memory(0);
    const bool is_for_texels = message_.kind >= MessageKind::sampler_load && message_.kind <= MessageKind::typed_atomic;
    if (Textures* textures = thread_.dispatch.textures; textures && is_for_texels)
      return textures->serve(lanes(), surface_of(thread_, inst_, message_));
    switch (message_.kind) {
      case MessageKind::untyped_read:
      case MessageKind::a64_untyped_read: return move_blocks(false, message_.components, 4);
      case MessageKind::untyped_write:
      case MessageKind::a64_untyped_write: return move_blocks(true, message_.components, 4);
      case MessageKind::byte_read: return move_bytes(false, message_.element_bytes);
      case MessageKind::byte_write: return move_bytes(true, message_.element_bytes);
      case MessageKind::dword_read: return move_dwords(false);
      case MessageKind::dword_write: return move_dwords(true);
      case MessageKind::a64_scattered_read: return move_scattered(false);
      case MessageKind::a64_scattered_write: return move_scattered(true);
      case MessageKind::atomic:
      case MessageKind::a64_atomic: return update_atomically();
      case MessageKind::scratch_read: return move_scratch(false);
      case MessageKind::scratch_write: return move_scratch(true);
      case MessageKind::block_read:
      case MessageKind::constant_block_read: return move_owords(false, 16 * payload_dword(2));
      case MessageKind::block_write: return move_owords(true, 16 * payload_dword(2));
      case MessageKind::unaligned_block_read:
      case MessageKind::constant_unaligned_block_read: return move_owords(false, payload_dword(2));
      case MessageKind::a64_block_read: return move_owords(false, read_bytes(payload_.data(), 8));
      case MessageKind::a64_block_write: return move_owords(true, read_bytes(payload_.data(), 8));
      case MessageKind::typed_atomic: return update_texel();
      case MessageKind::interpolate_at_sample:
      case MessageKind::interpolate_at_offset: return interpolate(exchange());
      case MessageKind::render_target_write: return write_render_target(exchange());
      case MessageKind::urb_read:
      case MessageKind::urb_write: return access_urb(exchange());
      case MessageKind::load:
      case MessageKind::store:
      case MessageKind::lsc_atomic: return load_or_store(lanes(), inst_);
      case MessageKind::fence: return fence();
      case MessageKind::barrier: return signal_barrier();
      case MessageKind::end_of_thread: return;
      default: return access_image(exchange());
    }
  }

 private:
  // For so few bytes, a loop of fixed-size copies beats one copy of variable size.
  void copy_registers(uint8_t* to, const uint8_t* from, size_t count) const {
    const size_t size = count * register_bytes_;
    for (size_t at = 0; at < size; at += eu::min_register_bytes)
      std::memcpy(to + at, from + at, eu::min_register_bytes);
  }

  // The payload is copied first because the reply may overlap it.
  void copy_payload() {
    const unsigned first = inst_.descriptor.first_length();
    if (inst_.src[0].file == eu::File::scalar) return gather_payload();
    copy_registers(payload_.data(), thread_.bytes + thread_.offset_of(inst_.src[0]), first);
    if (inst_.op != eu::Opcode::sends) return;
    copy_registers(payload_.data() + size_t{first} * register_bytes_, thread_.bytes + thread_.offset_of(inst_.src[1]),
                   inst_.descriptor.second_length());
  }
  void gather_payload() {
    for (uint32_t i = 0; i < inst_.descriptor.first_length(); ++i) {
      const uint32_t at = thread_.get<uint8_t>(thread_.offset_of(inst_.src[0]) + i) * register_bytes_;
      if (at >= thread_.executable.grf_bytes) port_.undefined("s0 names a register that the thread does not have");
      copy_registers(&payload_[size_t{i} * register_bytes_], thread_.bytes + Storage::grf + at, 1);
    }
  }
  uint32_t payload_dword(size_t index) const { return static_cast<uint32_t>(read_bytes(&payload_[4 * index], 4)); }
  const uint8_t* lane_data() const { return addresses_ + size_t{message_.simd} * (wide_ ? 8 : 4); }

  void open_surface() {
    if (message_.surface == eu::shared_surface) return port_.open_shared(0xFFFF);
    if (message_.surface != eu::stateless_surface) {
      return thread_.dispatch.device_memory ? port_.open(surface_of(thread_, inst_, message_))
                                            : port_.open_bound(message_.surface);
    }
    if (thread_.device().generation >= eu::Generation::xe_hpg)
      return port_.open_memory(thread_.dispatch.general_state_base);
    const bool has_header = message_.header || message_.kind >= MessageKind::block_read;
    port_.open_scratch(thread_.scratch_base() - (has_header ? payload_dword(5) & scratch_offset_mask : 0));
  }

  LaneAddresses lane_addresses() const { return {enabled_, addresses_, wide_ ? 8U : 4U}; }
  uint64_t lane_address(size_t lane) const { return lane_addresses()[lane]; }

  void move_blocks(bool writes, uint32_t elements, unsigned size) {
    const Blocks blocks{.elements = elements, .size = size, .alignment = 4, .pitch = message_.simd * size};
    writes ? port_.store(lane_addresses(), blocks, lane_data()) : port_.load(lane_addresses(), blocks, reply_);
  }

  // The rest of each dword that is read holds garbage.
  void move_bytes(bool writes, unsigned size) {
    if (writes) return port_.store(lane_addresses(), {.size = size}, lane_data());
    port_.load(lane_addresses(), {.size = size}, reply_);
    if (size == 4) return;
    const uint64_t garbage = thread_.garbage.next() << 8 * size;
    for (const size_t lane : SetBits{enabled_})
      write_bytes(reply_ + 4 * lane, 4, read_bytes(reply_ + 4 * lane, 4) | garbage);
  }

  void move_dwords(bool writes) {
    for (size_t lane = 0; lane < message_.simd; ++lane) write_bytes(addresses_ + 4 * lane, 4, 4 * lane_address(lane));
    move_blocks(writes, 1, 4);
  }

  void move_scattered(bool writes) {
    if (message_.element_bytes == 1) return move_bytes(writes, message_.count);
    move_blocks(writes, (1U << message_.count) - 1, message_.element_bytes);
  }

  void update_atomically() {
    const unsigned size = message_.element_bytes;
    for (const size_t lane : SetBits{enabled_}) {
      std::array<uint64_t, 2> operands{};
      for (size_t i = 0; i < operand_count(message_.atomic); ++i) {
        operands[i] = read_bytes(lane_data() + (i * message_.simd + lane) * size, size);
      }
      const uint64_t old = port_.update(message_.atomic, lane_address(lane), size, operands[0], operands[1]);
      if (!message_.reply) continue;
      write_bytes(reply_ + lane * size, size, message_.atomic == AtomicOp::predecrement ? old - 1 : old);
    }
  }

  bool moves_dword(size_t index) const { return (enabled_ >> (index & (inst_.exec_size - 1U)) & 1) != 0; }

  void move_scratch(bool writes) const {
    uint32_t base = payload_dword(5) & scratch_offset_mask;
    if (thread_.device().generation < eu::Generation::xe_hpg) {
      base -= thread_.scratch_base();
    } else if (base != 0) {  // There it names a surface state.
      unsupported("a scratch block message to a surface other than the first");
    }
    const unsigned size = message_.count * register_bytes_;
    uint8_t* space = port_.in_scratch(uint64_t{base} + message_.scratch_offset, size);
    const uint8_t* from = writes ? payload_.data() + register_bytes_ : space;
    uint8_t* to = writes ? space : reply_;
    if (message_.simd == 0 || enabled_ == low_mask(inst_.exec_size)) {
      copy_registers(to, from, message_.count);
      return;
    }
    for (size_t i = 0; i < size / 4; ++i) {
      if (moves_dword(i)) std::memcpy(to + 4 * i, from + 4 * i, 4);
    }
  }

  void move_owords(bool writes, uint64_t address) {
    if (!wide_) open_surface();
    const uint64_t offset = port_.locate(address, 4);
    for (size_t i = 0; i < size_t{4} * message_.count; ++i) {
      if (!moves_dword(i)) continue;
      if (writes) {
        port_.store(offset + 4 * i, 4, payload_dword(register_bytes_ / 4 + i));
      } else {
        write_bytes(reply_ + 4 * i, 4, port_.load(offset + 4 * i, 4));
      }
    }
  }

  Exchange lanes() const {
    return {thread_, message_, port_.access, enabled_, inst_.first_channel, payload_.data(), reply_};
  }

  Exchange exchange() const {
    if (thread_.dispatch.device_memory)
      unsupported(fmt::format("the {} message in another compiler's code", name(message_.kind)));
    return lanes();
  }

  void update_texel() {
    const Exchange lanes = exchange();
    port_.access.atomic = true;
    for (const unsigned lane : SetBits{enabled_}) {
      const std::optional<uint64_t> address = texel_address(lanes, lane);
      if (!address && message_.reply) lanes.answer(0, lane, 0);
      if (!address) continue;
      const Memory::Place place = memory_.locate(*address, port_.access);
      const uint64_t old = memory_.load(place.window, place.offset, 4, port_.access);
      const uint64_t updated = atomic_result(message_.atomic, 32, old, lanes.dword(message_.count, lane),
                                             lanes.dword(message_.count + 1U, lane));
      memory_.store(place.window, place.offset, 4, updated & low_mask(32), port_.access);
      if (message_.reply) lanes.answer(0, lane, static_cast<uint32_t>(old));
    }
  }

  void fence() const {
    memory_.fence(ir::MemoryKinds::buffers);
    if (message_.reply) thread_.garbage.fill(reply_, register_bytes_);
  }

  void signal_barrier() const {
    constexpr uint32_t among_running_threads = 0x100;
    const uint32_t hints = thread_.device().generation >= eu::Generation::xe2 ? among_running_threads : 0;
    if ((payload_dword(2) & ~hints) != thread_.barrier_id)
      port_.undefined("the payload does not hold the workgroup's barrier id");
    if (thread_.barrier_site) port_.undefined("a second barrier message comes before the wait for the first");
    thread_.barrier_site = port_.access.site;
  }

  Thread& thread_;
  Memory& memory_;
  const eu::Inst& inst_;
  const eu::Message& message_;
  Port port_;
  uint32_t enabled_;
  uint8_t* reply_;
  uint32_t register_bytes_ = thread_.device().register_bytes;
  bool wide_ = has_wide_addresses(message_.kind);
  std::array<uint8_t, size_t{15 + 31} * eu::max_register_bytes> payload_;
  uint8_t* addresses_ = payload_.data() + (message_.header ? register_bytes_ : 0);
};

void send(Thread& thread, const Step& step, const eu::Inst& inst, const eu::Message& message) {
  if (inst.extended_in_a0.form == eu::ExtendedInA0::Form::none) return Sender(thread, step, inst, message).send();
  eu::Message completed = message;
  if (inst.descriptor.unit() >= eu::xe::code::typed_memory)
    eu::xe::take_extended(thread.get<uint32_t>(Storage::address + 4 * inst.extended_in_a0.dword), completed);
  Sender(thread, step, inst, completed).send();
}

void send_through_a0(Thread& thread, const Step& step) {
  const eu::Inst inst = with_descriptor(thread, thread.executable.code[step.site]);
  const eu::Device& device = thread.device();
  const eu::Message message = device.unpack(inst).or_throw();
  if (inst.descriptor.ends_thread()) unsupported("an end of thread with its descriptor in a0");
  const uint32_t registers = thread.executable.grf_bytes / device.register_bytes;
  if (const auto problem = validate_send(device, inst, thread.executable.level, registers))
    thread.stop(Status::undefined, step.site, *problem);
  send(thread, step, inst, message);
}

}  // namespace

eu::Inst with_descriptor(const Thread& thread, eu::Inst inst) {
  if (inst.descriptor_in_a0) {
    inst.descriptor.message = thread.get<uint32_t>(Storage::address);
    inst.descriptor_in_a0 = false;
  }
  if (inst.extended_in_a0.form == eu::ExtendedInA0::Form::whole) {
    constexpr uint32_t own_bits = 0x3F;
    inst.descriptor.extended |= thread.get<uint32_t>(Storage::address + 4 * inst.extended_in_a0.dword) & ~own_bits;
    inst.extended_in_a0 = {};
  }
  return inst;
}

const Step* run_send(Thread& thread, const Step* step) {
  const eu::Inst& inst = thread.executable.code[step->site];
  if (has_late_descriptor(inst)) {
    if (written_channels(thread, *step) != 0) send_through_a0(thread, *step);
    return step + 1;
  }
  if (const eu::Message& message = thread.executable.messages[step->index];
      message.kind != MessageKind::end_of_thread) {
    send(thread, *step, inst, message);
    if (!message.is_last) return step + 1;
  }
  if (thread.barrier_site) thread.stop(Status::undefined, step->site, "it ends without waiting for its barrier");
  thread.count_steps(step->site, 0);
  return nullptr;
}

const Step* run_sync(Thread& thread, const Step* step) {
  return thread.executable.code[step->site].sync == eu::SyncFunction::bar ? run_wait(thread, step) : step + 1;
}

const Step* run_wait(Thread& thread, const Step* step) {
  if ((thread.any_predicate(*step) & 1) == 0) return step + 1;
  if (!thread.barrier_site)
    thread.stop(Status::undefined, step->site, "it waits without having sent a barrier message");
  thread.resume = step + 1;
  return nullptr;
}

}  // namespace lockstep::simulator
