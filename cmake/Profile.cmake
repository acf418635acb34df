# GCC's profile-guided optimization. Both builds must be in one folder, where the counts lie beside the objects.
if(LOCKSTEP_PROFILE STREQUAL generate)
  add_compile_options(-fprofile-generate)
  add_link_options(-fprofile-generate)
  set_property(SOURCE support/worker.cpp APPEND PROPERTY COMPILE_DEFINITIONS LOCKSTEP_COVERAGE)
elseif(LOCKSTEP_PROFILE STREQUAL use)
  # Workers lose their last counts, so those need correcting.
  add_compile_options(-fprofile-use -fprofile-correction -Wno-missing-profile -Wno-coverage-mismatch)
  # GCC 12.2 forgets that a function reads a structure if it only passes it on by value, and drops the caller's stores.
  add_compile_options(-fno-ipa-modref)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
else()
  message(FATAL_ERROR "LOCKSTEP_PROFILE is '${LOCKSTEP_PROFILE}'. It must be generate, use or empty.")
endif()
