# lockstep_spirv_libraries: SPIRV-Tools and glslang. It defines LOCKSTEP_SPIRV_TOOLS_VERSION and LOCKSTEP_GLSLANG_VERSION,
# as 202604 for 2026.4 and 1606 for 16.6.
#
# Where the distribution's are old, ci/install puts newer ones into a folder of the user's. That folder is searched for these
# two alone, after CMAKE_PREFIX_PATH and before the system.
if(NOT "$ENV{LOCKSTEP_SPIRV_PREFIX}" STREQUAL "")
  set(default_prefix "$ENV{LOCKSTEP_SPIRV_PREFIX}")
elseif(NOT "$ENV{XDG_DATA_HOME}" STREQUAL "")
  set(default_prefix "$ENV{XDG_DATA_HOME}/lockstep/spirv")
else()
  set(default_prefix "$ENV{HOME}/.local/share/lockstep/spirv")
endif()
set(LOCKSTEP_SPIRV_PREFIX "${default_prefix}" CACHE STRING "A folder with newer SPIRV-Tools and glslang than the system's, or OFF")

set(hint "")
if(LOCKSTEP_SPIRV_PREFIX)
  file(GLOB found CONFIGURE_DEPENDS "${LOCKSTEP_SPIRV_PREFIX}/lib*/cmake/glslang" "${LOCKSTEP_SPIRV_PREFIX}/lib/*/cmake/glslang")
  if(found)
    set(hint "${LOCKSTEP_SPIRV_PREFIX}")
  elseif(NOT LOCKSTEP_SPIRV_PREFIX MATCHES "/lockstep/spirv$")
    message(FATAL_ERROR "LOCKSTEP_SPIRV_PREFIX is ${LOCKSTEP_SPIRV_PREFIX}, which has no lib/cmake/glslang. "
                        "Run ci/install build with that variable set, or set it to OFF.")
  endif()
endif()

# CMake remembers where it found a package, which must not outlast the coming or going of that folder.
if(DEFINED LOCKSTEP_SPIRV_SEARCHED AND NOT LOCKSTEP_SPIRV_SEARCHED STREQUAL hint)
  foreach(package SPIRV-Tools SPIRV-Tools-opt glslang)
    unset(${package}_DIR CACHE)
  endforeach()
endif()
set(LOCKSTEP_SPIRV_SEARCHED "${hint}" CACHE INTERNAL "")

lockstep_find_package(SPIRV-Tools "spirv-tools, or spirv-tools-dev" HINTS ${hint})
if(SPIRV-Tools_FOUND)
  lockstep_find_package(SPIRV-Tools-opt "spirv-tools, or spirv-tools-dev" HINTS ${hint})
endif()
lockstep_find_package(glslang "glslang-dev and glslang-tools" HINTS ${hint})
lockstep_stop_if_missing()

# The CMake package of SPIRV-Tools-reduce includes a file by a wrong name, in every release so far.
get_target_property(optimizer SPIRV-Tools-opt LOCATION)
cmake_path(GET optimizer PARENT_PATH folder)
find_library(reducer SPIRV-Tools-reduce PATHS ${folder} NO_DEFAULT_PATH NO_CACHE REQUIRED)

set(LOCKSTEP_SPIRV_TARGETS glslang::glslang-default-resource-limits glslang::SPIRV glslang::glslang ${reducer} SPIRV-Tools-opt)

# Headers and libraries that do not belong together fail here, and not at the end of the build.
try_run(probe_status probe_built SOURCE_FROM_FILE probe.cpp ${CMAKE_CURRENT_LIST_DIR}/spirv_probe.cpp.in NO_CACHE
        LINK_LIBRARIES ${LOCKSTEP_SPIRV_TARGETS} Threads::Threads
        COMPILE_OUTPUT_VARIABLE probe_log RUN_OUTPUT_VARIABLE probe_output)
if(NOT probe_built OR NOT probe_output MATCHES "^v?([0-9]+)\\.([0-9]+)[^ ]* ([0-9]+)\\.([0-9]+)\n$")
  message(FATAL_ERROR "${probe_log}${probe_output}\nA program that uses SPIRV-Tools from ${SPIRV-Tools_DIR} and glslang from "
                      "${glslang_DIR} does not build or run. It takes glslang 12 or newer, and a SPIRV-Tools that suits it.")
endif()
message(STATUS "SPIRV-Tools ${CMAKE_MATCH_1}.${CMAKE_MATCH_2}: ${SPIRV-Tools_DIR}")
message(STATUS "glslang ${CMAKE_MATCH_3}.${CMAKE_MATCH_4}: ${glslang_DIR}")
math(EXPR tools_version "${CMAKE_MATCH_1} * 100 + ${CMAKE_MATCH_2}")
math(EXPR glslang_version "${CMAKE_MATCH_3} * 100 + ${CMAKE_MATCH_4}")

add_library(lockstep_spirv_libraries INTERFACE)
target_link_libraries(lockstep_spirv_libraries INTERFACE "$<BUILD_INTERFACE:${LOCKSTEP_SPIRV_TARGETS}>" Threads::Threads)
target_compile_definitions(lockstep_spirv_libraries INTERFACE
  LOCKSTEP_SPIRV_TOOLS_VERSION=${tools_version} LOCKSTEP_GLSLANG_VERSION=${glslang_version})

# Shared libraries from that folder are on no user's system, so they are installed with lockstep.
set(LOCKSTEP_PRIVATE_LIBRARIES "")
cmake_path(IS_PREFIX hint "${glslang_DIR}" NORMALIZE is_from_hint)
get_target_property(kind glslang::glslang TYPE)
if(hint AND is_from_hint AND kind STREQUAL SHARED_LIBRARY)
  set(LOCKSTEP_PRIVATE_LIBRARIES ${LOCKSTEP_SPIRV_TARGETS} SPIRV-Tools)
endif()
