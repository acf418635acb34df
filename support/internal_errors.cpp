#include "support/internal_errors.h"

#include <array>
#include <atomic>

#include "support/shared_memory.h"

namespace lockstep {
namespace {

struct Entry {
  std::atomic<bool> is_ready = false;
  std::array<char, 1000> text{};
};

struct Log {
  std::atomic<uint64_t> count = 0;
  std::array<Entry, 16> entries;
};

SharedMemory<Log> error_log;

}  // namespace

void note_internal_error(std::string_view message) {
  const uint64_t index = error_log->count++;
  if (index >= error_log->entries.size()) return;
  Entry& entry = error_log->entries[index];
  message.copy(entry.text.data(), entry.text.size() - 1);
  entry.is_ready = true;
}

uint64_t count_internal_errors() { return error_log->count; }

std::vector<std::string> take_internal_errors() {
  std::vector<std::string> messages;
  for (Entry& entry : error_log->entries) {
    if (entry.is_ready.exchange(false)) messages.emplace_back(entry.text.data());
  }
  return messages;
}

}  // namespace lockstep
