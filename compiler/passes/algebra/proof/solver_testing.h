// Z3, spoken to in SMT-LIB.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lockstep::testing {

enum class Answer : uint8_t { unsatisfiable, satisfiable, unknown };

class Solver {
 public:
  Solver();
  ~Solver();
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  std::string run(const std::string& commands);  // What they print. A mistake in them is an `InternalError`.

  // Leaves the solver as it was. `effort` is in Z3's own count of steps, so the answer is the same on any machine.
  // If it is satisfiable, `model` gets the values of the `variables`.
  Answer check(const std::string& assertions, std::string_view tactic, uint32_t effort,
               const std::string& variables = {}, std::string* model = nullptr);

 private:
  void* context_;
};

}  // namespace lockstep::testing
