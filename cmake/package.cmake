include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/markovia)
write_basic_package_version_file(markovia-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT markovia NAMESPACE markovia:: FILE markovia-targets.cmake DESTINATION ${package_dir})
install(FILES cmake/markovia-config.cmake ${PROJECT_BINARY_DIR}/markovia-config-version.cmake DESTINATION ${package_dir})
install(DIRECTORY include/markovia TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
