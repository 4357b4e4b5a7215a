# What is installed beside the executables, and the Debian package of it all.

# The CMake package holds only an executable, so one copy serves every architecture that is built for.
include(CMakePackageConfigHelpers)
set(package_folder "${CMAKE_INSTALL_DATADIR}/cmake/tare")
configure_package_config_file(cmake/tare-config.cmake.in tare-config.cmake INSTALL_DESTINATION "${package_folder}")
install(TARGETS tare EXPORT tare-targets)
install(EXPORT tare-targets NAMESPACE tare:: DESTINATION "${package_folder}")
install(FILES "${PROJECT_BINARY_DIR}/tare-config.cmake" DESTINATION "${package_folder}")

add_custom_command(OUTPUT tare.1
  COMMAND "${CMAKE_COMMAND}" "-DTARE=$<TARGET_FILE:tare>" "-DMODEL=${PROJECT_SOURCE_DIR}/share/tare.1.in"
    "-DVERSION=${PROJECT_VERSION}" -P "${PROJECT_SOURCE_DIR}/cmake/WriteManual.cmake"
  DEPENDS tare share/tare.1.in cmake/WriteManual.cmake
  VERBATIM)
add_custom_target(manual ALL DEPENDS tare.1)
install(FILES "${PROJECT_BINARY_DIR}/tare.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES share/tare.bash DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" RENAME tare)
install(FILES share/tare.zsh DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions" RENAME _tare)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs DESTINATION "${CMAKE_INSTALL_DOCDIR}" PATTERN ".*" EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tare project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "finds and removes dead weight in C and C++ binaries")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS binutils)
if(TARGET tare-clang)
  # Clang's own headers, such as stddef.h.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libclang-common-${LLVM_VERSION_MAJOR}-dev")
endif()
include(CPack)
