// Benchmarks that measure lockstep and a peer in one run, and make a row of the table that lockstep_bench ends with.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <string>
#include <vector>

namespace lockstep::bench {

struct Row {
  std::string measure, ours, peer;
  double ratio = 0;  // 0 if there is no peer.
  std::string tests;
};

// Registers a benchmark that runs once. If it throws, as for a missing peer, the table says so.
bool compare(const char* name, std::function<std::vector<Row>()> measure);

double own_cpu_seconds();
double children_cpu_seconds();  // Of those that have ended.
double median(std::vector<double> values);

}  // namespace lockstep::bench
