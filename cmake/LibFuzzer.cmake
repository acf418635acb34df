# lockstep-sanitized: the layers' sources again, in groups, so that no file costs more to compile than it must.
#   guiding   what libFuzzer is to explore: under the sanitizers, and counted for coverage
#   checked   what else a test runs through, and the writer: under the sanitizers
#   plain     commands, reports, campaigns, reduction and the hosts of other compilers: likewise, but not optimized
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  message(FATAL_ERROR "libFuzzer needs Clang; ci/build-sanitized sets that up")
endif()

add_library(lockstep_sanitized_settings INTERFACE)
target_link_libraries(lockstep_sanitized_settings INTERFACE lockstep_warnings)
target_include_directories(lockstep_sanitized_settings INTERFACE ${PROJECT_SOURCE_DIR})
# ASan alone misses an index past the end of a vector but within its capacity.
target_compile_definitions(lockstep_sanitized_settings INTERFACE _GLIBCXX_ASSERTIONS)
target_precompile_headers(lockstep_sanitized_settings INTERFACE ${LOCKSTEP_STANDARD_HEADERS})

set(rest cli/libfuzzer/main.cpp)
get_property(layers GLOBAL PROPERTY LOCKSTEP_LAYERS)
list(JOIN layers | any_layer)
foreach(layer ${layers})
  get_target_property(sources lockstep_${layer} SOURCES)
  string(REPLACE "${PROJECT_SOURCE_DIR}/" "" sources "${sources}")
  list(APPEND rest ${sources})
  get_target_property(libraries lockstep_${layer} LINK_LIBRARIES)
  list(FILTER libraries EXCLUDE REGEX "^lockstep_(${any_layer})$")
  target_link_libraries(lockstep_sanitized_settings INTERFACE ${libraries})
endforeach()

# Takes the sources that match out of `rest`.
macro(lockstep_sanitized_group name pattern)
  set(sources ${rest})
  list(FILTER sources INCLUDE REGEX "${pattern}")
  list(REMOVE_ITEM rest ${sources})
  add_library(lockstep_${name} OBJECT ${sources})
  target_link_libraries(lockstep_${name} PRIVATE lockstep_sanitized_settings)
  target_compile_options(lockstep_${name} PRIVATE ${ARGN})
endmacro()

set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr,function -fno-sanitize-recover=all)
# Checks that are calls take half the time to compile.
set(sanitized ${sanitizers} -O1 -gline-tables-only -fsanitize-address-outline-instrumentation)
# The SPIR-V writer is in compiler/, but it is the generator that runs it.
lockstep_sanitized_group(writer "^compiler/spirv/write/" ${sanitized})
lockstep_sanitized_group(guiding "^(capture|compiler)/|^oracle/formats/|/decoder\\.cpp$|/zebin[a-z_]*\\.cpp$" ${sanitized}
                         -fsanitize=fuzzer-no-link)
lockstep_sanitized_group(checked "^(support|interpreter|fuzz/gen)/|^oracle/((test|reference|judge|diagnose)/)?[a-z_]*\\.cpp$" ${sanitized})
lockstep_sanitized_group(plain "." ${sanitized} -O0)

execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR}.a
                OUTPUT_VARIABLE driver OUTPUT_STRIP_TRAILING_WHITESPACE)
# Of an inline function the linker keeps the first copy. That had better be optimized, and not counted.
add_executable(lockstep-sanitized $<TARGET_OBJECTS:lockstep_checked> $<TARGET_OBJECTS:lockstep_writer>
               $<TARGET_OBJECTS:lockstep_guiding> $<TARGET_OBJECTS:lockstep_plain>)
target_link_libraries(lockstep-sanitized PRIVATE ${driver} lockstep_sanitized_settings)
target_link_options(lockstep-sanitized PRIVATE ${sanitizers})
