# libclc's SPIR-V, which has OpenCL's built-ins. It is read at run time, so it can also be installed after the build.
set(folders "")
find_file(LOCKSTEP_LIBCLC_PC libclc.pc PATHS ${CMAKE_PREFIX_PATH} ${CMAKE_SYSTEM_PREFIX_PATH}
          PATH_SUFFIXES share/pkgconfig lib/pkgconfig lib64/pkgconfig)
if(EXISTS ${LOCKSTEP_LIBCLC_PC})
  file(STRINGS ${LOCKSTEP_LIBCLC_PC} folders REGEX "^libexecdir=/")
  list(TRANSFORM folders REPLACE "^libexecdir=" "")
endif()
foreach(prefix ${CMAKE_SYSTEM_PREFIX_PATH})
  list(APPEND folders ${prefix}/lib/clc ${prefix}/lib64/clc ${prefix}/share/clc)
endforeach()
list(REMOVE_DUPLICATES folders)

find_file(LOCKSTEP_LIBCLC spirv64-mesa3d-.spv HINTS ${folders} DOC "libclc's SPIR-V")
if(LOCKSTEP_LIBCLC)
  set(places ${LOCKSTEP_LIBCLC})
else()
  message(STATUS "libclc was not found, so kernels that call OpenCL's built-ins will be unsupported until it is installed")
  list(TRANSFORM folders APPEND /spirv64-mesa3d-.spv OUTPUT_VARIABLE places)
endif()
list(JOIN places "\",\"" places)
set_source_files_properties(compiler/spirv/libclc.cpp PROPERTIES
  COMPILE_DEFINITIONS "LOCKSTEP_LIBCLC_PLACES=\"${places}\"" SKIP_PRECOMPILE_HEADERS ON)
