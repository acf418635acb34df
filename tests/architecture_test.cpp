// Rules about the source tree as a whole. Tests and benchmarks are exempt from them.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cctype>

#include "reports/version.h"
#include "support/files.h"
#include "support/paths_testing.h"

namespace lockstep::testing {
namespace {

using Folders = std::vector<std::string>;

struct SourceFile {
  std::string name, text;  // The name is from the project's root.
};

std::vector<SourceFile> product_sources(const std::string& folder) {
  std::vector<SourceFile> sources;
  for (const char* suffix : {".h", ".cpp"}) {
    for (const std::string& path : source_files(folder, suffix)) {
      const std::string stem = path.substr(0, path.rfind('.'));
      if (stem.ends_with("_test") || stem.ends_with("_testing") || stem.ends_with("_bench")) continue;
      sources.push_back({path.substr(source_path("").size()), read_file(path).or_throw()});
    }
  }
  EXPECT_FALSE(sources.empty()) << folder;
  return sources;
}

// Not as the tail of a longer name: `KnownBug::name` is no mention of `Bug::`.
bool mentions(const std::string& text, const std::string& phrase) {
  for (size_t at = text.find(phrase); at != std::string::npos; at = text.find(phrase, at + 1)) {
    if (at == 0 || std::isalpha(static_cast<unsigned char>(text[at - 1])) == 0) return true;
  }
  return false;
}

void expect_no_mention(const std::string& folder, const std::vector<std::string>& phrases) {
  for (const SourceFile& file : product_sources(folder)) {
    for (const std::string& phrase : phrases) {
      EXPECT_FALSE(mentions(file.text, phrase)) << file.name << " has " << phrase;
    }
  }
}

void expect_no_includes(const std::string& folder, Folders forbidden) {
  for (std::string& name : forbidden) name = fmt::format("#include \"{}/", name);
  expect_no_mention(folder, forbidden);
}

TEST(Architecture, IncludesPointOneWayBetweenLayers) {
  const Folders layers{"support", "capture", "compiler", "interpreter", "oracle", "reports", "fuzz", "cli"};
  for (auto layer = layers.begin(); layer != layers.end(); ++layer) {
    Folders later(layer + 1, layers.end());
    later.emplace_back("..");
    expect_no_includes(*layer, later);
  }
}

TEST(Architecture, IncludesPointOneWayInsideTheCompiler) {
  const Folders users{"compiler/passes", "compiler/spirv", "compiler/glsl", "compiler/eu"};
  expect_no_includes("compiler/ir", {"compiler/analysis"});
  for (const char* folder : {"compiler/ir", "compiler/analysis"}) expect_no_includes(folder, users);
}

// A room may use those before it. Every folder of the layer must be in the list.
void expect_one_way(const std::string& layer, Folders rooms) {
  for (std::string& room : rooms) room = fmt::format("{}/{}", layer, room);
  for (auto room = rooms.begin(); room != rooms.end(); ++room)
    expect_no_includes(*room, Folders(room + 1, rooms.end()));

  constexpr size_t most_at_the_door = 14;
  size_t at_the_door = 0;
  for (const SourceFile& file : product_sources(layer)) {
    const size_t end_of_room = file.name.find('/', layer.size() + 1);
    at_the_door += end_of_room == std::string::npos;
    const bool is_listed = std::ranges::count(rooms, file.name.substr(0, end_of_room)) != 0;
    EXPECT_TRUE(end_of_room == std::string::npos || is_listed) << file.name;
  }
  EXPECT_LE(at_the_door, most_at_the_door) << layer;
}

TEST(Architecture, IncludesPointOneWayBetweenRooms) {
  expect_one_way("oracle", {"test", "reference", "formats", "targets", "judge", "excuse", "diagnose", "captured"});
  expect_one_way("reports", {"findings", "explain", "markdown", "html", "ci", "filing"});
  expect_one_way("fuzz", {"gen", "probe", "reduce", "mutate", "campaign", "gate", "libfuzzer"});
  expect_one_way("cli", {"output", "options", "commands", "libfuzzer"});
}

TEST(Architecture, TheLayersAboveTheOracleAskTargetsAboutThemselves) {
  for (const char* folder : {"reports", "fuzz"}) {
    expect_no_mention(folder, {"\"eu_", "\"spirv-opt\"", "\"anv\"", "\"igc\"", "\"cmd\"", "= \"vulkan\"", "== \"self\"",
                               "!= \"self\""});
  }
}

TEST(Architecture, OnlyTheCompilerKnowsWhatIsPlanted) {
  for (const char* folder : {"interpreter", "oracle", "reports", "fuzz", "cli"}) {
    expect_no_mention(folder, {"Bug::", "planted("});
  }
}

TEST(Architecture, TheSimulatorSharesNoArithmeticWithTheCompiler) {
  expect_no_mention("interpreter/eu", {"compiler/ir/evaluate.h", "compiler/ir/semantics.h", "compiler/ir/floats.h"});
}

// It is loaded into other people's programs.
TEST(Architecture, TheVulkanLayerUsesNoLibrary) {
  expect_no_mention("capture", {"<fmt/", "<spirv-tools/", "support/files.h", "LOCKSTEP_CHECK"});
}

TEST(Architecture, TheVersionIsTheBuildsVersion) {
  EXPECT_NE(read_file(source_path("CMakeLists.txt"))->find(fmt::format("lockstep VERSION {} ", version)),
            std::string::npos);
}

}  // namespace
}  // namespace lockstep::testing
