// The lockstep program. docs/reference/commands.md describes its commands.
#include "cli/commands.h"

int main(int argc, char** argv) { return lockstep::cli::run_command_line(argc, argv); }
