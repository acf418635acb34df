# The Vulkan layer of `lockstep capture`. It is loaded into the user's program, so it links only the C and C++ libraries.
set_target_properties(lockstep_capture PROPERTIES POSITION_INDEPENDENT_CODE ON)
file(GLOB layer_sources CONFIGURE_DEPENDS capture/layer/*.cpp)
add_library(lockstep_layer MODULE ${layer_sources})
set_target_properties(lockstep_layer PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(lockstep_layer PRIVATE lockstep_capture lockstep_header_libraries lockstep_warnings)
# Its signal handlers must outlive the program's instance.
target_link_options(lockstep_layer PRIVATE LINKER:-z,nodelete LINKER:--no-undefined LINKER:--exclude-libs,ALL)
# These two spend their time copying.
foreach(target lockstep_layer lockstep_capture)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
lockstep_batch(lockstep_layer ${layer_sources})
add_dependencies(lockstep lockstep_layer)

# The program that the tests capture.
if(LOCKSTEP_TESTS)
  add_executable(lockstep_guest tests/guest/main.cpp tests/guest/gpu.cpp)
  set_target_properties(lockstep_guest PROPERTIES OUTPUT_NAME guest RUNTIME_OUTPUT_DIRECTORY tests)
  target_include_directories(lockstep_guest PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(lockstep_guest PRIVATE -O0)
  target_link_libraries(lockstep_guest PRIVATE lockstep_found::loader Threads::Threads lockstep_warnings)
endif()
