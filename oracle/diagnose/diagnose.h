// What more can be said about a finding: the stage that is really at fault, its rule, second opinions and listings.
#pragma once

#include "oracle/judge/judge.h"

namespace lockstep {

// For a ruling that is a finding in some stage. The options say how much is wanted.
Verdict diagnose(const Ruling& ruling, Examiner& examiner, const CheckOptions& options);

}  // namespace lockstep
