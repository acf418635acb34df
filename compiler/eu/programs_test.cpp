// Whole programs at every stage against the IR interpreter: memory, barriers, subgroups, and random control flow.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "compiler/eu/backend_testing.h"

namespace lockstep::eu::testing {
namespace {

// Each lane has 64 bytes of each buffer at %at, and the first dword of its input in %x. The last thread is partial.
std::string with_prologue(unsigned simd, std::string_view declarations, std::string_view body) {
  return fmt::format(
      "workgroup_size 43\nsubgroup_size {}\n{}\n%id = local_index\n%at = ishl %id, 6\n"
      "%x = load_at.u32 storage[0] %at\n{}\n",
      simd, declarations, body);
}

class Programs : public ::testing::TestWithParam<unsigned> {
 protected:
  static void expect_right(std::string_view declarations, std::string_view body) {
    const ir::Module module = parse_lowered(with_prologue(GetParam(), declarations, body));
    for (uint32_t registers : {128, 8}) {
      EXPECT_EQ(check_against_interpreter(module, {.registers = registers}).complaint, "") << body;
    }
  }
};

TEST_P(Programs, EveryAccessInEverySpace) {
  for (const char* type : {"u8", "f16", "u32", "u32x2", "f32x3", "u32x4", "u64", "f64x2"}) {
    expect_right("shared_bytes 4096\nscratch_bytes 40", fmt::format(R"(
      %a = load_at.{0} storage[0] %at
      store_at shared %at, %a
      %b = load_at.{0} shared %at
      %where = iand %x, 16
      store_at private %where, %b
      %c = load_at.{0} private %where
      %buffer = resource_address resource=1
      %offset = u2u.u64 %at
      %address = iadd %buffer, %offset
      store_at global %address, %c
      %d = load_at.{0} global %address
      %next = iadd %at, 32
      store_at storage[1] %next, %d)",
                                                                    type));
  }
}

TEST_P(Programs, Atomics) {
  for (const char* op : {"mov", "iadd", "iand", "ior", "ixor", "imin", "imax", "umin", "umax"}) {
    expect_right("", fmt::format(R"(
      store_at atomic storage[1] %at, %id
      %first = atomic_at {0} storage[1] %at, %x
      %now = load_at.u32 atomic storage[1] %at
      %second = atomic_cmpxchg_at storage[1] %at, %x, %first
      %buffer = resource_address resource=1
      %slot = iadd %at, 8
      %offset = u2u.u64 %slot
      %address = iadd %buffer, %offset
      %wide = pack64 %second, %now
      store_at global %address, 0x1234567890:u64
      %third = atomic_at {0} global %address, %wide
      %fourth = atomic_cmpxchg_at global %address, %wide, %third
      %last = iadd %at, 16
      store_at storage[1] %last, %fourth)",
                                 op));
  }
}

TEST_P(Programs, SystemValues) {
  const std::string text = with_prologue(GetParam(), "constants u32 5 6", R"(
    %group = workgroup_id
    %groups = num_workgroups
    %thread = subgroup_id
    %lane = subgroup_lane
    %width = subgroup_size
    %size = resource_size resource=0
    %table = constants_address
    %entries = load_at.u32x2 global %table
    %start = imul %group.x, 4096
    %a = iadd %at, %start
    %b = iadd %a, 16
    %c = iadd %a, 32
    %first = vec %group.x, %group.z, %groups.x, %groups.y
    %second = vec %thread, %lane, %width, %size
    store_at storage[1] %a, %first
    store_at storage[1] %b, %second
    store_at storage[1] %c, %entries)");
  EXPECT_EQ(check_against_interpreter(parse_lowered(text), {}, {.groups = 3}).complaint, "");
}

TEST_P(Programs, BarriersInALoopOrderSharedMemoryAndBuffers) {
  expect_right("shared_bytes 4096\nregister $i u32\nregister $v u32", R"(
    store_reg $i, 0
    store_reg $v, %x
    loop {
      %v = load_reg $v
      %bit = iand %v, 1
      %odd = ine %bit, 0
      store_at storage[1] %at, %v
      if %odd { store_at shared %at, %v } else { store_at shared %at, %id }
      barrier shared buffers
      %other = isub 2688, %at
      %a = load_at.u32 shared %other
      %b = load_at.u32 storage[1] %other
      %sum = iadd %a, %b
      store_reg $v, %sum
      memory_barrier buffers
      barrier shared
      %i = load_reg $i
      %next = iadd %i, 1
      store_reg $i, %next
      %done = uge %i, 2
      if %done { break }
    })");
}

