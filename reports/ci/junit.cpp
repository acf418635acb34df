// The gate's outcome as JUnit XML. Only what is new is a failure, and nothing that failed or was not judged is a pass.
#include <fmt/format.h>

#include "reports/ci/outcome.h"
#include "support/quoting.h"

namespace lockstep {
namespace {

class Suite {
 public:
  explicit Suite(std::string_view name) : name_(name) {}

  // `element` is "failure", "error" or "skipped"; or empty for a pass.
  void add(const std::string& name, std::string_view element, const std::string& message, const std::string& details) {
    ++tests_;
    failures_ += element == "failure";
    errors_ += element == "error";
    skipped_ += element == "skipped";
    cases_ += fmt::format(R"(    <testcase classname="lockstep.{}" name="{}">)", name_, xml_text(name));
    if (!element.empty()) {
      cases_ += fmt::format(R"(<{0} message="{1}">{2}</{0}>)", element, xml_text(message), xml_text(details));
    } else if (!details.empty()) {
      cases_ += fmt::format("<system-out>{}</system-out>", xml_text(details));
    }
    cases_ += "</testcase>\n";
  }

  std::string xml() const {
    return fmt::format(
        "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n{}  </testsuite>\n",
        name_, tests_, failures_, errors_, skipped_, cases_);
  }

 private:
  std::string_view name_;
  std::string cases_;
  unsigned tests_ = 0, failures_ = 0, errors_ = 0, skipped_ = 0;
};

std::string_view element_for(Standing standing) {
  if (standing == Standing::is_new) return "failure";
  if (standing == Standing::unreadable) return "error";
  return standing == Standing::passed || standing == Standing::fixed ? "" : "skipped";
}

}  // namespace

std::string junit_xml(const GateOutcome& outcome) {
  Suite corpus("corpus"), fuzz("fuzz");
  for (const GateCase& one : outcome.cases) {
    // CI systems follow a test by its name, so a file's has no verdict in it, and two causes in one pass differ.
    const std::string_view label = one.fingerprint.empty() ? name_of(one.standing) : one.fingerprint;
    const std::string name = one.generated ? fmt::format("{} [{}]", one.title(), label) : one.file;
    (one.generated ? fuzz : corpus)
        .add(name, element_for(one.standing), fmt::format("{}: {}", name_of(one.standing), one.title()), one.details());
  }
  const std::string doubt = outcome.why_not_judged();
  fuzz.add("enough tests were judged", doubt.empty() ? "" : "error", doubt, outcome.totals() + '\n' + outcome.rerun);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"lockstep\" time=\"{:.3f}\">\n{}{}</testsuites>\n",
      outcome.seconds, corpus.xml(), fuzz.xml());
}

}  // namespace lockstep
