// ci/newest on a small mirror of our own, `--tool @newest` on a set that is put together here, and drivers that need
// libraries of their own.
#include <fmt/format.h>
#include <gnu/lib-names.h>

#include <cstdlib>
#include <filesystem>
#include <map>

#include "support/paths_testing.h"
#include "tests/stand_ins_testing.h"

namespace lockstep::testing {
namespace {

namespace fs = std::filesystem;

class Newest : public StandInTest {
 protected:
  Newest() { setenv("LOCKSTEP_NEWEST", path("newest").c_str(), 1); }
  ~Newest() override { unsetenv("LOCKSTEP_NEWEST"); }

  static fs::path system_libraries() {
    const std::string mapped = read_file("/proc/self/maps").or_throw();
    const size_t end = mapped.find("/" LD_SO), start = mapped.rfind(' ', end) + 1;
    return mapped.substr(start, end - start);
  }

  void add_programs() const {
    script("newest/set/bin/spirv-opt",
           fmt::format("echo \"$*\" >>{}\nexec {} \"$@\"", path("ran"), *find_program("spirv-opt")));
    script("newest/set/bin/spirv-val", fmt::format("exec {} \"$@\"", *find_program("spirv-val")));
    fs::create_directory_symlink("set", path("newest/current"));
  }

  // The system's driver, changed to need a library that only its own folder has.
  std::string add_driver(const std::string& name, const std::string& library, bool with_loader) const {
    std::string bytes = read_file(system_libraries() / library).or_throw();
    bytes.replace(bytes.find("libdrm.so.2"), 6, "libnew");
    std::string driver = write("newest/set/lib/" + library, bytes);
    std::error_code exists;
    fs::create_symlink(system_libraries() / "libdrm.so.2", path("newest/set/lib/libnew.so.2"), exists);
    if (with_loader) fs::copy_file(system_libraries() / LD_SO, path("newest/set/lib/" LD_SO), exists);
    fs::create_directories(path("newest/set/drivers"));
    fs::create_symlink(driver, path("newest/set/drivers/" + name));
    return driver;
  }

