# Neighbouring sources are compiled together, so that the templates which they share are instantiated and optimized once.
# A batch is small enough that rebuilding it takes about as long as one source takes without precompiled headers.
# So no two sources of a folder may give one name to different things, even in an unnamed namespace.
set(LOCKSTEP_BATCH_BYTES 32000)

function(lockstep_batch target)
  # These builds give flags to single sources.
  if(NOT LOCKSTEP_BATCHES OR LOCKSTEP_COVERAGE OR LOCKSTEP_PROFILE OR LOCKSTEP_LIBFUZZER)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source ${ARGN})
    # A source that defines a macro wants it to act on the headers that it includes, and on no other source.
    file(STRINGS ${source} defines_a_macro REGEX "^#define [A-Z_]+( +[^ \\(].*)?$" LIMIT_COUNT 1)
    if(defines_a_macro)
      continue()
    endif()
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE path)
    cmake_path(GET path PARENT_PATH folder)
    file(SIZE ${source} size)
    math(EXPR bytes_${folder} "${bytes_${folder}} + ${size}")
    if(NOT batch_${folder} OR bytes_${folder} GREATER LOCKSTEP_BATCH_BYTES)
      string(MAKE_C_IDENTIFIER ${path} batch_${folder})
      set(bytes_${folder} ${size})
    endif()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${batch_${folder}})
  endforeach()

  # Never built. It puts a command for each source into compile_commands.json, for editors and linters.
  if(PROJECT_IS_TOP_LEVEL)
    add_library(${target}_singly OBJECT EXCLUDE_FROM_ALL ${ARGN})
    target_include_directories(${target}_singly PRIVATE ${PROJECT_SOURCE_DIR})
    get_target_property(libraries ${target} LINK_LIBRARIES)
    target_link_libraries(${target}_singly PRIVATE ${libraries})
  endif()
endfunction()
