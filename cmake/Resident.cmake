# Libraries that are preloaded into a compiler's program, to keep it in memory between modules.
function(lockstep_preloaded name source)
  add_library(lockstep_${name} MODULE ${source})
  target_compile_features(lockstep_${name} PRIVATE cxx_std_20)
  target_include_directories(lockstep_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(lockstep_${name} PRIVATE lockstep_warnings ${CMAKE_DL_LIBS})
  add_dependencies(lockstep lockstep_${name})
endfunction()

lockstep_preloaded(ocloc oracle/targets/intel/ocloc_preload.cpp)
lockstep_preloaded(fork support/fork_server_preload.cpp)
