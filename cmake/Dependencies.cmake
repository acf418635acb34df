# Every library comes from a Debian 12 package; ci/packages.txt lists them.
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_library(LOCKSTEP_LIB_yaml yaml-cpp REQUIRED)
find_path(LOCKSTEP_DRM_HEADERS i915_drm.h PATH_SUFFIXES libdrm REQUIRED)
find_library(LOCKSTEP_LIB_spirv_cross spirv-cross-c-shared REQUIRED)

# Static archives, each before the ones that it needs.
add_library(lockstep_spirv_libraries INTERFACE)
foreach(name glslang-default-resource-limits SPIRV glslang MachineIndependent GenericCodeGen OGLCompiler OSDependent
             SPIRV-Tools-reduce SPIRV-Tools-opt SPIRV-Tools)
  find_library(LOCKSTEP_LIB_${name} ${name} REQUIRED)
  target_link_libraries(lockstep_spirv_libraries INTERFACE ${LOCKSTEP_LIB_${name}})
endforeach()
target_link_libraries(lockstep_spirv_libraries INTERFACE Threads::Threads)

if(LOCKSTEP_TESTS)
  find_package(GTest REQUIRED)
  find_package(benchmark REQUIRED)
  add_library(lockstep_test_libraries INTERFACE)
  foreach(name rapidcheck mpfr gmp iga64 z3)
    find_library(LOCKSTEP_LIB_${name} ${name} REQUIRED)
    target_link_libraries(lockstep_test_libraries INTERFACE ${LOCKSTEP_LIB_${name}})
  endforeach()
  target_link_libraries(lockstep_test_libraries INTERFACE GTest::gtest_main hwy::hwy nlohmann_json::nlohmann_json)
endif()
