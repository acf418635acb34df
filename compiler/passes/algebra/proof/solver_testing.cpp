#include "compiler/passes/algebra/proof/solver_testing.h"

#include <fmt/format.h>
#include <z3.h>

#include "support/check.h"

namespace lockstep::testing {

Solver::Solver() {
  Z3_config config = Z3_mk_config();
  context_ = Z3_mk_context(config);
  Z3_del_config(config);
  Z3_set_error_handler(static_cast<Z3_context>(context_), nullptr);
}

Solver::~Solver() { Z3_del_context(static_cast<Z3_context>(context_)); }

std::string Solver::run(const std::string& commands) {
  std::string output = Z3_eval_smtlib2_string(static_cast<Z3_context>(context_), commands.c_str());
  // Z3 skips a command that it cannot parse, and would go on to answer another question than ours.
  const bool ran_out =
      output.find("resource limit") != std::string::npos || output.find("canceled") != std::string::npos;
  if (output.find("(error") != std::string::npos && !ran_out) LOCKSTEP_UNREACHABLE(output + commands);
  return output;
}

Answer Solver::check(const std::string& assertions, std::string_view tactic, uint32_t effort,
                     const std::string& variables, std::string* model) {
  run("(push)" + assertions);
  const std::string output =
      run(fmt::format("(set-option :rlimit {}) (check-sat-using {}) (set-option :rlimit 0)", effort, tactic));
  const Answer answer = output == "unsat\n" ? Answer::unsatisfiable
                        : output == "sat\n" ? Answer::satisfiable
                                            : Answer::unknown;
  if (answer == Answer::satisfiable && model) *model = run("(get-value (" + variables + "))");
  run("(pop)");
  return answer;
}

}  // namespace lockstep::testing
