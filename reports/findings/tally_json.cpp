#include "reports/findings/tally_json.h"

#include <fmt/format.h>

namespace lockstep {
namespace {

using Json = nlohmann::ordered_json;

Json reasons_json(const Reasons& reasons) {
  Json list = Json::array();
  for (const Reasons::Reason& reason : reasons.commonest()) {
    list.push_back({{"message", reason.message}, {"test", reason.test}, {"count", reason.count}});
  }
  return {{"total", reasons.total()}, {"reasons", std::move(list)}};
}

uint64_t count_from(const Json& json) {
  if (!json.is_number_unsigned()) reject("a count is not a whole number");
  return json;
}

Reasons reasons_from(const Json& json) {
  Reasons reasons;
  for (const Json& one : json.at("reasons")) {
    reasons.add({one.at("message"), count_from(one.at("test")), count_from(one.at("count"))});
  }
  const uint64_t total = count_from(json.at("total"));
  if (total < reasons.total()) reject("the reasons add up to more than their total");
  reasons.add_unnamed(total - reasons.total());
  return reasons;
}

Tally read_tally(const Json& json) {
  Tally tally;
  tally.tests = count_from(json.at("tests"));
  if (json.contains("failed")) tally.failed = count_from(json.at("failed"));
  tally.stages = count_from(json.at("stages"));
  tally.inconclusive = reasons_from(json.at("inconclusive"));
  tally.unsupported = reasons_from(json.at("unsupported"));
  if (tally.judged() > tally.tests) reject("more tests lack a verdict than were run");
  tally.live_samples = count_from(json.at("live_samples"));
  tally.live_millionths = count_from(json.at("live_millionths"));
  for (size_t i = 0; i < aspect_names.size(); ++i) {
    if (tally.all()[i] == &tally.pairs && !json.contains("pairs")) continue;  // Format 1 began without them.
    for (const auto& item : json.at(std::string(aspect_names[i])).items()) {
      tally.all()[i]->entries.push_back({item.key(), count_from(item.value())});
    }
  }
  return tally;
}

}  // namespace

Json tally_json(const Tally& tally) {
  Json json{{"tests", tally.tests},
            {"failed", tally.failed},
            {"stages", tally.stages},
            {"inconclusive", reasons_json(tally.inconclusive)},
            {"unsupported", reasons_json(tally.unsupported)},
            {"live_samples", tally.live_samples},
            {"live_millionths", tally.live_millionths}};
  for (size_t i = 0; i < aspect_names.size(); ++i) {
    Json& counts = json[std::string(aspect_names[i])] = Json::object();
    for (const Reach::Entry& entry : tally.all()[i]->entries) counts[entry.name] = entry.tests;
  }
  return json;
}

Tally tally_from(const Json& json) {
  try {
    return read_tally(json);
  } catch (const std::exception& error) {
    reject(fmt::format("'tally' is malformed: {}", error.what()));
  }
}

}  // namespace lockstep
