// The lockstep program. docs/reference/commands.md describes its commands.
#include "cli/commands.h"
#include "cli/options/restart.h"

int main(int argc, char** argv) {
  lockstep::cli::restart_for_drivers({argv, argv + argc});
  return lockstep::cli::run_command_line(argc, argv);
}