TEST_P(Programs, IndexedRegisterArrays) {
  for (unsigned length : {4, 16}) {
    for (const char* type : {"u16", "u32", "u64"}) {
      std::string body = fmt::format("%v = load_at.{} storage[0] %at\n", type);
      for (unsigned i = 0; i < length; ++i)
        body += fmt::format("%e{0} = vec %v, {0}:{1}\nstore_reg $a[{0}], %e{0}\n", i, type);
      body += fmt::format(R"(
        %i = iand %x, {0}
        %j = iand %id, {0}
        store_reg $a[%i].y, %v
        %got = load_reg $a[%j]
        %sum = iadd %got.x, %got.y
        store_at storage[1] %at, %sum)",
                          length - 1);
      expect_right(fmt::format("register $a [{} x {}x2]", length, type), body);
    }
  }
}

void append_in_some_lanes(std::string& body, std::string_view operation) {
  body += fmt::format("%bits = iand %x, 3\n%some = ine %bits, 0\nif %some {{\n{}\nstore_at storage[1] %at, %r\n}}",
                      operation);
}

TEST_P(Programs, VotesAndShufflesAmongSomeLanes) {
  for (const char* operation :
       {"%b = elect\n%r = b2i.u32 %b", "%b = vote_all %some\n%r = b2i.u32 %b",
        "%p = ult %id, 3\n%b = vote_any %p\n%r = b2i.u32 %b", "%p = ilt %x, 0\n%r = ballot %p",
        "%r = broadcast_first %x", "%m = ballot true\n%last = ufind_msb %m.x\n%r = shuffle %x, %last"}) {
    std::string body;
    append_in_some_lanes(body, operation);
    expect_right("", body);
  }
}

TEST_P(Programs, ReductionsAndScansAmongSomeLanes) {
  const std::string integers = "%n = ior %x, 1\n%w = pack64 %n, %x\n";
  const std::string floats = "%small = iand %x, 255\n%n = u2f.f32 %small\n%w = u2f.f64 %small\n";
  for (const char* op : {"iadd", "imul", "imin", "umax", "iand", "ixor", "fadd", "fmin", "fmax"}) {
    for (const char* form : {"reduce {}", "reduce {} cluster=4", "inclusive_scan {}", "exclusive_scan {}"}) {
      for (const char* value : {"%n", "%w"}) {
        std::string body = op[0] == 'f' ? floats : integers;
        append_in_some_lanes(body, fmt::format("%r = {} {}", fmt::format(fmt::runtime(form), op), value));
        expect_right("", body);
      }
    }
  }
}

// Nests ifs, loops and goto regions, with variables of every width. Ballots make the result depend on which lanes run
// together. Each backward jump uses up fuel, so every lane ends.
class RandomProgram {
 public:
  explicit RandomProgram(uint64_t seed) : random_(seed) {}

  std::string text(unsigned simd) {
    std::string declarations = "register $fuel u32\n";
    line("store_reg $fuel, 12");
    for (unsigned v = 0; v < variables; ++v) {
      declarations += fmt::format("register $v{} {}\n", v, type_of(v));
      write(v, value(fmt::format("imul %x, {}", random_.next() >> 32)));
    }
    statements(0, {});
    for (unsigned v = 0; v < variables; ++v) {
      const std::string result = read(v);
      line(fmt::format("store_at storage[1] {}, {}", value(fmt::format("iadd %at, {}", 4 * v)), result));
    }
    return with_prologue(simd, declarations, body_);
  }

 private:
  static constexpr unsigned variables = 12;
  struct Scope {
    bool in_loop = false;
    unsigned region = 0, arm = 0, arms = 0;
  };

