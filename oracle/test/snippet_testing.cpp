#include "oracle/test/snippet_testing.h"

#include "compiler/ir/text.h"

namespace lockstep::testing {

Test snippet(const std::string& body, const std::vector<uint32_t>& words, uint32_t groups) {
  const std::string views =
      "variable @words storage [u32] binding=0 aliased\n"
      "variable @floats storage [f32] binding=0 aliased\n"
      "variable @doubles storage [f64] binding=0 aliased\n";
  Test test{.path = "snippet.ir", .generated = true};
  Bytes& bytes = test.buffers.emplace_back(Buffer{"words", Bytes(4 * words.size())}).bytes;
  for (size_t i = 0; i < words.size(); ++i) write_bytes(&bytes[4 * i], 4, words[i]);
  test.programs.push_back({"snippet", ir::parse(views + (body.empty() ? "return" : body), test.path).or_throw()});
  test.commands.emplace_back(Dispatch{0, {{groups, 1, 1}, {Binding{}}}});
  return test;
}

std::vector<uint32_t> words_of(const Bytes& bytes) {
  std::vector<uint32_t> words(bytes.size() / 4);
  for (size_t i = 0; i < words.size(); ++i) words[i] = static_cast<uint32_t>(read_bytes(&bytes[4 * i], 4));
  return words;
}

}  // namespace lockstep::testing
