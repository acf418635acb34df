// Before an outside compiler is blamed, executors that share nothing with our front end and interpreter run the test.
// They only advise: a driver is as likely to be wrong as the compiler under test.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "oracle/diagnose/blame.h"

namespace lockstep {

void add_second_opinions(const Failure& failure, std::span<const Target* const> judges, Verdict& verdict);

}  // namespace lockstep
