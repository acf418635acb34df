# Instruments the passes and the back end for gcov. The rest is built as usual, so a campaign keeps most of its speed.
file(GLOB_RECURSE counted CONFIGURE_DEPENDS compiler/passes/*.cpp compiler/eu/*.cpp)
list(FILTER counted EXCLUDE REGEX "/decoder\\.cpp$")  # It serves the simulator, not the back end.
# -Og keeps each line's code apart.
set_property(SOURCE ${counted} APPEND PROPERTY COMPILE_OPTIONS --coverage -Og)
set_property(SOURCE support/worker.cpp APPEND PROPERTY COMPILE_DEFINITIONS LOCKSTEP_COVERAGE)
target_link_options(lockstep_support INTERFACE --coverage)
