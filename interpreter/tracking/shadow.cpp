#include "interpreter/tracking/shadow.h"

#include <bit>

namespace lockstep::interpreter {

uint32_t Shadow::next_written(uint32_t offset) const {
  for (size_t word = offset / 64; word < written_.size(); ++word) {
    const uint64_t bits = written_[word] & (word == offset / 64 ? ~low_mask(offset % 64) : ~uint64_t{0});
    if (bits != 0) return static_cast<uint32_t>(64 * word + std::countr_zero(bits));
  }
  return nowhere;
}

void Shadow::reset(size_t size, Tag tag) {
  if (tag == Tag::exact || size != size_) tags_ = ZeroedVector<ByteTag>();
  size_ = size;
  written_.assign((size + 63) / 64, 0);
  if (tag != Tag::exact) fill(0, static_cast<uint32_t>(size), tag);
}

void Shadow::fill(uint32_t offset, uint32_t size, Tag tag) {
  const size_t end = size_t{offset} + size;
  size_ = std::max(size_, end);
  written_.resize((size_ + 63) / 64);
  for (size_t at = offset; at < end; at = at / 64 * 64 + 64) {
    const uint64_t bits = low_mask(static_cast<unsigned>(std::min<size_t>(end - at, 64))) << at % 64;
    written_[at / 64] = tag == Tag::exact ? written_[at / 64] & ~bits : written_[at / 64] | bits;
  }
  if (tag == Tag::exact && is_all_exact()) return;
  tags_.resize(size_);
  std::fill_n(tags_.begin() + offset, size, ByteTag{index_of(tag) & 0x1FFFFFFF});
}

void Shadow::copy_from(const Shadow& other, uint32_t size) {
  fill(0, size, Tag::exact);
  for (size_t word = 0; 64 * word < size; ++word)
    written_[word] |= other.written_[word] & low_mask(static_cast<unsigned>(std::min<size_t>(size - 64 * word, 64)));
  if (other.is_all_exact()) return;
  tags_.resize(size_);
  std::copy_n(other.tags_.begin(), size, tags_.begin());
}

}  // namespace lockstep::interpreter
