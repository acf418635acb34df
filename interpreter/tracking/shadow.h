// The tags of a region of memory, and which of its bytes a shader has written. While all are exact, it takes an eighth
// of the region's size.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "interpreter/tracking/tags.h"
#include "support/zeroed.h"

namespace lockstep::interpreter {

struct ByteTag {
  uint32_t tag : 29 = 0;
  uint32_t position : 3 = 0;  // Within the value, if that is not exact.
};

class Shadow {
 public:
  static constexpr uint32_t nowhere = ~0U;

  size_t size() const { return size_; }
  bool is_all_exact() const { return tags_.empty(); }

  // The tags of up to 16 bytes.
  const ByteTag* at(uint32_t offset) const { return is_all_exact() ? all_exact.data() : &tags_[offset]; }
  bool was_written(uint32_t offset) const { return (written_[offset / 64] >> offset % 64 & 1) != 0; }
  uint32_t next_written(uint32_t offset) const;  // From there on, or `nowhere`.

  // A shader stores one value, of up to 16 bytes.
  void store(uint32_t offset, unsigned size, Tag tag) {
    written_[offset / 64] |= low_mask(size) << offset % 64;
    if (offset % 64 + size > 64) written_[offset / 64 + 1] |= low_mask(size) >> (64 - offset % 64);
    if (tag == Tag::exact && is_all_exact()) return;
    tags_.resize(size_);
    for (unsigned i = 0; i < size; ++i) tags_[offset + i] = {index_of(tag) & 0x1FFFFFFF, i & 7};
  }

  void reset(size_t size, Tag tag = Tag::exact);       // Bytes that are not exact count as written.
  void fill(uint32_t offset, uint32_t size, Tag tag);  // Likewise. The region grows to hold them.
  void copy_from(const Shadow& other, uint32_t size);  // To the start.
  std::span<ByteTag> tags() { return tags_; }          // None if all are exact.

 private:
  static constexpr std::array<ByteTag, 16> all_exact{};

  size_t size_ = 0;
  ZeroedVector<ByteTag> tags_;
  std::vector<uint64_t> written_;
};

}  // namespace lockstep::interpreter
