#include "fuzz/mutate/corpus.h"

#include <fmt/format.h>

#include "oracle/formats/formats.h"
#include "reports/findings/folder_files.h"

namespace lockstep {
namespace {

// What the IR's text form leaves out of a program.
struct ProgramParcel {
  spirv::Binary spirv;
  spirv::EntryPoint entry;
};

auto fields(ProgramParcel& p) {
  spirv::KernelShape& kernel = p.entry.kernel;
  return std::tie(p.spirv.words, p.spirv.path, p.spirv.lines, p.entry.name, p.entry.specializations, kernel.dimensions,
                  kernel.local_size, kernel.global_offset, kernel.local_bytes);
}

// A test on its way from a worker, so that its shaders are compiled only once; or why there is none.
struct Parcel {
  std::string script;
  std::vector<ProgramParcel> programs;
  std::vector<std::string> features, extensions;
  mutate::Study study;
  Error error;
};

auto fields(Parcel& p) {
  return std::tie(p.script, p.programs, p.features, p.extensions, p.study, p.error.kind, p.error.message);
}

Test unwrap(const Parcel& parcel, const std::string& path) {
  Test test = parse_test(parcel.script, path + ".ir").or_throw();
  test.path = path;
  test.features = parcel.features;
  test.extensions = parcel.extensions;
  for (size_t i = 0; i < test.programs.size(); ++i) {
    test.programs[i].spirv = parcel.programs[i].spirv;
    test.programs[i].entry = parcel.programs[i].entry;
  }
  return test;
}

Parcel load(const std::string& path, const Checker& checker, Activity& activity) {
  Result<Parcel> loaded = guarded([&] {
    activity.enter(HarnessStage::loader);
    const Test test = load_test(path, checker.load).or_throw();
    activity.enter(HarnessStage::reference);
    Parcel parcel{write_ir_test(test), {}, test.features, test.extensions, mutate::study(test, checker).or_throw()};
    for (const Program& program : test.programs) parcel.programs.push_back({program.spirv, program.entry});
    return parcel;
  });
  return loaded ? *std::move(loaded) : Parcel{.error = loaded.error()};
}

}  // namespace

Corpus::Corpus(const std::vector<std::string>& files, const Checker& checker, unsigned jobs) : checker_(checker) {
  std::vector<Member> loaded;
  std::vector<std::string> hashes;
  map_in_workers(
      files.size(), jobs, checker.timeout,
      [&](size_t i, Activity& activity) { return wire::pack(load(files[i], checker, activity)); },
      [&](size_t i, const Reply& reply) {
        const Parcel parcel =
            reply.answered()
                ? wire::unpack<Parcel>(reply.text)
                : Parcel{.error = {ErrorKind::unsupported, fmt::format("the {}: {}", reply.stage, reply.text)}};
        Result<Test> test = parcel.script.empty() ? parcel.error : guarded([&] { return unwrap(parcel, files[i]); });
        if (!test) return rejected_.push_back({files[i], test.error()});
        loaded.push_back({*std::move(test), parcel.study});
        hashes.push_back(text_hash(parcel.script));
      });

  // A file on which the target fails stays, so that the campaign reports it.
  map_in_workers(
      loaded.size(), jobs, checker.timeout,
      [&](size_t i, Activity& activity) {
        Checker as_in_campaign = checker;
        as_in_campaign.rules = checker.rules.value_or(checker.target->rules());
        return wire::pack(as_in_campaign.check(loaded[i].test, activity));
      },
      [&](size_t i, const Reply& reply) {
        const Verdict verdict = verdict_of(reply);
        if (verdict.judgement == Judgement::unsupported || verdict.judgement == Judgement::error) {
          return rejected_.push_back({loaded[i].test.path, {ErrorKind::unsupported, verdict.message}});
        }
        members_.push_back(loaded[i]);
        fingerprint_ = text_hash(fingerprint_ + hashes[i]);
      });
}

Test Corpus::test(uint64_t seed, uint64_t number, Activity& activity) const {
  const Member& member = members_[number % size()];
  Test test = mutate::make_mutant(member.test, member.study, mix(seed, number), checker_, activity);
  test.settings.origin = fmt::format("seed {}, test {}, a mutant of {}", seed, number, member.test.path);
  return test;
}

}  // namespace lockstep
