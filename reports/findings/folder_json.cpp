// finding.json and ID.campaign.json. Each struct lists its fields once, in `layout`, for both writing and reading.
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <type_traits>

#include "reports/findings/folder_files.h"
#include "reports/findings/tally_json.h"
#include "reports/findings/title.h"
#include "support/files.h"

namespace lockstep {
namespace {

using Json = nlohmann::ordered_json;

// A finding's files, as finding.json names them.
struct FileNames {
  std::optional<std::string> reproducer, original, before, after;
  std::vector<std::string> attachments;  // By their own names, which `attachment_file` makes safe.
};

struct FindingFile {
  StoredFinding finding;
  FileNames files;
  std::string title;  // These two are for other programs. lockstep has them from the files.
  std::vector<std::string> stack;
};

// `field` must be in the file, while a file from before its time may lack an `added` one.
template <class Fields>
void layout(Fields& f, Signature& s) {
  f.field("operations", s.operations);
  f.field("constructs", s.constructs);
  f.added("spellings", s.spellings);
  f.added("respelled", s.is_respelled);
}
template <class Fields>
void layout(Fields& f, Cause& c) {
  f.field("target", c.target);
  f.field("kind", c.kind);
  f.field("blame", c.blame);
  f.field("rewrite", c.rewrite);
  f.field("pattern", c.pattern);
  f.field("signature", c.signature);
  f.added("frames", c.frames);
  f.added("edit", c.edit);
  f.added("old", c.is_old);
}
template <class Fields>
void layout(Fields& f, Recheck& r) {
  f.field("build", r.build);
  f.field("result", r.cure);
  f.field("message", r.message);
}
template <class Fields>
void layout(Fields& f, Verdict& v) {
  v.judgement = Judgement::finding;
  f.field("kind", v.kind);
  f.field("blame", v.blame);
  f.field("message", v.message);
  f.field("rule", v.rule);
  f.added("promise", v.promise);
  f.added("rewrite", v.rewrite);
}
template <class Fields>
void layout(Fields& f, WrongWord& w) {
  f.field("buffer", w.buffer);
  f.field("offset", w.offset);
  f.field("size", w.size);
  f.field("expected", w.expected);
  f.field("actual", w.actual);
  if (w.size > sizeof w.actual) reject("a word is larger than 8 bytes");
}
template <class Fields>
void layout(Fields& f, Steering& s) {
  f.field("behind", s.behind);
  f.field("avoided", s.avoided);
}
template <class Fields>
void layout(Fields& f, Source& s) {
  f.field("campaign", s.campaign);
  f.field("label", s.label);
  f.field("hits", s.hits);
}
template <class Fields>
void layout(Fields& f, Provenance& p) {
  f.field("lockstep", p.lockstep);
  f.added("build", p.build);
  f.added("program", p.program);
  f.field("rules", p.rules);
  f.field("target", p.target);
  f.field("tool", p.tool);
  f.added("validator", p.validator);
  f.added("devices", p.devices);
  f.field("target_description", p.target_description);
  f.field("plants", p.plants);
  f.field("seed", p.seed);
  uint64_t shard_from_one = p.shard + 1;
  f.added("shard", shard_from_one);
  f.added("shards", p.shards);
  f.added("timeout", p.timeout);
  f.added("reduce", p.reduce);
  f.added("corpus", p.corpus);
  f.added("avoided", p.avoided);
  p.shard = shard_from_one - 1;
  if (p.shard >= p.shards) reject("'shard' is not between 1 and 'shards'");
}
template <class Fields>
void layout(Fields& f, FindingFile& file) {
  StoredFinding& finding = file.finding;
  Witness& w = finding.witness;
  Verdict& v = w.verdict;
  f.field("id", finding.id);
  layout(f, v);
  f.field("opinions", v.explanation.opinions);
  layout(f, finding.provenance);
  f.field("test", w.test);
  f.field("hits", finding.hits);
  f.field("reproducer", file.files.reproducer);
  f.field("instructions", w.reproducer.instructions);
  f.field("original", file.files.original);
  f.field("original_instructions", w.original.instructions);
  f.field("reduced", w.reduced);
  f.field("replay", w.replay);
  f.added("minimal", finding.minimal), f.added("intermittent", finding.intermittent), f.added("known", finding.known),
      f.field("cause", finding.cause);
  f.added("one_off", finding.one_off);
  f.added("made_from", w.made_from);
  f.added("first_test", finding.first_test);
  f.added("first_seen", finding.first_seen);
  f.added("steering", finding.steering);
  f.added("sources", finding.sources);
  f.added("words", v.words);
  f.added("wrong_words", v.wrong_words);
  f.added("warnings", v.warnings);
  f.added("stages", v.stages);
  f.added("stage_names", v.explanation.stage_names);
  f.added("first_wrong_value", v.explanation.first_wrong_value);
  f.added("before", file.files.before);
  f.added("after", file.files.after);
  f.added("attachments", file.files.attachments);
  f.added("also", finding.also);
  f.added("off_default", finding.off_default);
  f.added("namesakes", finding.namesakes);
  f.added("rechecks", finding.rechecks);
  f.added("title", file.title);
  f.added("stack", file.stack);
  f.added("hit_tests", finding.hit_tests);
}
template <class Fields>
void layout(Fields& f, Totals::Reason& r) {
  f.field("message", r.message);
  f.field("test", r.test);
  f.field("count", r.count);
}
template <class Fields>
void layout(Fields& f, Totals::Reach& r) {
  f.field("size", r.size);
  f.field("unreached", r.unreached);
}
template <class Fields>
void layout(Fields& f, Totals& t) {
  f.field("tests", t.tests);
  f.field("inconclusive", t.inconclusive);
  f.field("unsupported", t.unsupported);
  f.field("seconds", t.seconds);
  f.field("inconclusive_reasons", t.inconclusive_reasons);
  f.field("unsupported_reasons", t.unsupported_reasons);
  f.field("passes", t.passes);
  f.field("rules", t.rules);
  f.added("opcodes", t.opcodes);
  f.added("instructions", t.instructions);
  f.added("failed", t.failed);
  f.added("forgotten", t.forgotten);
  f.added("unsettled", t.unsettled);
  f.added("internal_errors", t.internal_errors);
}
template <class Fields>
void layout(Fields& f, Sample& s) {
  f.field("seconds", s.seconds);
  f.field("tests", s.tests);
  f.field("findings", s.findings);
  f.field("passes", s.passes);
  f.field("rules", s.rules);
}
template <class Fields>
void layout(Fields& f, Hit& h) {
  f.field("test", h.test);
  f.field("steering", h.steering);
  f.field("verdict", h.verdict);
  f.field("instructions", h.instructions);
  f.field("contents", h.contents);
  f.field("counts", h.counts);
  f.field("looked_behind", h.looked_behind);
  f.added("old", h.is_old);
}
template <class Fields>
void layout(Fields& f, Pace& p) {
  f.field("fruitless", p.fruitless);
  f.field("skipped", p.skipped);
}
template <class Fields>
void layout(Fields& f, BucketRecord& b) {
  f.field("key", b.key);
  f.field("waiting", b.waiting);
  f.field("samples", b.samples);
  f.field("smallest_hit", b.smallest_hit);
  f.field("explained", b.explained);
  f.field("unexplained", b.unexplained);
}
template <class Fields>
void layout(Fields& f, CampaignRecord& r) {
  f.field("id", r.id);
  layout(f, r.provenance);
  f.field("updated", r.updated);
  f.field("next_test", r.next_test);
  f.field("unfinished", r.unfinished);
  f.field("count", r.count);
  f.field("totals", r.totals);
  f.field("hits", r.hits);
  f.field("reducing_seconds", r.reducing_seconds);
  f.field("testing_seconds", r.testing_seconds);
  f.field("hit_tests", r.hit_tests);
  f.field("buckets", r.buckets);
  f.field("series", r.series);
  f.added("ended", r.ended);
}

constexpr FindingKind last_of(FindingKind /*type*/) { return FindingKind::refusal; }
constexpr Promise last_of(Promise /*type*/) { return Promise::keeps_accepting; }
constexpr Cure last_of(Cure /*type*/) { return Cure::unjudged; }
constexpr Replay last_of(Replay /*type*/) { return Replay::confirmed; }
constexpr Rules last_of(Rules /*type*/) { return static_cast<Rules>(rules_names.size() - 1); }

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_same_v<T, std::string>;
template <class T>
concept Optional = requires(T value) { value.has_value(); };
template <class T>
concept Map = requires { typename T::mapped_type; };
template <class T>
concept List = requires(T value) { value.emplace_back(); };

struct Writer {
  template <class T>
  static Json write(T& value) {
    if constexpr (Plain<T> || Map<T>) {
      return value;
    } else if constexpr (std::is_enum_v<T>) {
      return name_of(value);
    } else if constexpr (Optional<T>) {
      return value ? write(*value) : Json();
    } else if constexpr (List<T>) {
      Json items = Json::array();
      for (auto& item : value) items.push_back(write(item));
      return items;
    } else {
      Writer writer;
      layout(writer, value);
      return std::move(writer.object);
    }
  }
  template <class T>
  void field(const char* name, T& value) {
    object[name] = write(value);
  }
  template <class T>
  void added(const char* name, T& value) {
    field(name, value);
  }

