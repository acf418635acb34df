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

# Preloaded into ocloc, to keep it in memory between modules.
add_library(lockstep_ocloc MODULE oracle/targets/intel/ocloc_preload.cpp)
target_compile_features(lockstep_ocloc PRIVATE cxx_std_20)
target_link_libraries(lockstep_ocloc PRIVATE lockstep_warnings ${CMAKE_DL_LIBS})
add_dependencies(lockstep lockstep_ocloc)