  static std::string_view type_of(unsigned v) { return std::array{"u32", "u32", "u64", "u16", "u32", "u8"}[v % 6]; }
  void line(const std::string& text) { body_ += text + "\n"; }
  std::string value(const std::string& operation) {
    line(fmt::format("%t{} = {}", ++names_, operation));
    return fmt::format("%t{}", names_);
  }
  std::string read(unsigned v) { return value("u2u.u32 " + value(fmt::format("load_reg $v{}", v))); }
  std::string any() { return read(random_.below(variables)); }
  void write(unsigned v, const std::string& from) {
    line(fmt::format("store_reg $v{}, {}", v, value(fmt::format("i2i.{} {}", type_of(v), from))));
  }
  std::string binary(std::string_view op, const std::string& a) {
    return value(fmt::format("{} {}, {}", op, a, any()));
  }
  std::string condition() { return value(fmt::format("ieq {}, 0", value(fmt::format("iand {}, 4", any())))); }
  std::string has_fuel() {
    const std::string fuel = value("load_reg $fuel");
    line("store_reg $fuel, " + value(fmt::format("isub {}, 1", fuel)));
    return value("ilt 0, " + fuel);
  }

  void assignment() {
    const unsigned v = random_.below(variables), kind = random_.below(8);
    if (kind == 0) {
      const std::string held = value(fmt::format("load_reg $v{}", v));
      line(fmt::format("store_reg $v{}, {}", v, value(fmt::format("load_reg $v{}", (v + 6) % variables))));
      return line(fmt::format("store_reg $v{}, {}", (v + 6) % variables, held));
    }
    if (kind == 1) return write(v, binary("iadd", value("ballot true") + ".x"));
    if (kind == 2) return write(v, binary(fmt::format("select {},", condition()), "7"));
    const char* op = random_.pick({"iadd", "isub", "ixor", "umul_high", "uadd_carry"});
    write(v, binary("iadd", binary(op, any())));
  }

  void jump(const Scope& scope) {
    if (scope.arms != 0 && random_.percent(75)) {
      const unsigned to = random_.below(scope.arms + 1);
      const std::string text = to == scope.arms ? "leave" : fmt::format("goto ^r{}a{}", scope.region, to);
      line(to > scope.arm ? text : fmt::format("if {} {{ {} }}", has_fuel(), text));
      return;
    }
    if (scope.in_loop) line(random_.pick({"break", "continue"}));
  }

  void arm(unsigned depth, const Scope& scope) {
    if (random_.percent(75)) statements(depth + 1, scope);
    if (random_.percent(40)) jump(scope);
  }

  void region(unsigned depth, Scope scope) {
    scope.region = ++names_;
    scope.arms = random_.between(2, 4);
    line("region {");
    for (scope.arm = 0; scope.arm < scope.arms; ++scope.arm) {
      line(fmt::format("arm ^r{}a{}:", scope.region, scope.arm));
      arm(depth, scope);
    }
    line("}");
  }

  void statements(unsigned depth, const Scope& scope) {
    for (unsigned count = random_.between(1, 3); count-- > 0;) {
      const unsigned kind = depth < 4 ? random_.below(7) : 6;
      if (kind < 2) {
        line(fmt::format("if {} {{", condition()));
        arm(depth, scope);
        line("} else {");
        if (kind == 0) arm(depth, scope);
        line("}");
      } else if (kind == 2) {
        line("loop {");
        line(fmt::format("if {} {{\n}} else {{ break }}", has_fuel()));
        arm(depth, {.in_loop = true});
        line("}");
      } else if (kind == 3) {
        region(depth, scope);
      } else {
        assignment();
      }
    }
  }

  Random random_;
  std::string body_;
  unsigned names_ = 0;
};

TEST_P(Programs, RandomControlFlow) {
  for (uint32_t seed = 0; seed < 200; ++seed) {
    const std::string text = RandomProgram(mix(seed, GetParam())).text(GetParam());
    const CompileOptions options{.registers = 128U >> seed % 3};
    ASSERT_EQ(check_against_interpreter(parse_lowered(text), options).complaint, "") << "seed " << seed << "\n" << text;
  }
}

INSTANTIATE_TEST_SUITE_P(Simd, Programs, ::testing::Values(8U, 16U, 32U));

}  // namespace
}  // namespace lockstep::eu::testing
