cmake_minimum_required(VERSION 3.25)
project(lockstep VERSION 0.1.0 LANGUAGES C CXX)

option(LOCKSTEP_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(LOCKSTEP_WERROR "Treat compiler warnings as errors" $ENV{LOCKSTEP_WERROR})
option(LOCKSTEP_COVERAGE "Count the executed lines of the passes and the back end, for tools/coverage" OFF)
option(LOCKSTEP_LIBFUZZER "Add lockstep-sanitized, for ci/sanitizers and ci/libfuzzer" OFF)
option(LOCKSTEP_BATCHES "Compile small sources together, which is quicker" ON)
set(LOCKSTEP_PROFILE "" CACHE STRING "generate or use: the two builds of ci/tuned")

include(cmake/Toolchain.cmake)
if(LOCKSTEP_PROFILE)
  include(cmake/Profile.cmake)
endif()
include(cmake/Dependencies.cmake)
include(cmake/Precompiled.cmake)
include(cmake/Batches.cmake)
include(cmake/Layers.cmake)

# Each layer may use the ones above it in this list, and no other.
lockstep_layer(support PUBLIC fmt::fmt lockstep_header_libraries
               PRIVATE $<BUILD_INTERFACE:lockstep_found::dw> $<INSTALL_INTERFACE:dw>
                       $<BUILD_INTERFACE:lockstep_found::elf> $<INSTALL_INTERFACE:elf>)
lockstep_layer(capture PRIVATE nlohmann_json::nlohmann_json)
lockstep_layer(compiler PUBLIC lockstep_support PRIVATE lockstep_spirv_libraries)
lockstep_layer(interpreter PUBLIC lockstep_compiler PRIVATE hwy::hwy)
lockstep_layer(oracle PUBLIC lockstep_interpreter lockstep_capture PRIVATE ${LOCKSTEP_YAML} spirv-cross-c-shared)
lockstep_layer(reports PUBLIC lockstep_oracle PRIVATE nlohmann_json::nlohmann_json)
lockstep_layer(fuzz PUBLIC lockstep_reports PRIVATE nlohmann_json::nlohmann_json)
lockstep_layer(cli PUBLIC lockstep_fuzz PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

lockstep_precompile(lockstep_compiler compiler/ir/ir.h)
lockstep_precompile(lockstep_interpreter compiler/ir/ir.h)
lockstep_precompile(lockstep_oracle oracle/test/test.h)
lockstep_precompile(lockstep_reports)
lockstep_precompile(lockstep_fuzz oracle/target.h compiler/ir/query.h)
lockstep_precompile(lockstep_cli fuzz/checker.h)

# No test spends its time in these two, and they compile a quarter faster so.
foreach(layer reports cli)
  target_compile_options(lockstep_${layer} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

add_executable(lockstep cli/main.cpp)
target_link_libraries(lockstep PRIVATE lockstep_cli lockstep_warnings)
# An RPATH comes before LD_LIBRARY_PATH, which may well lead to the very SPIRV-Tools that is under test.
target_link_options(lockstep_cli INTERFACE LINKER:--disable-new-dtags)
include(cmake/RenderNode.cmake)
include(cmake/Resident.cmake)
include(cmake/Capture.cmake)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
else()  # Another project builds only what it links.
  set_target_properties(lockstep lockstep_node lockstep_ocloc lockstep_fork lockstep_layer lockstep_reports lockstep_fuzz
                        lockstep_cli PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(LOCKSTEP_COVERAGE)
  include(cmake/Coverage.cmake)
endif()

if(LOCKSTEP_LIBFUZZER)
  include(cmake/LibFuzzer.cmake)
endif()

if(LOCKSTEP_TESTS)
  enable_testing()
  lockstep_tests_and_benchmarks()
  include(cmake/ScriptTests.cmake)
  # Only so that the linters have commands for these, which are linked elsewhere.
  add_library(lockstep_linted OBJECT cli/libfuzzer/main.cpp examples/own-target/main.cpp)
  target_link_libraries(lockstep_linted PRIVATE lockstep_cli lockstep_warnings)
endif()
