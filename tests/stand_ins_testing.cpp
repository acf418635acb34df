#include "tests/stand_ins_testing.h"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

namespace lockstep::testing {

namespace fs = std::filesystem;

void StandInTest::SetUp() {
  started_in_ = fs::current_path();
  fs::current_path(path(""));
  setenv("XDG_CACHE_HOME", path("cache").c_str(), 1);  // For the profiles of its tools.
}

void StandInTest::TearDown() {
  fs::current_path(started_in_);
  unsetenv("XDG_CACHE_HOME");
}

std::string StandInTest::script(const std::string& name, const std::string& text) const {
  fs::permissions(write(name, "#!/bin/sh\n" + text + '\n'), fs::perms::owner_all);
  return path(name);
}

std::string StandInTest::build(const std::string& name, const std::string& fault) const {
  constexpr std::string_view helpers = R"sh(in=$1 out=$2
chosen() { [ $(($(cksum <"$in" | cut -d' ' -f1) % 10)) -lt 3 ]; }
one_in() { [ $(($(od -An -N2 -tu2 /dev/urandom) % $1)) = 0 ]; }
is_a_trial() { grep -q 'a trial by lockstep' "$in"; }
run_number() { is_a_trial && echo 0 || flock "$0.runs" sh -c 'echo >>"$0"; wc -l <"$0"' "$0.runs"; }
version() { echo "spv1.$(($(od -An -j5 -N1 -tu1 "$in")))"; }
edit() { spirv-dis --raw-id "$in" -o "$out.text" && sed -E "$1" "$out.text" | spirv-as --target-env "$(version)" - -o "$out"; exit; }
)sh";
  return script(name + "/tool", fmt::format("{}{}\nexec cp \"$in\" \"$out\"", helpers, fault));
}

std::string StandInTest::generated_tests(unsigned count) const {
  fs::create_directory(path("tests"));
  for (unsigned seed = 1; seed <= count; ++seed) {
    EXPECT_TRUE(
        lockstep({"gen", "--seed", std::to_string(seed), "-o", path(fmt::format("tests/{}.amber", seed))}).succeeded());
  }
  return path("tests");
}

}  // namespace lockstep::testing
