// What a test is made of, and which of that a reduced test needs in order to fail. For a target without passes this is
// all that tells two bugs apart.
#pragma once

#include "fuzz/checker.h"
#include "fuzz/gen/generator.h"
#include "reports/findings/cause.h"

namespace lockstep {

// Leaves out what every test has, such as loads and stores.
Signature contents_of(const Test& test);
bool contains(const Signature& contents, const Signature& part);

// The contents without leftovers: operations that can give way to a plain one while `finding` stays, and glue such as
// `select` where something more telling remains. With them come the spellings that it needs. Each trial runs in a
// worker.
Signature signature_of(const Test& reduced, const Verdict& finding, const Checker& checker, Deadline deadline);

// Adds to `avoided` the least that keeps `signature` out of a test: its operations if it has any, or else its
// constructs.
void add_way_round(const Signature& signature, Signature& avoided);
GeneratorPolicy avoiding(const Signature& avoided, GeneratorPolicy policy);

}  // namespace lockstep
