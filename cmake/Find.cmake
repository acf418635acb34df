# Ways to find a library that note what is missing and go on, so that one run of CMake names all of it.
# DEBIAN is the package that has it on Debian.

function(lockstep_missing what debian)
  set_property(GLOBAL APPEND PROPERTY LOCKSTEP_MISSING "  ${what} (Debian: ${debian})")
endfunction()

function(lockstep_stop_if_missing)
  get_property(missing GLOBAL PROPERTY LOCKSTEP_MISSING)
  if(missing)
    list(JOIN missing "\n" missing)
    message(FATAL_ERROR "lockstep needs these, and they were not found:\n${missing}\n"
                        "On Debian, ci/install installs them. If they lie outside the usual folders, set CMAKE_PREFIX_PATH.")
  endif()
endfunction()

# The further arguments are find_package's, starting with the least version if there is one.
macro(lockstep_find_package name debian)
  find_package(${name} ${ARGN} CONFIG QUIET)
  if(NOT ${name}_FOUND)
    if("${ARGN}" MATCHES "^[0-9.]+")
      lockstep_missing("the CMake package ${name}, ${CMAKE_MATCH_0} or newer" ${debian})
    else()
      lockstep_missing("the CMake package ${name}" ${debian})
    endif()
  endif()
endmacro()

# For a library without a CMake package: makes the target lockstep_found::NAME of a header and, if given, a LIBRARY.
# Without a DEBIAN package it is optional, and the target may not exist.
function(lockstep_find_files name header)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "DEBIAN;LIBRARY;SUFFIX" "")
  find_path(LOCKSTEP_INCLUDE_${name} ${header} PATH_SUFFIXES ${arg_SUFFIX})
  if(arg_LIBRARY)
    find_library(LOCKSTEP_LIB_${name} ${arg_LIBRARY})
  endif()
  if(LOCKSTEP_INCLUDE_${name} AND (LOCKSTEP_LIB_${name} OR NOT arg_LIBRARY))
    add_library(lockstep_found::${name} INTERFACE IMPORTED)
    target_include_directories(lockstep_found::${name} INTERFACE ${LOCKSTEP_INCLUDE_${name}})
    target_link_libraries(lockstep_found::${name} INTERFACE ${LOCKSTEP_LIB_${name}})
  elseif(arg_DEBIAN AND LOCKSTEP_INCLUDE_${name})
    lockstep_missing("the library ${arg_LIBRARY}" ${arg_DEBIAN})
  elseif(arg_DEBIAN)
    lockstep_missing("the header ${header}" ${arg_DEBIAN})
  endif()
endfunction()