  Json object = Json::object();
};

struct Reader {
  template <class T>
  static bool fits(const Json& json) {
    if constexpr (std::is_same_v<T, bool>) return json.is_boolean();
    if constexpr (std::is_integral_v<T>) {
      return json.is_number_unsigned() && json.get<uint64_t>() <= std::numeric_limits<T>::max();
    }
    return std::is_floating_point_v<T> ? json.is_number() && json >= 0 : json.is_string();
  }
  template <class T>
  static bool read(const Json& json, T& value) {
    if constexpr (Plain<T>) {
      if (fits<T>(json)) json.get_to(value);
      return fits<T>(json);
    } else if constexpr (std::is_enum_v<T>) {
      for (value = T{}; json != name_of(value) && value != last_of(value);) {
        value = static_cast<T>(static_cast<int>(value) + 1);
      }
      return json == name_of(value);
    } else if constexpr (Optional<T>) {
      return json.is_null() || read(json, value.emplace());
    } else if constexpr (Map<T>) {
      bool good = json.is_object();
      for (auto item = json.begin(); good && item != json.end(); ++item) good = read(*item, value[item.key()]);
      return good;
    } else if constexpr (List<T>) {
      bool good = json.is_array();
      for (auto item = json.begin(); good && item != json.end(); ++item) good = read(*item, value.emplace_back());
      return good;
    } else {
      Reader reader{json};
      if (json.is_object()) layout(reader, value);
      return json.is_object();
    }
  }
  template <class T>
  void field(const char* name, T& value) {
    if (!object.contains(name) || !read(object[name], value)) reject(fmt::format("'{}' is missing or malformed", name));
  }
  template <class T>
  void added(const char* name, T& value) {
    if (object.contains(name)) field(name, value);
  }

