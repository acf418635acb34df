#include "interpreter/eu/load_store.h"

#include <algorithm>

#include "interpreter/eu/alu.h"
#include "interpreter/eu/port.h"

namespace lockstep::simulator {
namespace {

// Intel's compiler sets a high bit to tell the address 0 from a null pointer.
constexpr uint32_t shared_address_mask = 0xFFFFFF;

class Transfer {
 public:
  Transfer(const Exchange& exchange, const eu::Inst& send)
      : exchange_(exchange), message_(exchange.message), port_(exchange.thread, exchange.access.site) {
    const uint32_t register_bytes = exchange.thread.device().register_bytes;
    const bool is_split = send.descriptor.second_length() != 0;
    data_ = exchange.payload + (is_split ? send.descriptor.first_length() * register_bytes
                                         : align_up(message_.simd * message_.address_bytes, register_bytes));
    block_ = message_.is_transposed ? slot_ : align_up(message_.simd * slot_, register_bytes);
    if (message_.addressing == eu::Addressing::shared) {
      port_.open_shared(shared_address_mask);
    } else if (message_.addressing == eu::Addressing::flat) {
      port_.open_memory(message_.address_bytes == 4 ? exchange.thread.dispatch.general_state_base : 0);
    } else {
      port_.open(surface_of(exchange.thread, send, message_));
    }
  }

  void run() {
    if (message_.kind == eu::MessageKind::lsc_atomic) return update();
    if (message_.kind == eu::MessageKind::load && !message_.reply) return;  // A prefetch.
    const bool is_single = message_.count == 1 && !message_.is_transposed;
    const unsigned alignment = is_single ? 1 : std::min(size_, 4U);
    const uint64_t elements = message_.components != 0 ? message_.components : low_mask(message_.count);
    const Blocks blocks{elements, size_, alignment, block_};
    if (message_.kind == eu::MessageKind::load) return port_.load(addresses_, blocks, exchange_.reply);
    port_.store(addresses_, blocks, data_);
  }

 private:
  void update() {
    for (const size_t lane : SetBits{exchange_.enabled}) {
      std::array<uint64_t, 2> operands{};
      for (size_t i = 0; i < operand_count(message_.atomic); ++i)
        operands[i] = read_bytes(data_ + i * block_ + lane * slot_, size_);
      const uint64_t old = port_.update(message_.atomic, addresses_[lane], size_, operands[0], operands[1]);
      if (message_.reply) write_bytes(exchange_.reply + lane * slot_, slot_, old);
    }
  }

  const Exchange& exchange_;
  const eu::Message& message_;
  Port port_;
  LaneAddresses addresses_{exchange_.enabled, exchange_.payload, message_.address_bytes,
                           static_cast<uint64_t>(message_.offset)};
  unsigned size_ = message_.element_bytes, slot_ = std::max(size_, 4U);  // Of an element, in memory and in registers.
  unsigned block_;
  const uint8_t* data_;
};

}  // namespace

void load_or_store(const Exchange& exchange, const eu::Inst& send) { Transfer(exchange, send).run(); }

}  // namespace lockstep::simulator
