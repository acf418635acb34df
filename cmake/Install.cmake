# `cmake --install`, and the Debian packages: lockstep, and liblockstep-dev with the CMake package.
# The program finds its files from where it lies, so the folders are fixed and the prefix can move.
include(CMakePackageConfigHelpers)

# The program is linked a second time to be installed. To make room for another library path in build/lockstep, CMake would
# add an empty entry to it, which stands for the working folder.
add_executable(lockstep_installed cli/main.cpp)
target_link_libraries(lockstep_installed PRIVATE lockstep_cli lockstep_warnings)
set_target_properties(lockstep_installed PROPERTIES OUTPUT_NAME lockstep RUNTIME_OUTPUT_DIRECTORY to-install
                      BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/../lib/lockstep EXPORT_COMPILE_COMMANDS OFF)

add_custom_command(OUTPUT lockstep.1
  COMMAND ${PROJECT_SOURCE_DIR}/cmake/manual $<TARGET_FILE:lockstep> lockstep.1
  DEPENDS lockstep cmake/manual VERBATIM)
add_custom_target(lockstep_manual ALL DEPENDS lockstep.1)
add_dependencies(lockstep_manual lockstep_installed)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
install(TARGETS lockstep_installed DESTINATION bin)
install(PROGRAMS ci/gate-job DESTINATION share/lockstep)
install(TARGETS lockstep_node lockstep_ocloc lockstep_fork lockstep_layer DESTINATION lib/lockstep)
install(FILES ${PROJECT_BINARY_DIR}/lockstep.1 DESTINATION share/man/man1)
install(FILES cli/completion.bash DESTINATION share/bash-completion/completions RENAME lockstep)
install(FILES cli/completion.zsh DESTINATION share/zsh/vendor-completions RENAME _lockstep)
install(DIRECTORY corpus/baselines corpus/outside DESTINATION share/lockstep/corpus)
install(DIRECTORY docs DESTINATION share/doc/lockstep)
install(FILES README.md DESTINATION share/doc/lockstep)
install(FILES LICENSE DESTINATION share/doc/lockstep RENAME copyright)

set(installed_spirv_libraries ${LOCKSTEP_SPIRV_TARGETS})
set(LOCKSTEP_CONFIG_PACKAGES Threads fmt hwy CLI11 nlohmann_json yaml-cpp spirv_cross_c_shared)
if(LOCKSTEP_PRIVATE_LIBRARIES)
  set(installed_spirv_libraries "")
  foreach(library ${LOCKSTEP_PRIVATE_LIBRARIES})
    set(location ${library})
    cmake_path(GET location FILENAME soname)
    if(TARGET ${library})
      get_target_property(configurations ${library} IMPORTED_CONFIGURATIONS)
      list(GET configurations 0 configuration)
      get_target_property(soname ${library} IMPORTED_SONAME_${configuration})
      get_target_property(location ${library} IMPORTED_LOCATION_${configuration})
    endif()
    install(FILES ${location} DESTINATION lib/lockstep RENAME ${soname})
    list(APPEND installed_spirv_libraries $<INSTALL_PREFIX>/lib/lockstep/${soname})
  endforeach()
  install(DIRECTORY ${LOCKSTEP_SPIRV_PREFIX}/share/licenses DESTINATION share/doc/lockstep OPTIONAL)
else()
  list(APPEND LOCKSTEP_CONFIG_PACKAGES SPIRV-Tools-opt glslang)
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME libraries)
get_property(layers GLOBAL PROPERTY LOCKSTEP_LAYERS)
install(DIRECTORY ${layers} DESTINATION include/lockstep FILES_MATCHING PATTERN *.h
        REGEX "_(testing|bench)\\.h$|/(cases|samples|proof|layer)$" EXCLUDE)
list(TRANSFORM layers PREPEND lockstep_)
install(TARGETS ${layers} lockstep_header_libraries lockstep_spirv_libraries lockstep_warnings EXPORT lockstep DESTINATION lib)
target_link_libraries(lockstep_spirv_libraries INTERFACE "$<INSTALL_INTERFACE:${installed_spirv_libraries}>")
install(EXPORT lockstep NAMESPACE lockstep:: FILE lockstep-targets.cmake DESTINATION lib/cmake/lockstep)
write_basic_package_version_file(lockstep-config-version.cmake COMPATIBILITY AnyNewerVersion)
configure_file(cmake/lockstep-config.cmake.in lockstep-config.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lockstep-config.cmake ${PROJECT_BINARY_DIR}/lockstep-config-version.cmake
        DESTINATION lib/cmake/lockstep)

# The LLVM release to recommend is that of the libclc that was built against.
set(opencl_packages "")
if(LOCKSTEP_LIBCLC)
  execute_process(COMMAND dpkg-query --search ${LOCKSTEP_LIBCLC} OUTPUT_VARIABLE owner ERROR_QUIET)
  if(owner MATCHES "^libclc(-[0-9]+):")
    set(opencl_packages "libclc${CMAKE_MATCH_1}, clang${CMAKE_MATCH_1}, llvm-spirv${CMAKE_MATCH_1}, ")
  endif()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The lockstep developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "differential fuzzer for shader compilers")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME lockstep)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION "It runs generated shaders after every pass and names the first that is wrong.")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_RECOMMENDS "${opencl_packages}libvulkan1, mesa-vulkan-drivers")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SUGGESTS "intel-opencl-icd, slurm-client, gh")
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_NAME liblockstep-dev)
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARIES_DESCRIPTION "Its compiler, interpreter and oracle as a CMake package.")
set(spirv_packages "glslang-dev, glslang-tools, spirv-tools")
if(LOCKSTEP_PRIVATE_LIBRARIES)
  set(spirv_packages "lockstep (= ${PROJECT_VERSION})")
endif()
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_DEPENDS "${spirv_packages}, libcli11-dev, libdw-dev, libelf-dev, libfmt-dev, \
libhwy-dev, libspirv-cross-c-shared-dev, libyaml-cpp-dev, nlohmann-json3-dev, spirv-headers")
include(CPack)
