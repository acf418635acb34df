#include "reports/html/plot.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/quoting.h"

namespace lockstep::html {
namespace {

constexpr double width = 300, height = 150, left = 38, right = width - 14, top = 10, bottom = height - 22;
constexpr int most_steps = 5;

// One, two or five times a power of ten, so that `range` takes at most `most_steps` of them.
double round_step(double range) {
  const double power = std::pow(10, std::floor(std::log10(range / most_steps)));
  for (double factor : {1, 2, 5}) {
    if (factor * power * most_steps >= range) return factor * power;
  }
  return 10 * power;
}

struct Scale {
  double seconds, value;  // At the far ends of the axes.

  double x(double at) const { return left + (right - left) * at / seconds; }
  double y(double at) const { return bottom - (bottom - top) * at / value; }
};

std::string level(std::string_view style, double y) {
  return fmt::format(R"(<path class="{}" d="M{} {:.1f}H{}"/>)", style, left, y, right);
}

std::string label(std::string_view anchor, double x, double y, const std::string& text) {
  return fmt::format(R"(<text text-anchor="{}" x="{:.1f}" y="{:.1f}">{}</text>)", anchor, x, y, text);
}

std::string time_axis(const Scale& scale) {
  const auto [unit, name] = scale.seconds > 3 * 3600 ? std::pair(3600, "h")
                            : scale.seconds > 3 * 60 ? std::pair(60, "min")
                                                     : std::pair(1, "s");
  const double step = round_step(scale.seconds / unit);
  std::string svg;
  for (int i = 0; i <= most_steps && i * step * unit <= scale.seconds; ++i) {
    svg += label("middle", scale.x(i * step * unit), height - 6, i ? fmt::format("{:g} {}", i * step, name) : "0");
  }
  return svg;
}

std::string curve(const Plot& plot, const Scale& scale) {
  std::string path;
  for (const Point& point : plot.points) {
    const double x = scale.x(point.seconds), y = scale.y(point.value);
    path += path.empty()    ? fmt::format("M{:.1f} {:.1f}", x, y)
            : plot.is_count ? fmt::format("H{:.1f}V{:.1f}", x, y)
                            : fmt::format("L{:.1f} {:.1f}", x, y);
  }
  return fmt::format(R"(<path class="area" d="{0}V{1}H{2:.1f}Z"/><path class="curve" d="{0}"/>)", path, bottom,
                     scale.x(plot.points.front().seconds));
}

}  // namespace

std::string svg_of(const Plot& plot) {
  if (plot.points.empty()) return "";
  double highest = std::max(plot.ceiling, 1.0);
  for (const Point& point : plot.points) highest = std::max(highest, point.value);
  const double step = std::max(round_step(highest), plot.is_count ? 1.0 : 0.0);
  const Scale scale{std::max(plot.points.back().seconds, 1e-3), std::ceil(highest / step) * step};

  std::string svg = fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{} over time">)", width, height,
                                xml_text(plot.title));
  for (int i = 0; i <= most_steps && i * step < scale.value + step / 2; ++i) {
    const double value = i * step;
    svg += level("grid", scale.y(value)) +
           label("end", left - 6, scale.y(value) + 3.5,
                 step >= 1000 && i ? fmt::format("{:g}k", value / 1000) : fmt::format("{:g}", value));
  }
  if (plot.ceiling > 0) svg += level("ceiling", scale.y(plot.ceiling));
  return svg + time_axis(scale) + curve(plot, scale) + "</svg>";
}

std::string duration_text(double seconds) {
  if (seconds < 10) return fmt::format("{:.1f} s", seconds);
  const long long whole = std::llround(seconds);
  if (whole < 120) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

}  // namespace lockstep::html
