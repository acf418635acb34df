# GCC's profile-guided optimization, for the layers in which a test spends its time. ci/build builds them twice in one
# folder, where the counts lie beside the objects. The other layers are the same in both builds.
if(LOCKSTEP_PROFILE STREQUAL generate)
  set(options -fprofile-generate)
  target_link_options(lockstep_support INTERFACE -fprofile-generate)
  target_compile_definitions(lockstep_support PRIVATE LOCKSTEP_COVERAGE)
elseif(LOCKSTEP_PROFILE STREQUAL use)
  # Workers lose their last counts, so those need correcting. What the training has not run, or what has been edited
  # since, is optimized as usual.
  set(options -fprofile-use -fprofile-correction -fprofile-partial-training -Wno-missing-profile -Wno-coverage-mismatch -flto -ffat-lto-objects)
else()
  message(FATAL_ERROR "LOCKSTEP_PROFILE is '${LOCKSTEP_PROFILE}'. It must be generate, use or empty.")
endif()

foreach(layer support compiler interpreter)
  # GCC 12.2 forgets that a function reads a structure if it only passes it on by value, and drops the caller's stores.
  target_compile_options(lockstep_${layer} PRIVATE ${options} -fno-ipa-modref)
endforeach()
