# For a system that has no packages here: builds cmocka from the folder of that name in
# FUSECAST_SOURCES, and stands it in for what would have been found.
include(ExternalProject)
set(CMOCKA_INCLUDE_DIR ${FUSECAST_SOURCES}/cmocka/include)
set(CMOCKA_LIBRARY cmocka)
set(cmocka_folder ${PROJECT_BINARY_DIR}/cmocka)
set(cmocka_file ${cmocka_folder}/src/libcmocka-static.a)
if(FUSECAST_TESTS)
  ExternalProject_Add(cmocka_build
    SOURCE_DIR ${FUSECAST_SOURCES}/cmocka BINARY_DIR ${cmocka_folder}
    CMAKE_ARGS -DCMAKE_TOOLCHAIN_FILE=${CMAKE_TOOLCHAIN_FILE} -DWITH_STATIC_LIB=ON -DWITH_EXAMPLES=OFF
    BUILD_COMMAND ${CMAKE_COMMAND} --build . --target cmocka-static
    BUILD_BYPRODUCTS ${cmocka_file} INSTALL_COMMAND ""
    LOG_CONFIGURE ON LOG_BUILD ON LOG_OUTPUT_ON_FAILURE ON)
  add_library(cmocka STATIC IMPORTED)
  set_target_properties(cmocka PROPERTIES IMPORTED_LOCATION ${cmocka_file})
  add_dependencies(cmocka cmocka_build)
endif()
