#include "fuzz/mutate/corpus.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "fuzz/reduce/tidy.h"
#include "oracle/formats/formats.h"
#include "reports/findings/folder_files.h"

namespace lockstep {
namespace {

// What the IR's text form leaves out of a program.
struct ProgramParcel {
  spirv::Binary spirv;
  spirv::EntryPoint entry;
  ir::ShaderStage stage = ir::ShaderStage::compute;
};

auto fields(ProgramParcel& p) {
  spirv::KernelShape& kernel = p.entry.kernel;
  return std::tie(p.spirv.words, p.spirv.path, p.spirv.lines, p.spirv.included, p.spirv.is_users, p.spirv.glsl,
                  p.entry.name, p.entry.specializations, p.entry.stage, p.entry.descriptor_counts, kernel.dimensions,
                  kernel.local_size, kernel.global_offset, kernel.local_bytes, p.stage);
}

// A test on its way between processes, so that its shaders are compiled and its inputs sought only once.
struct TestParcel {
  std::string script;
  std::vector<ProgramParcel> programs;
  std::vector<std::string> features, extensions;
  MadeUp made_up = MadeUp::nothing;
  mutate::Study study;
};

auto fields(TestParcel& p) { return std::tie(p.script, p.programs, p.features, p.extensions, p.made_up, p.study); }

// A file's tests, or why there are none.
struct Parcel {
  std::vector<TestParcel> tests;
  Error error;
};

auto fields(Parcel& p) { return std::tie(p.tests, p.error.kind, p.error.message); }

Test unwrap(const TestParcel& parcel, const std::string& path) {
  Test test = parse_test(parcel.script, path + ".ir").or_throw();
  test.path = path;
  test.features = parcel.features;
  test.extensions = parcel.extensions;
  test.made_up = parcel.made_up;
  // Reading the script keeps the order of programs only within each stage.
  std::vector<ProgramParcel> unclaimed = parcel.programs;
  for (Program& program : test.programs) {
    const auto own = std::ranges::find(unclaimed, program.module.stage, &ProgramParcel::stage);
    program.spirv = std::move(own->spirv);
    program.entry = std::move(own->entry);
    unclaimed.erase(own);
  }
  return test;
}

// A mutant of one set of made-up inputs is quicker to check than one of all, and likelier to be defined.
std::vector<Test> split(const Test& test) {
  if (test.made_up == MadeUp::nothing) return {test};
  std::vector<Test> sets;
  for (const Command& command : test.commands) {
    Test& set = sets.emplace_back(test);
    set.commands = {command};
    reduce::sweep_resources(set);
  }
  return sets;
}

Parcel load(const std::string& path, const Checker& checker, Activity& activity) {
  activity.enter(HarnessStage::loader);
  const Result<Test> whole = load_test(path, checker.load);
  if (!whole) return {.error = whole.error()};
  Parcel parcel;
  for (const Test& test : split(*whole)) {
    activity.enter(HarnessStage::reference);
    const Result<mutate::Study> study = mutate::study(test, checker);
    if (!study) {
      parcel.error = study.error();
      continue;
    }
    TestParcel& one = parcel.tests.emplace_back(
        TestParcel{write_ir_test(test), {}, test.features, test.extensions, test.made_up, *study});
    for (const Program& program : test.programs)
      one.programs.push_back({program.spirv, program.entry, program.module.stage});
  }
  return parcel;
}

// An interrupt ends the process that waits, so no file is rejected because of one.
Reply reply_of(Worker& worker, const Checker& checker) {
  return worker.call("", checker.timeout, {.after_interrupt = never}).value();
}

// Tries each of the file's shaders once. One on which the target fails stays, so that the campaign reports it.
void require_support(const Parcel& parcel, const std::string& path, Checker checker) {
  checker.rules = checker.rules.value_or(checker.target->rules());
  std::set<std::string> tried;
  for (const TestParcel& one : parcel.tests) {
    if (!one.programs.empty() && !tried.insert(one.programs[0].entry.name).second) continue;
    const Test test = unwrap(one, path);
    Worker worker([&](std::string_view, Activity& activity) {
      return wire::pack(checker.check(test, activity, {.investigate = false}));
    });
    const Verdict verdict = verdict_of(reply_of(worker, checker));
    if (verdict.judgement == Judgement::unsupported || verdict.judgement == Judgement::error)
      unsupported(verdict.message);
  }
}

// The file is read and tried on the target in other processes, so that it cannot end this one.
Parcel admit(const std::string& path, const Checker& checker) {
  Worker worker([&](std::string_view, Activity& activity) { return wire::pack(load(path, checker, activity)); });
  const Reply reply = reply_of(worker, checker);
  if (!reply.answered()) return {.error = {ErrorKind::unsupported, fmt::format("the {}: {}", reply.stage, reply.text)}};
  Result<Parcel> parcel = guarded([&] {
    auto loaded = wire::unpack<Parcel>(reply.text);
    require_support(loaded, path, checker);
    return loaded;
  });
  return parcel ? *std::move(parcel) : Parcel{.error = parcel.error()};
}

std::optional<Parcel> take_from(const TemporaryFolder& shelf, size_t file) {
  const Result<std::string> stored = read_file(shelf.file(std::to_string(file)));
  return stored ? std::optional(wire::unpack<Parcel>(*stored)) : std::nullopt;
}

}  // namespace

Corpus::Corpus(std::vector<std::string> files, Checker checker)
    : files_(std::move(files)),
      checker_(std::move(checker)),
      fingerprint_(text_hash(fmt::format("{}{}", fmt::join(checker_.load.words, "\n"), checker_.load.standard_input))) {
  for (const std::string& path : files_) {
    const Result<std::string> contents = read_file(path);
    fingerprint_ = text_hash(fingerprint_ + (contents ? *contents : ""));
  }
}

const std::vector<Corpus::Original>& Corpus::originals_of(size_t file) const {
  if (const auto known = originals_.find(file); known != originals_.end()) return known->second;
  std::optional<Parcel> parcel = take_from(shelf_, file);
  if (!parcel) {
    parcel = admit(files_[file], checker_);
    const Result<Done> stored = write_file(shelf_.file(std::to_string(file)), wire::pack(*parcel));
    if (!stored) throw NoVerdict(stored.error().message);
  }
  std::vector<Original> originals;
  for (const TestParcel& one : parcel->tests) originals.push_back({unwrap(one, files_[file]), one.study});
  return originals_[file] = std::move(originals);
}

bool Corpus::find_usable(Deadline deadline) const {
  for (size_t file = 0; file < files_.size() && (file == 0 || !deadline.passed()); ++file) {
    if (!originals_of(file).empty()) return true;
  }
  return false;
}

Corpus::Census Corpus::census() const {
  Census census;
  for (size_t file = 0; file < files_.size(); ++file) {
    const std::optional<Parcel> parcel = take_from(shelf_, file);
    if (parcel && parcel->tests.empty()) census.rejected.push_back({files_[file], parcel->error});
    census.unread += !parcel;
    census.usable += parcel && !parcel->tests.empty();
  }
  return census;
}

// The stand-in is drawn at random, so that no file gains from having bad neighbours. At first it is one of the earlier
// files, which have been read already.
size_t Corpus::usable_for(uint64_t number, Activity* activity) const {
  constexpr uint64_t draws = 16;
  Random random(number);
  size_t file = number % files_.size();
  for (uint64_t tries = 0; tries <= draws + files_.size(); ++tries) {
    if (activity) activity->enter(HarnessStage::loader);
    if (!originals_of(file).empty()) return file;
    file =
        tries < draws ? random.below(std::min<uint64_t>(number + 1, files_.size())) : (tries - draws) % files_.size();
  }
  throw NoVerdict("no file of the corpus can be mutated");
}

Test Corpus::test(uint64_t seed, uint64_t number, Activity& activity) const {
  const std::vector<Original>& originals = originals_of(usable_for(number, &activity));
  const Original& original = originals[number / files_.size() % originals.size()];
  Test test = mutate::make_mutant(original.test, original.study, mix(seed, number), checker_, activity);
  test.settings.origin = fmt::format("seed {}, test {}, a mutant of {}", seed, number, original.test.path);
  return test;
}

}  // namespace lockstep