  const std::string shader_ =
      write("add.comp", "#version 450\nlayout(binding = 0) buffer Words { uint w; };\nvoid main() { w += 3; }\n");
};

TEST_F(Newest, WithNothingUnpackedEveryUseSaysWhatToRun) {
  for (const char* target : {"spirv-opt", "cmd:spirv-opt {in} -o {out}", "vulkan", "anv", "igc"})
    expect_refusal({"check", shader_, "--target", target, "--tool", "@newest"}, 3, "run ci/newest");
  for (const char* option : {"--validator", "--second-opinion", "--base-tool"})
    expect_refusal({"gate", "--count", "1", "--target", "spirv-opt", option, "@newest"}, 3, "run ci/newest");
  EXPECT_TRUE(contains(lockstep({"doctor"}).out, "run ci/newest"));
}

TEST_F(Newest, NamesTheUnpackedProgramAndIsRecordedAsItWasGiven) {
  add_programs();
  for (const char* target :
       {"spirv-opt", "cmd:spirv-opt {in} -o {out}", R"(cmd:sh -c 'spirv-opt "$0" -o "$1"' {in} {out})"}) {
    fs::remove(path("ran"));
    const ProcessResult result = lockstep({"check", shader_, "--target", target, "--tool", "@newest"});
    EXPECT_EQ(result.exit_status, 0) << result.err;
    EXPECT_TRUE(contains(result.out, "newest/set/bin/spirv-val"));
    EXPECT_TRUE(contains(read_file(path("ran")).or_throw(), "in.spv")) << target;
  }
  expect_refusal({"check", shader_, "--target", "cmd:cp {in} {out}", "--tool", "@newest"}, 2,
                 "runs none of the programs");
  expect_refusal({"check", shader_, "--target", "igc", "--tool", "@newest"}, 3, "there is no ");

  script("newest/set/bin/spirv-cross", "kill -SEGV $$");
  EXPECT_TRUE(contains(lockstep({"fuzz", "--target", "cmd:spirv-cross {in} {out}", "--tool", "@newest", "--count", "1",
                                 "--no-reduce", "--jobs", "1"})
                           .out,
                       "--tool @newest"));
}

TEST_F(Newest, AnOclocWithoutSkylakeIsSaidByName) {
  add_programs();
  script("newest/set/bin/ocloc",
         "[ \"$1\" = query ] && echo 26.27 >OCL_DRIVER_VERSION && exit\n"
         "echo 'Error: Invalid command line. Unknown acronym skl.'; exit 226");
  expect_refusal({"fuzz", "--target", "igc", "--tool", "@newest"}, 3, "no longer compiles for Skylake");
}

TEST_F(Newest, ADriverRunsOnTheLibrariesBesideIt) {
  if (!fs::exists(system_libraries() / "libvulkan_intel.so")) GTEST_SKIP() << "Mesa's drivers are missing";
  add_programs();
  const std::string lavapipe = add_driver("lavapipe.so", "libvulkan_lvp.so", false);
  expect_refusal({"check", shader_, "--target", "vulkan", "--tool", lavapipe}, 3, "libnew.so.2");

  add_driver("anv.so", "libvulkan_intel.so", true);
  json_of({"check", shader_, "--target", "vulkan", "--tool", lavapipe}, 0);
  json_of({"run", shader_, "--on=vulkan", "--tool=@newest"}, 0);
  json_of({"check", shader_, "--target", "anv", "--tool", "@newest"}, 0);
  json_of({"check", shader_, "--target", "spirv-opt", "--second-opinion", "@newest"}, 0);
  const ProcessResult hosted =
      lockstep({"exec", "--tool", "@newest", "--", program(), "run", shader_, "--on", "vulkan"});
  EXPECT_TRUE(contains(hosted.err, "1 dispatch ran on the simulator"));

  std::map<std::string, bool> works;
  for (const auto& line : json_of({"doctor"}, 0)) works[line["name"]] = line["works"];
  for (const char* name : {"spirv-opt@newest", "vulkan@newest", "anv@newest"}) EXPECT_TRUE(works.at(name)) << name;
  EXPECT_FALSE(works.at("igc@newest"));
}

// Publishes version $1 of a package spirv-tools, whose spirv-opt is echo(1), with the C library that it needs.
constexpr const char* publish = R"sh(set -e
export GNUPGHOME=$PWD/keys
trap 'gpgconf --kill gpg-agent' EXIT
architecture=$(dpkg --print-architecture) index=main/binary-$(dpkg --print-architecture)/Packages
mkdir -p -m 700 keys
mkdir -p "mirror/dists/sid/${index%/*}" libc6/usr/lib spirv-tools/usr/bin
[ -f key.gpg ] || { gpg -q --batch --passphrase '' --quick-generate-key mirror ed25519 sign never && gpg --export >key.gpg; }
cp "$2"/ld-linux*.so.* "$2/libc.so.6" libc6/usr/lib
cp /bin/echo spirv-tools/usr/bin/spirv-opt
for name in libc6 spirv-tools; do
  mkdir -p -m 755 $name/DEBIAN
  printf 'Package: %s\nVersion: %s\nArchitecture: %s\nMaintainer: -\nDescription: -\n' $name "$1" "$architecture" >$name/DEBIAN/control
  [ $name = libc6 ] || echo 'Depends: libc6' >>$name/DEBIAN/control
  dpkg-deb -Znone --build $name mirror/$name.deb >/dev/null
  cat $name/DEBIAN/control
  printf 'Filename: %s\nSize: %s\nSHA256: %.64s\n\n' $name.deb "$(wc -c <mirror/$name.deb)" "$(sha256sum <mirror/$name.deb)"
done >"mirror/dists/sid/$index"
cd mirror/dists/sid
printf 'Suite: sid\nComponents: main\nArchitectures: %s\nDate: %s\nSHA256:\n %.64s %s %s\n' "$architecture" "$(date -Ru)" \
  "$(sha256sum <"$index")" "$(wc -c <"$index")" "$index" | gpg -q --clearsign >InRelease
touch -d "$1 seconds" InRelease)sh";

TEST_F(Newest, TheScriptUnpacksOnlyWhatIsSignedAndKeepsTheLastGoodSet) {
  if (!find_program("gpg") || !find_program("apt-get")) GTEST_SKIP() << "gpg or apt-get is missing";
  const auto release = [&](const char* version) {
    const ProcessResult result = run_process({script("publish", publish), version, system_libraries()}, 60).or_throw();
    ASSERT_TRUE(result.succeeded()) << result.err;
  };
  const auto unpack = [&](const std::string& keyring) {
    return run_process({source_path("ci/newest"), "--mirror", "copy:" + path("mirror"), "--keyring", keyring}, 60)
        .or_throw();
  };
  const auto versions = [&] { return read_file(path("newest/current/versions")).or_throw(); };

  release("1");
  EXPECT_EQ(unpack(write("nobody.gpg", "")).exit_status, 3);
  EXPECT_FALSE(fs::exists(path("newest/current")));
  write("newest/unfinished/root/left-over", "");
  const ProcessResult first = unpack("key.gpg");
  ASSERT_EQ(first.exit_status, 0) << first.err;
  EXPECT_TRUE(contains(first.err, "has no glslang"));
  EXPECT_FALSE(fs::exists(path("newest/current/root/left-over")));
  EXPECT_EQ(run_process({path("newest/current/bin/spirv-opt"), "a b"}, 60)->out, "a b\n");

  release("2");
  std::string package = read_file(path("mirror/spirv-tools.deb")).or_throw();
  package.back() ^= 1;
  write("mirror/spirv-tools.deb", package);
  EXPECT_EQ(unpack("key.gpg").exit_status, 3);
  EXPECT_TRUE(contains(versions(), "spirv-tools 1"));
  release("3");
  EXPECT_EQ(unpack("key.gpg").exit_status, 0);
  EXPECT_TRUE(contains(versions(), "spirv-tools 3"));

  setenv("LOCKSTEP_NEWEST", path("mirror").c_str(), 1);
  EXPECT_TRUE(contains(unpack("key.gpg").err, "holds other files"));
}

}  // namespace
}  // namespace lockstep::testing