  const Json& object;
};

template <class T>
Json written(int format, T value) {
  Writer writer{{{"format", format}}};
  layout(writer, value);
  return std::move(writer.object);
}

std::string dumped(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

// Hands `body` the file's object, and names the file in any complaint.
template <class Body>
auto parsed(std::string_view text, const std::string& path, int newest, Body body) -> Result<decltype(body(Json()))> {
  auto result = guarded([&] {
    const auto shallow = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
      constexpr int deepest = 32;  // Copying and printing JSON recurse.
      if (depth > deepest) reject("it is nested too deeply");
      return true;
    };
    Json json;
    try {
      json = Json::parse(normalize_text(text), shallow);
    } catch (const Json::exception& error) {
      const std::string_view what = error.what();
      reject(std::string(what.substr(what.find(' ') + 1, 200)));
    }
    uint64_t format = 0;
    Reader{json}.field("format", format);
    if (format > static_cast<uint64_t>(newest)) {
      unsupported(fmt::format("it has format {}, and lockstep {} knows only up to {}: use a newer lockstep", format,
                              version, newest));
    }
    return body(json);
  });
  if (result) return result;
  const Error& error = result.error();
  return Error{error.kind,
               fmt::format("{}: {}{}", path, error.kind == ErrorKind::bad_input ? "damaged: " : "", error.message)};
}

std::string attachment_file(const std::string& name) {
  return std::string(attachment_prefix) + file_name_part(name, ".");
}

void read_texts(FindingFile& file, const std::function<std::string(const std::string&)>& read) {
  const auto text = [&](const std::optional<std::string>& name, std::string_view stem) {
    if (name && (!name->starts_with(stem) || *name != file_name_part(*name, "."))) {
      reject(fmt::format("'{}' is not the name of a file of the finding", *name));
    }
    return name && read ? read(*name) : "";
  };
  const auto test = [&](const std::optional<std::string>& name, std::string_view stem, TestFile& into) {
    into.text = text(name, stem);
    if (name) into.extension = name->substr(stem.size() - 1);
  };
  Witness& witness = file.finding.witness;
  test(file.files.reproducer, "reproducer.", witness.reproducer);
  test(file.files.original, "original.", witness.original);
  witness.verdict.explanation.before = text(file.files.before, "before.");
  witness.verdict.explanation.after = text(file.files.after, "after.");
  for (const std::string& name : file.files.attachments) {
    witness.verdict.explanation.attachments.push_back(
        {file_name_part(name, "."), text(attachment_file(name), attachment_prefix)});
  }
}

// The gate's findings in files of its corpus belong to no campaign, and so are their own source.
void add_own_source(StoredFinding& finding) {
  const Provenance& p = finding.provenance;
  const Witness& witness = finding.witness;
  const std::string label =
      fmt::format("{} {} {} {}", campaign_id(p), witness.test, name_of(witness.verdict.kind), witness.verdict.blame);
  finding.sources = {{.label = text_hash(label), .hits = finding.hits}};
}

}  // namespace

std::vector<Attachment> finding_files(const Finding& finding, const Provenance& provenance) {
  std::vector<Attachment> files;
  const auto add = [&](const std::string& name, const std::string& text) -> std::optional<std::string> {
    if (text.empty()) return std::nullopt;
    return files.emplace_back(Attachment{name, text}).name;
  };
  const Witness& witness = finding.witness;
  FileNames names{add("reproducer" + witness.reproducer.extension, witness.reproducer.text),
                  add("original" + witness.original.extension, witness.original.text),
                  add("before.txt", witness.verdict.explanation.before),
                  add("after.txt", witness.verdict.explanation.after)};
  for (const Attachment& attachment : witness.verdict.explanation.attachments) {
    if (add(attachment_file(attachment.name), attachment.text)) names.attachments.push_back(attachment.name);
  }
  const FindingFile file{{finding, provenance}, names, title_of(finding), stack_of(witness.verdict)};
  add(std::string(finding_file), dumped(written(finding_format, file), 2));
  return files;
}

std::string campaign_file(const CampaignRecord& record) {
  Json json = written(campaign_format, record);
  json["tally"] = tally_json(record.tally);
  std::string text;  // A line for each field.
  for (const auto& field : json.items()) {
    text += fmt::format("{}\"{}\": {}", text.empty() ? "{" : ",\n ", field.key(), dumped(field.value(), -1));
    text.pop_back();
  }
  return text + "}\n";
}

Result<StoredFinding> parse_finding(std::string_view json, const std::string& path,
                                    const std::function<std::string(const std::string& name)>& read) {
  return parsed(json, path, finding_format, [&](const Json& object) {
    FindingFile file;
    Reader::read(object, file);
    read_texts(file, read);
    if (file.finding.sources.empty()) add_own_source(file.finding);
    return std::move(file.finding);
  });
}

Result<CampaignRecord> parse_campaign(std::string_view json, const std::string& path) {
  return parsed(json, path, campaign_format, [&](const Json& object) {
    CampaignRecord record;
    Reader::read(object, record);
    if (object.contains("tally") && !object["tally"].is_null()) record.tally = tally_from(object["tally"]);
    const Provenance& p = record.provenance;
    const bool in_shard = record.next_test % p.shards == p.shard;
    if (!in_shard || record.totals.tests + record.unfinished.size() != record.next_test / p.shards) {
      reject("'next_test', 'unfinished' and the number of tests disagree");
    }
    if (record.id.find_first_of(std::string_view("/\0", 2)) != std::string::npos) reject("'id' is not a file name");
    return record;
  });
}

}  // namespace lockstep
