#include "interpreter/garbage.h"

#include <algorithm>
#include <cstring>

namespace lockstep {
namespace {

// Far more than a reduced test uses, so a stored reproducer gets the bytes that it was found with.
constexpr size_t most_drawn = 1 << 20;
constexpr size_t longest_copy = 4096;

}  // namespace

void GarbageSource::fill(void* bytes, size_t size, Random& random) {
  if (drawn_ < most_drawn) {
    drawn_ += size;
    return random.fill(bytes, size);
  }
  if (stock_.empty()) {
    stock_.resize(2 * longest_copy);
    random.fill(stock_.data(), stock_.size());
  }
  auto* to = static_cast<uint8_t*>(bytes);
  for (size_t done = 0; done < size; done += longest_copy)
    std::memcpy(to + done, &stock_[random.below(longest_copy)], std::min(longest_copy, size - done));
}

}  // namespace lockstep
