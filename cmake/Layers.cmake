# A file's name says what it is built into:
#   NAME_test.cpp     the test program of its folder, such as build/tests/compiler_ir; for tests/, end_to_end
#   NAME_testing.cpp  helpers that every test program can use
#   NAME_bench.cpp    build/lockstep_bench
#   NAME_preload.cpp  a library of its own; see RenderNode.cmake and Resident.cmake
#   layer/NAME.cpp    the Vulkan layer; see Capture.cmake
#   anything else     the library of its top-level folder

function(lockstep_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "(_test|_testing|_bench|_preload|/main|/capture/layer/[a-z_]+)\\.cpp$")
  add_library(lockstep_${name} STATIC ${sources})
  add_library(lockstep::${name} ALIAS lockstep_${name})
  set_target_properties(lockstep_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(lockstep_${name} PUBLIC cxx_std_20)
  target_include_directories(lockstep_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:include/lockstep>)
  target_link_libraries(lockstep_${name} ${ARGN} PRIVATE lockstep_warnings)
  lockstep_batch(lockstep_${name} ${sources})
  set_property(GLOBAL APPEND PROPERTY LOCKSTEP_LAYERS ${name})
endfunction()

function(lockstep_glob result suffix)
  get_property(patterns GLOBAL PROPERTY LOCKSTEP_LAYERS)
  list(APPEND patterns tests)
  list(TRANSFORM patterns APPEND /*${suffix})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${patterns})
  set(${result} ${files} PARENT_SCOPE)
endfunction()

function(lockstep_tests_and_benchmarks)
  lockstep_glob(helpers _testing.cpp)
  add_library(lockstep_testing STATIC ${helpers})
  target_link_libraries(lockstep_testing PUBLIC lockstep_cli lockstep_test_libraries lockstep_warnings)
  # Tests spend their time in the libraries, so optimizing them would only slow the build.
  target_compile_options(lockstep_testing PUBLIC -O0)
  # This one runs through every half.
  set_source_files_properties(compiler/passes/algebra/rule_model_testing.cpp PROPERTIES
    COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
  lockstep_precompile(lockstep_testing <gtest/gtest.h>)
  get_target_property(precompiled lockstep_testing PRECOMPILE_HEADERS)
  set_source_files_properties(support/paths_testing.cpp PROPERTIES COMPILE_DEFINITIONS
    "LOCKSTEP_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";LOCKSTEP_BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")

  include(GoogleTest)
  lockstep_glob(tests _test.cpp)
  foreach(file ${tests})
    cmake_path(GET file PARENT_PATH folder)
    string(REPLACE / _ name ${folder})
    if(name STREQUAL "tests")
      set(name end_to_end)
    endif()
    if(NOT TARGET test_${name})
      add_executable(test_${name})
      set_target_properties(test_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY tests)
      target_link_libraries(test_${name} PRIVATE lockstep_testing)
      if(precompiled)
        target_precompile_headers(test_${name} REUSE_FROM lockstep_testing)
      endif()
      gtest_discover_tests(test_${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
    endif()
    target_sources(test_${name} PRIVATE ${file})
  endforeach()
  add_dependencies(test_end_to_end lockstep lockstep_guest)
  add_dependencies(test_oracle_targets lockstep)
  add_dependencies(test_support lockstep_fork)

  lockstep_glob(benchmarks _bench.cpp)
  add_executable(lockstep_bench ${benchmarks})
  target_link_libraries(lockstep_bench PRIVATE lockstep_fuzz lockstep_warnings benchmark::benchmark nlohmann_json::nlohmann_json)
  add_dependencies(lockstep_bench lockstep)
endfunction()
