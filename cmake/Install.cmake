# Installs the shell, the header and both libraries, and the files by which pkg-config and CMake find them.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS gravel gravel_shared gravel_static)
install(FILES include/gravel.h TYPE INCLUDE)

# Both descriptions are relative to where they are, so that the installed tree can be moved.
file(RELATIVE_PATH INCLUDE_FROM_LIB ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN GRAVEL_PACKAGES " " PRIVATE_PACKAGES)
configure_file(cmake/gravel.pc.in gravel.pc @ONLY)
configure_file(cmake/gravel-config.cmake.in gravel-config.cmake @ONLY)
write_basic_package_version_file(gravel-config-version.cmake COMPATIBILITY SameMinorVersion)

install(FILES ${PROJECT_BINARY_DIR}/gravel.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${PROJECT_BINARY_DIR}/gravel-config.cmake ${PROJECT_BINARY_DIR}/gravel-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/gravel)
