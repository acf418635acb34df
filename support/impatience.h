// A way to give up sooner on compilers that are expected to hang, wherever their workers are made.
#pragma once

namespace lockstep {

// While one exists, a worker that this process starts on a request has a tenth of its timeout.
class Impatience {
 public:
  Impatience() { ++depth_; }
  Impatience(const Impatience&) = delete;
  Impatience& operator=(const Impatience&) = delete;
  ~Impatience() { --depth_; }

  static double shortened(double timeout) { return depth_ == 0 ? timeout : timeout / 10; }

 private:
  static inline unsigned depth_ = 0;
};

}  // namespace lockstep
