# Everything but main() is a library, which the fuzz targets link too.
file(GLOB_RECURSE parts CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM parts ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
list(FILTER parts EXCLUDE REGEX "/cli/(system|containers/plugins)/")
add_library(fusecast_cli_parts STATIC ${parts})
target_include_directories(fusecast_cli_parts PUBLIC .)
target_compile_definitions(fusecast_cli_parts PUBLIC _GNU_SOURCE _FILE_OFFSET_BITS=64)
find_package(Threads REQUIRED)
target_link_libraries(fusecast_cli_parts PUBLIC fusecast Threads::Threads m)

add_executable(fusecast_cli main.c)
target_link_libraries(fusecast_cli PRIVATE fusecast_cli_parts)
set_target_properties(fusecast_cli PROPERTIES OUTPUT_NAME fusecast
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(WIN32 OR APPLE)
  include(system/system.cmake)
else()
  include(formats.cmake)
endif()
