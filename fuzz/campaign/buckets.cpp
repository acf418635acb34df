#include "fuzz/campaign/buckets.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "fuzz/campaign/signature.h"

namespace lockstep {
namespace {

// Reduction ends in a local minimum, so a bucket's next hits get a turn while its reproducer is larger than this.
constexpr uint32_t small_enough = 10;
constexpr uint64_t samples_for_size = 3;

constexpr uint64_t frequent_hits = 8;  // From which a finding is steered round.

// These keep memory and the folder bounded, whatever a target does.
constexpr size_t most_waiting = 256, most_variants = 256, most_patterns = 64, most_findings_of_a_key = 64;

// After n samples in a row that showed nothing new, n * n / divisor hits are passed over. So the samples grow with the
// cube root of the hits. A test that lacks every known signature is the likelier to hold a new bug.
bool is_due(const Pace& pace, bool explained) {
  return pace.skipped >= pace.fruitless * pace.fruitless / (explained ? 1 : 8);
}

bool has_key(const BucketRecord& bucket, const Cause& cause) {
  return same_key(bucket.key, cause) && bucket.key.is_old == cause.is_old;
}

}  // namespace

Buckets::Buckets(const CampaignOptions& options, const Target& target, const CampaignRecord& so_far,
                 std::vector<Finding>& findings, std::function<void(Finding&)> changed)
    : options_(options),
      target_(target),
      target_name_(so_far.provenance.target),
      campaign_(so_far.id),
      findings_(findings),
      changed_(std::move(changed)) {
  for (const BucketRecord& record : so_far.buckets) buckets_.push_back({record});
  for (size_t i = 0; i < findings.size(); ++i) {
    Bucket& bucket = buckets_[bucket_for(findings[i].cause)];
    bucket.findings.push_back(i);
    // The last run may have ended between saving a finding and saving the record of its bucket.
    if (bucket.smallest_hit == 0) bucket.smallest_hit = findings[i].witness.original.instructions;
    findings[i].known = known_as(findings[i].cause);
  }
  for (size_t i = 0; i < findings.size(); ++i) recall_united(i);
}

void Buckets::recall_united(size_t finding) {
  for (const Cause& cause : findings_[finding].also) {
    const auto bucket = std::ranges::find_if(buckets_, [&](const Bucket& one) { return has_key(one, cause); });
    if (bucket == buckets_.end() || std::ranges::count(bucket->findings, finding) != 0) continue;
    bucket->findings.push_back(finding);
    bucket->united.emplace(finding, cause);
  }
}

const Cause& Buckets::cause_in(const Bucket& bucket, size_t finding) const {
  const auto united = bucket.united.find(finding);
  return united == bucket.united.end() ? findings_[finding].cause : united->second;
}

size_t Buckets::bucket_for(Cause key) {
  key.signature.reset();
  key.edit.clear();
  size_t patterns = 0;
  for (size_t i = 0; i < buckets_.size(); ++i) {
    if (has_key(buckets_[i], key)) return i;
    patterns += buckets_[i].key.blame == key.blame && !buckets_[i].key.pattern.empty();
  }
  if (patterns >= most_patterns && !key.pattern.empty()) {
    key.pattern.clear();
    key.frames.clear();
    return bucket_for(std::move(key));
  }
  buckets_.push_back({{.key = std::move(key)}});
  return buckets_.size() - 1;
}

std::string Buckets::known_as(const Cause& cause) const {
  for (const Finding& avoided : options_.avoided) {
    if (same_cause(avoided.cause, cause)) return avoided.id;
  }
  return options_.known_as ? options_.known_as(cause) : "";
}

uint64_t Buckets::new_findings(size_t buckets) const {
  if (options_.max_findings == UINT64_MAX) return 0;
  uint64_t found = 0;
  for (size_t i = 0; i < buckets; ++i) {
    const Bucket& bucket = buckets_[i];
    found += bucket.findings.empty() && !bucket.waiting.empty() && known_as(bucket.key).empty();
    for (size_t index : bucket.findings) {
      if (bucket.united.contains(index)) continue;
      const Finding& finding = findings_[index];  // It has no hits if a kill came between its saving and the record's.
      found += finding.known.empty() && !finding.one_off && (finding.hits > 0 || !bucket.waiting.empty());
    }
  }
  return found;
}

// One test can open several buckets. Those beyond `max_findings` wait for a run that allows more.
bool Buckets::is_open(size_t index) const {
  const Bucket& bucket = buckets_[index];
  return !bucket.held && (!bucket.findings.empty() || new_findings(index) < options_.max_findings);
}

void Buckets::add(Hit hit) {
  Cause key = cause_of(target_name_, hit.verdict);
  key.is_old = hit.is_old;
  Bucket& bucket = buckets_[bucket_for(std::move(key))];
  bucket.waiting.push_back(std::move(hit));
  if (bucket.waiting.size() > most_waiting && !bucket.findings.empty()) make_room(bucket);
}

void Buckets::make_room(Bucket& bucket) {
  std::deque<Hit>& waiting = bucket.waiting;
  auto dullest = std::find_if(waiting.rbegin(), std::prev(waiting.rend()),  // A job may be busy with the first.
                              [&](const Hit& hit) { return explanation(bucket, hit).has_value(); });
  if (dullest == std::prev(waiting.rend())) dullest = waiting.rbegin();
  count(bucket, *dullest);
  waiting.erase(std::prev(dullest.base()));
}

// The finding with the longest signature that the hit contains.
std::optional<size_t> Buckets::explanation(const Bucket& bucket, const Hit& hit) const {
  std::optional<size_t> best;
  size_t longest = 0;
  for (size_t index : bucket.findings) {
    const std::optional<Signature>& signature = cause_in(bucket, index).signature;
    if (signature && !contains(hit.contents, *signature)) continue;
    const size_t length = signature ? 1 + 2 * signature->operations.size() + signature->constructs.size() : 0;
    if (!best || length > longest) std::tie(best, longest) = std::pair(index, length);
  }
  return best;
}

bool Buckets::awaits_reduction(const Bucket& bucket, const Hit& hit) const {
  return options_.reduce && std::any_of(bucket.findings.begin(), bucket.findings.end(), [&](size_t index) {
           const Finding& finding = findings_[index];
           return !finding.minimal && !bucket.united.contains(index) && finding.witness.test == hit.test &&
                  finding.steering.regenerated() == hit.steering.regenerated();
         });
}

std::optional<Need> Buckets::need_of(const Bucket& bucket) const {
  const Hit& hit = bucket.waiting.front();
  if (bucket.findings.empty()) return Need::record;
  if (awaits_reduction(bucket, hit)) return Need::first_reduction;
  const bool takes_witness = !bucket.united.contains(bucket.findings[0]);
  if (!options_.reduce)
    return takes_witness && hit.instructions < bucket.smallest_hit ? std::optional(Need::record) : std::nullopt;

  const Finding& first = findings_[bucket.findings[0]];
  const Witness& best = first.witness;
  // A hang takes many times as long to reduce, and would not become the witness.
  const bool has_better = best.replay == Replay::confirmed && best.verdict.kind != FindingKind::hang;
  if (hit.verdict.kind == FindingKind::hang && has_better && explanation(bucket, hit)) return std::nullopt;
  const bool could_be_better = takes_witness && (best.reproducer.instructions > small_enough || !has_better);
  if (could_be_better && bucket.samples < samples_for_size && first.known.empty()) return Need::sample;
  if (has_enough_findings() || !(could_be_better || needs_signature(target_, bucket.key))) return std::nullopt;
  const bool explained = explanation(bucket, hit).has_value();
  if (is_due(explained ? bucket.explained : bucket.unexplained, explained)) return Need::sample;
  return std::nullopt;
}

void Buckets::pass_over_hits(Bucket& bucket) {
  for (; !bucket.waiting.empty() && !need_of(bucket); bucket.waiting.pop_front()) {
    Hit& hit = bucket.waiting.front();
    ++(explanation(bucket, hit) ? bucket.explained : bucket.unexplained).skipped;
    count(bucket, hit);
  }
}

std::optional<Buckets::Task> Buckets::next_task(Need need, double seconds) {
  std::optional<size_t> chosen;
  for (size_t i = 0; i < buckets_.size(); ++i) {
    Bucket& bucket = buckets_[i];
    if (bucket.busy || bucket.waiting.empty() || !is_open(i)) continue;
    pass_over_hits(bucket);
    if (bucket.waiting.empty() || need_of(bucket) != need) continue;
    if (!chosen || bucket.seconds < buckets_[*chosen].seconds) chosen = i;
  }
  if (!chosen || buckets_[*chosen].seconds * static_cast<double>(buckets_.size()) > seconds) return std::nullopt;
  buckets_[*chosen].busy = true;
  const Hit& hit = buckets_[*chosen].waiting.front();
  const Job::Kind kind = need == Need::record ? Job::Kind::record : Job::Kind::reduce;
  return Task{*chosen,
              {.kind = kind, .test = hit.test, .finding = hit.verdict, .steering = hit.steering, .is_old = hit.is_old}};
}

void Buckets::count(Bucket& bucket, Hit& hit, std::optional<size_t> finding) {
  if (!std::exchange(hit.counts, false)) return;
  Finding& owner = findings_[finding ? *finding : explanation(bucket, hit).value_or(bucket.findings[0])];
  ++owner.hits;
  if (hit.steering.regenerated()) return;
  owner.note_hit_test(hit.test);
  if (options_.source) return;    // Only the generator can leave something out.
  if (options_.is_known) return;  // A variant would not be put to it.
  if (hit.looked_behind || owner.hits < frequent_hits || variants_.size() == most_variants) return;

  Job variant{.test = hit.test, .steering = {hit.steering.behind}};
  for (size_t index : bucket.findings) {
    const std::optional<Signature>& signature = cause_in(bucket, index).signature;
    if (signature && findings_[index].hits >= frequent_hits) add_way_round(*signature, variant.steering.avoided);
  }
  if (variant.steering.regenerated()) variants_.push_back(std::move(variant));
}

std::optional<Job> Buckets::next_variant() {
  if (variants_.empty()) return std::nullopt;
  Job variant = std::move(variants_.front());
  variants_.pop_front();
  return variant;
}

size_t Buckets::create_finding(Bucket& bucket, Hit& hit) {
  std::string label =
      fmt::format("{}.{}{}", hit.test, hit.steering.behind.size(), hit.steering.regenerated() ? "v" : "");
  const auto has_label = [&](const Finding& finding) { return finding.sources[0].label == label; };
  while (std::any_of(findings_.begin(), findings_.end(), has_label)) label += '+';
  findings_.push_back({.witness = {.test = hit.test, .verdict = hit.verdict},
                       .cause = bucket.key,
                       .first_test = hit.test,
                       .steering = hit.steering,
                       .known = known_as(bucket.key),
                       .sources = {{campaign_, label}}});
  bucket.findings.push_back(findings_.size() - 1);
  hit.counts |= hit.steering.regenerated();  // Variants are not among the hits, but no finding has none.
  return findings_.size() - 1;
}

bool Buckets::offer(Finding& finding, const Hit& hit, Evidence evidence) const {
  const auto doubts_before = std::pair(finding.intermittent, finding.one_off);
  if (evidence.witness.replay == Replay::lost || evidence.witness.replay == Replay::confirmed) {
    finding.one_off = evidence.one_off && (finding.one_off || finding.witness.replay == Replay::not_tried);
  }
  finding.intermittent |= evidence.intermittent;
  for (Witness* witness : {&finding.witness, &evidence.witness}) {
    if (finding.intermittent && witness->replay == Replay::confirmed) witness->replay = Replay::lost;
  }
  const bool names_cause = evidence.has_signature && !finding.cause.signature;
  const bool as_good = !is_better(finding.witness, evidence.witness);
  if (!names_cause && !is_better(evidence.witness, finding.witness) &&
      !(as_good && evidence.minimal && !finding.minimal)) {
    return std::pair(finding.intermittent, finding.one_off) != doubts_before;
  }
  if (evidence.has_signature) {
    Cause cause = finding.cause;
    cause.signature = std::move(evidence.signature);
    cause.edit = std::move(evidence.edit);
    // A smaller test says better what the bug needs, but must not make a new finding known.
    if (names_cause) finding.known = known_as(cause);
    if (known_as(cause).empty() == finding.known.empty()) finding.cause = std::move(cause);
  }
  finding.witness = std::move(evidence.witness);
  finding.steering = hit.steering;
  finding.minimal = evidence.minimal;
  finding.off_default = evidence.off_default;
  finding.rechecks.clear();
  return true;
}

void Buckets::take(const Task& task, std::optional<Evidence> evidence, bool cut_short) {
  Bucket& bucket = buckets_[task.bucket];
  bucket.busy = false;
  if (task.job.kind == Job::Kind::reduce)
    return take_sample(bucket, std::move(evidence).value_or(Evidence()), cut_short);
  Hit& hit = bucket.waiting.front();
  bucket.smallest_hit = hit.instructions;
  const bool is_new = bucket.findings.empty();
  Finding& finding = findings_[is_new ? create_finding(bucket, hit) : bucket.findings[0]];
  const bool better = evidence && offer(finding, hit, std::move(*evidence));
  count(bucket, hit);
  if (is_new || better) changed_(finding);
}

void Buckets::take_sample(Bucket& bucket, Evidence evidence, bool cut_short) {
  Hit& hit = bucket.waiting.front();
  const std::optional<size_t> explained = explanation(bucket, hit);
  Cause cause = bucket.key;
  cause.signature = evidence.signature;
  cause.edit = evidence.edit;
  // A known finding must not take in a sample that the evidence does not show to be known.
  const bool is_known = !known_as(cause).empty();
  const auto alike = std::find_if(bucket.findings.begin(), bucket.findings.end(), [&](size_t index) {
    const Cause& own = cause_in(bucket, index);
    return same_cause(own, cause) && (is_known || findings_[index].known.empty() || !own.signature);
  });
  const bool is_alike = evidence.has_signature && alike != bucket.findings.end();
  const bool is_new = evidence.has_signature && !is_alike && bucket.findings.size() < most_findings_of_a_key;
  bucket.held = is_new && has_enough_findings();
  if (bucket.held) return;

  Pace& pace = explained ? bucket.explained : bucket.unexplained;
  pace = {.fruitless = is_new ? 0 : pace.fruitless + 1};
  ++bucket.samples;
  // A test without a signature could be the witness of any cause, also of a new one.
  const bool is_placed =
      is_new || is_alike || (bucket.findings.size() == 1 && !findings_[bucket.findings[0]].cause.signature);
  const size_t index = is_alike ? *alike
                       : is_new ? create_finding(bucket, hit)
                                : explained.value_or(bucket.findings[0]);
  const bool better = is_placed && !bucket.united.contains(index) && offer(findings_[index], hit, std::move(evidence));
  count(bucket, hit, index);
  if (!cut_short) bucket.waiting.pop_front();
  if (better) changed_(findings_[index]);
}

void Buckets::finish() {
  for (size_t i = 0; i < buckets_.size(); ++i) {
    Bucket& bucket = buckets_[i];
    if (bucket.waiting.empty() || (bucket.findings.empty() && !is_open(i))) continue;
    if (bucket.findings.empty()) changed_(findings_[create_finding(bucket, bucket.waiting.front())]);
    if (bucket.held) continue;
    for (Hit& hit : bucket.waiting) count(bucket, hit);
    std::erase_if(bucket.waiting, [&](const Hit& hit) { return !awaits_reduction(bucket, hit); });
  }
}

void Buckets::store(CampaignRecord& record) const {
  record.buckets.assign(buckets_.begin(), buckets_.end());
  record.hits.clear();
  record.hit_tests.clear();
  for (const Finding& finding : findings_) {
    record.hits[finding.sources[0].label] = finding.hits;
    record.hit_tests[finding.sources[0].label] = finding.hit_tests;
  }
}

}  // namespace lockstep
