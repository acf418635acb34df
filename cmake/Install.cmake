# `cmake --install`, and the Debian packages: lockstep, and liblockstep-dev with the CMake package.
# The program finds its files from where it lies, so the folders are fixed and the prefix can move.
include(CMakePackageConfigHelpers)

add_custom_command(OUTPUT lockstep.1
  COMMAND ${PROJECT_SOURCE_DIR}/cmake/manual $<TARGET_FILE:lockstep> lockstep.1
  DEPENDS lockstep cmake/manual VERBATIM)
add_custom_target(lockstep_manual ALL DEPENDS lockstep.1)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
install(TARGETS lockstep DESTINATION bin)
install(TARGETS lockstep_node DESTINATION lib/lockstep)
install(FILES ${PROJECT_BINARY_DIR}/lockstep.1 DESTINATION share/man/man1)
install(FILES cli/completion.bash DESTINATION share/bash-completion/completions RENAME lockstep)
install(FILES cli/completion.zsh DESTINATION share/zsh/vendor-completions RENAME _lockstep)
install(DIRECTORY corpus/baselines corpus/outside DESTINATION share/lockstep/corpus)
install(DIRECTORY docs DESTINATION share/doc/lockstep)
install(FILES README.md DESTINATION share/doc/lockstep)
install(FILES LICENSE DESTINATION share/doc/lockstep RENAME copyright)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME libraries)
get_property(layers GLOBAL PROPERTY LOCKSTEP_LAYERS)
install(DIRECTORY ${layers} DESTINATION include/lockstep FILES_MATCHING PATTERN *.h
        REGEX "_(testing|bench)\\.h$|/(cases|samples|proof)$" EXCLUDE)
list(TRANSFORM layers PREPEND lockstep_)
install(TARGETS ${layers} lockstep_header_libraries lockstep_spirv_libraries lockstep_warnings EXPORT lockstep DESTINATION lib)
target_link_libraries(lockstep_spirv_libraries INTERFACE "$<INSTALL_INTERFACE:${LOCKSTEP_SPIRV_TARGETS}>")
install(EXPORT lockstep NAMESPACE lockstep:: FILE lockstep-targets.cmake DESTINATION lib/cmake/lockstep)
write_basic_package_version_file(lockstep-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/lockstep-config.cmake ${PROJECT_BINARY_DIR}/lockstep-config-version.cmake DESTINATION lib/cmake/lockstep)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The lockstep developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "differential fuzzer for shader compilers")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME lockstep)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION "It runs generated shaders after every pass and names the first that is wrong.")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_RECOMMENDS "libclc-14, clang-14, llvm-spirv-14, libvulkan1, mesa-vulkan-drivers")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SUGGESTS "intel-opencl-icd, slurm-client, gh")
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_NAME liblockstep-dev)
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARIES_DESCRIPTION "Its compiler, interpreter and oracle as a CMake package.")
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_DEPENDS "glslang-dev, libcli11-dev, libfmt-dev, libhwy-dev, libspirv-cross-c-shared-dev, \
libyaml-cpp-dev, nlohmann-json3-dev, spirv-headers, spirv-tools")
include(CPack)
