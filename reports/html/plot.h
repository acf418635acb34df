// A quantity over a campaign's time, as inline SVG. The page's style sheet gives it its colours.
#pragma once

#include <string>
#include <vector>

namespace lockstep::html {

struct Point {
  double seconds = 0, value = 0;
};

struct Plot {
  std::string title;
  std::vector<Point> points;  // In the order of time.
  bool is_count = false;      // It moves in steps, and its axis has whole numbers.
  double ceiling = 0;         // The most that it could reach, drawn as a line; 0 if there is no such thing.
};

std::string svg_of(const Plot& plot);

std::string duration_text(double seconds);  // "0.4 s", "12 s", "5 min 3 s", "2 h 10 min"

}  // namespace lockstep::html
