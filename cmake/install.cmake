# What `cmake --install` lays down. Nothing in it names the prefix, so it can be moved afterwards.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/fusecast)

install(DIRECTORY include/fusecast TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(TARGETS fusecast fusecast_shared EXPORT fusecast
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET fusecast_cli)
  install(TARGETS fusecast_cli)
  install(FILES cli/fusecast.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

set(uses_sleef 0)
set(private_libraries "-lm -pthread")
if(WIN32)
  string(APPEND private_libraries " -lsynchronization")
endif()
if(SLEEF::sleef IN_LIST libraries)
  set(uses_sleef 1)
  cmake_path(GET SLEEF_LIBRARY PARENT_PATH sleef_dir)
  string(PREPEND private_libraries "-L${sleef_dir} -lsleef ")
endif()

install(EXPORT fusecast NAMESPACE fusecast:: FILE fusecast-targets.cmake DESTINATION ${package_dir})
configure_file(cmake/fusecast-config.cmake.in fusecast-config.cmake @ONLY)
write_basic_package_version_file(fusecast-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/fusecast-config.cmake
              ${PROJECT_BINARY_DIR}/fusecast-config-version.cmake
              cmake/FindSLEEF.cmake
        DESTINATION ${package_dir})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}
           OUTPUT_VARIABLE include_from_lib)
configure_file(cmake/fusecast.pc.in fusecast.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/fusecast.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
