#include "cli/output/shader_stats.h"

#include <fmt/format.h>

#include <map>

#include "cli/output/output.h"

namespace lockstep::cli {
namespace {

std::string label(const ShaderStats& stats) { return fmt::format("{}:{}", stats.file, stats.shader); }

std::string change_text(uint64_t before, uint64_t after) {
  std::string text = fmt::format("{} -> {}", before, after);
  if (before == 0) return text;
  return text + fmt::format(" ({:+.2f}%)", 100 * (static_cast<double>(after) / static_cast<double>(before) - 1));
}

void add_shader(Comparison& comparison, const std::string& name, const eu::Statistics& old_figures,
                const eu::Statistics& new_figures) {
  ++comparison.compared;
  for (size_t i = 0; i < metrics.size(); ++i) {
    MetricChange& change = comparison.changes[i];
    const uint32_t before = old_figures.*metrics[i].figure, after = new_figures.*metrics[i].figure;
    change.before += before;
    change.after += after;
    if (after != before) (after < before ? change.helped : change.hurt).push_back({name, before, after});
  }
}

}  // namespace

Comparison compare(const std::vector<ShaderStats>& before, const std::vector<ShaderStats>& after) {
  std::multimap<std::string, eu::Statistics> unmatched;
  for (const ShaderStats& stats : before) unmatched.emplace(label(stats), stats.figures);
  Comparison comparison;
  for (const Metric& metric : metrics) comparison.changes.push_back({.metric = metric.name});

  for (const ShaderStats& stats : after) {
    const std::string name = label(stats);
    const auto old = unmatched.lower_bound(name);
    if (old == unmatched.end() || old->first != name) {
      comparison.gained.push_back(name);
      continue;
    }
    if (old->second.simd == stats.figures.simd) {
      add_shader(comparison, name, old->second, stats.figures);
    } else {
      (old->second.simd < stats.figures.simd ? comparison.widened : comparison.narrowed).push_back(name);
    }
    unmatched.erase(old);
  }
  for (const auto& entry : unmatched) comparison.lost.push_back(entry.first);
  return comparison;
}

std::string stats_table(const std::vector<ShaderStats>& run) {
  std::string text;
  for (const Metric& metric : metrics) text += fmt::format("{:>12} ", metric.name);
  text += "simd  shader\n";
  std::array<uint64_t, metrics.size()> totals{};
  for (const ShaderStats& stats : run) {
    for (size_t i = 0; i < metrics.size(); ++i) {
      text += fmt::format("{:12} ", stats.figures.*metrics[i].figure);
      totals[i] += stats.figures.*metrics[i].figure;
    }
    text += fmt::format("{:4}  {}\n", stats.figures.simd, label(stats));
  }
  if (run.size() == 1) return text;
  for (uint64_t total : totals) text += fmt::format("{:12} ", total);
  return text + fmt::format("{:4}  total of {}\n", "", counted(run.size(), "shader"));
}

std::string comparison_text(const Comparison& comparison) {
  std::string text;
  for (const MetricChange& change : comparison.changes) {
    for (const auto* shaders : {&change.helped, &change.hurt}) {
      for (const MetricChange::Shader& shader : *shaders) {
        text += fmt::format("{} {}: {}: {}\n", change.metric, shaders == &change.helped ? "helped" : "HURT",
                            shader.name, change_text(shader.before, shader.after));
      }
    }
  }
  const auto list = [&](std::string_view heading, const std::vector<std::string>& names) {
    for (const std::string& name : names) text += fmt::format("{}: {}\n", heading, name);
  };
  list("wider SIMD", comparison.widened);
  list("NARROWER SIMD", comparison.narrowed);
  list("gained", comparison.gained);
  list("LOST", comparison.lost);

  text += fmt::format("{}{} compared\n", text.empty() ? "" : "\n", counted(comparison.compared, "shader"));
  for (const MetricChange& change : comparison.changes) {
    text += fmt::format("total {}: {}; helped {}, hurt {}\n", change.metric, change_text(change.before, change.after),
                        change.helped.size(), change.hurt.size());
  }
  return text;
}

}  // namespace lockstep::cli
