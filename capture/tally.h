// What `lockstep capture` shares with the layer in each of the program's processes: the limits, and the counts so far.
// It lies in a file that all of them map, so the counts outlive a crash.
#pragma once

#include <array>
#include <atomic>
#include <climits>
#include <cstdint>
#include <string_view>

namespace lockstep::capture {

inline constexpr const char* layer_name = "VK_LAYER_LOCKSTEP_capture";
inline constexpr const char* tally_variable = "LOCKSTEP_CAPTURE";  // The path of that file.
inline constexpr std::string_view partial_suffix = ".part";        // Of a test while it is written.

// Why a dispatch, or one descriptor of it, is not saved.
// clang-format off
#define LOCKSTEP_OMISSIONS(X)                                                                                   \
  X(none,              "")                                                                                      \
  X(enough,            "more of one pipeline than --per-pipeline")                                              \
  X(too_large,         "more data than --max-size")                                                             \
  X(total,             "more data in all than --max-total")                                                     \
  X(backlog,           "too many recorded dispatches were waiting to be saved")                                 \
  X(no_memory,         "the device had no memory for the copies")                                               \
  X(cannot_write,      "the file could not be written")                                                         \
  X(empty,             "no workgroups")                                                                         \
  X(repeated,          "submitted again before it had finished")                                                \
  X(no_code,           "a pipeline that was not made from SPIR-V")                                              \
  X(descriptor_buffer, "descriptor buffers or heaps")                                                           \
  X(generated,         "device-generated commands, or workgroup counts at a device address")                    \
  X(conditional,       "conditional rendering")                                                                 \
  X(protected_memory,  "protected memory")                                                                      \
  X(device_group,      "a device group")                                                                        \
  X(descriptor_type,   "a descriptor that is no buffer, image or sampler, such as an acceleration structure")   \
  X(closed_buffer,     "a sparse buffer, or another that cannot be copied")                                     \
  X(closed_image,      "an image that cannot be copied: a swapchain's, or an external or sparse one")           \
  X(image_kind,        "an image that is compressed, multisampled, or of depth and stencil, or an unusual view") \
  X(image_layout,      "an image whose layout is not known")                                                    \
  X(not_copied,        "a descriptor that was updated after recording, or that --max-size left no room for")    \
  X(null_descriptor,   "a null descriptor")                                                                     \
  X(destroyed,         "a buffer or an image that had been destroyed")
// clang-format on

#define LOCKSTEP_NAME(name, words) name,
enum class Omission : uint8_t { LOCKSTEP_OMISSIONS(LOCKSTEP_NAME) };
#undef LOCKSTEP_NAME
#define LOCKSTEP_WORDS(name, words) std::string_view(words),
inline constexpr std::array omission_words{LOCKSTEP_OMISSIONS(LOCKSTEP_WORDS)};
#undef LOCKSTEP_WORDS

constexpr std::string_view words_for(Omission why) { return omission_words[static_cast<size_t>(why)]; }

struct Tally {
  using Count = std::atomic<uint64_t>;

  std::array<char, PATH_MAX> folder{};
  uint64_t per_pipeline = 0, max_size = 0, max_total = 0;

  Count devices;
  Count dispatches;  // That were submitted. One that is neither saved nor omitted had not run when its process ended.
  Count saved, unfinished, bytes;
  Count last_number;  // Of a file.
  std::array<Count, omission_words.size()> omitted;
  std::atomic<int> write_error;  // The last `errno`.

  void omit(Omission why, uint64_t count = 1) { omitted[static_cast<size_t>(why)] += count; }
};

}  // namespace lockstep::capture
