// Sees to it that the program leaves no process and no temporary file behind, however it ends.
#pragma once

namespace lockstep {

// There is one, around all that the program does. It starts a small process that outlives the program just long enough
// to remove its temporary files, even after SIGKILL.
class Housekeeper {
 public:
  Housekeeper();
  ~Housekeeper();
  Housekeeper(const Housekeeper&) = delete;
  Housekeeper& operator=(const Housekeeper&) = delete;
};

// A signal handler: tidies up, and then lets the signal end the process.
void end_by_signal(int number);

}  // namespace lockstep
