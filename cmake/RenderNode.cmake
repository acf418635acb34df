# The mock render node reaches Mesa in two ways: our own programs export its functions, and `lockstep exec` preloads
# a library with them into another program.
set(node_source oracle/targets/intel/render_node.cpp)
set_source_files_properties(${node_source} PROPERTIES COMPILE_OPTIONS "-isystem;${LOCKSTEP_INCLUDE_drm}"
  SKIP_PRECOMPILE_HEADERS ON)

foreach(function ioctl stat64 drmGetDevices2 drmGetDevice2 drmFreeDevice drmFreeDevices)
  target_link_options(lockstep_oracle INTERFACE LINKER:--export-dynamic-symbol=${function})
endforeach()

add_library(lockstep_node MODULE ${node_source} oracle/targets/intel/node_preload.cpp)
target_include_directories(lockstep_node PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(lockstep_node PRIVATE lockstep_warnings)
add_dependencies(lockstep lockstep_node)
