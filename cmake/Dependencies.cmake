# Finds every library, through its own CMake package where it has one.
include(${CMAKE_CURRENT_LIST_DIR}/Find.cmake)

find_package(Threads REQUIRED)
lockstep_find_package(fmt libfmt-dev 9)
lockstep_find_package(hwy libhwy-dev)
lockstep_find_package(CLI11 libcli11-dev 2.1)
lockstep_find_package(nlohmann_json nlohmann-json3-dev 3.9)
lockstep_find_package(yaml-cpp libyaml-cpp-dev)
lockstep_find_package(spirv_cross_c_shared libspirv-cross-c-shared-dev)
lockstep_find_package(SPIRV-Headers spirv-headers)
lockstep_find_files(vulkan vulkan/vulkan_core.h DEBIAN libvulkan-dev)
lockstep_find_files(opencl CL/cl.h DEBIAN opencl-c-headers)
lockstep_find_files(drm i915_drm.h SUFFIX libdrm DEBIAN libdrm-dev)
lockstep_find_files(xxhash xxhash.h DEBIAN libxxhash-dev)
lockstep_find_files(dw elfutils/libdwfl.h LIBRARY dw DEBIAN libdw-dev)
lockstep_find_files(elf gelf.h LIBRARY elf DEBIAN libelf-dev)
lockstep_find_files(dtl dtl/dtl.hpp DEBIAN libdtl-dev)
lockstep_find_files(mustache kainjow/mustache.hpp DEBIAN libkainjow-mustache-dev)

if(LOCKSTEP_TESTS)
  lockstep_find_package(GTest libgtest-dev)
  lockstep_find_package(benchmark libbenchmark-dev)
  lockstep_find_package(rapidcheck librapidcheck-dev)
  lockstep_find_files(loader vulkan/vulkan_core.h LIBRARY vulkan DEBIAN libvulkan-dev)
  lockstep_find_files(gmp gmp.h LIBRARY gmp DEBIAN libgmp-dev)
  lockstep_find_files(mpfr mpfr.h LIBRARY mpfr DEBIAN libmpfr-dev)
  lockstep_find_files(z3 z3.h LIBRARY z3 DEBIAN libz3-dev)
  lockstep_find_files(iga iga/iga.h LIBRARY iga64)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/SpirvLibraries.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Libclc.cmake)

# Before 0.8, yaml-cpp's target has no namespace.
set(LOCKSTEP_YAML $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)

# The libraries of which only headers are used. No header of ours that is installed needs them, but for SPIR-V's.
add_library(lockstep_header_libraries INTERFACE)
foreach(target SPIRV-Headers::SPIRV-Headers lockstep_found::vulkan lockstep_found::xxhash lockstep_found::dtl
               lockstep_found::mustache lockstep_found::opencl)
  target_link_libraries(lockstep_header_libraries INTERFACE $<BUILD_INTERFACE:${target}>)
endforeach()

if(LOCKSTEP_TESTS)
  add_library(lockstep_test_libraries INTERFACE)
  target_link_libraries(lockstep_test_libraries INTERFACE GTest::gtest_main rapidcheck lockstep_found::mpfr lockstep_found::gmp
                        lockstep_found::z3 $<TARGET_NAME_IF_EXISTS:lockstep_found::iga> hwy::hwy nlohmann_json::nlohmann_json)
  if(TARGET lockstep_found::iga)
    set_source_files_properties(compiler/eu/isa/iga_testing.cpp PROPERTIES COMPILE_DEFINITIONS LOCKSTEP_HAS_IGA
                                SKIP_PRECOMPILE_HEADERS ON)
  else()
    message(STATUS "iga64 was not found (Debian: libigc-dev), so the tests that compare with it will be skipped")
  endif()
endif()
