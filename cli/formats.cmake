# The formats that need other libraries. Each is left out if its library is not installed.

# The plug-ins call the library in the command, which therefore exports it.
set_property(TARGET fusecast_cli PROPERTY ENABLE_EXPORTS ON)
target_link_libraries(fusecast_cli_parts PUBLIC ${CMAKE_DL_LIBS})

find_package(ZLIB QUIET)
if(ZLIB_FOUND)
  target_link_libraries(fusecast_cli_parts PUBLIC ZLIB::ZLIB)
  set_property(SOURCE disk/gzip.c PROPERTY COMPILE_DEFINITIONS HAVE_ZLIB)
else()
  message(NOTICE "The fusecast command will not read .gz files: that needs zlib1g-dev")
endif()

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR}
           OUTPUT_VARIABLE lib_from_bin)
set_property(SOURCE disk/plugin.c
             PROPERTY COMPILE_DEFINITIONS PLUGIN_FOLDER="${lib_from_bin}/fusecast")

function(add_container_plugin format header library package)
  find_path(${format}_INCLUDE_DIR ${header} PATH_SUFFIXES hdf5/serial)
  find_library(${format}_LIBRARY ${library} PATH_SUFFIXES hdf5/serial)
  if(NOT ${format}_INCLUDE_DIR OR NOT ${format}_LIBRARY)
    message(NOTICE "The fusecast command will not read ${format} files: that needs ${package}")
    return()
  endif()
  set(plugin fusecast-${format})
  add_library(${plugin} MODULE containers/plugins/${format}.c)
  target_include_directories(${plugin} PRIVATE . ${PROJECT_SOURCE_DIR}/include)
  target_include_directories(${plugin} SYSTEM PRIVATE ${${format}_INCLUDE_DIR})
  target_compile_definitions(${plugin} PRIVATE _GNU_SOURCE _FILE_OFFSET_BITS=64)
  target_link_libraries(${plugin} PRIVATE ${${format}_LIBRARY})
  set_target_properties(${plugin} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(fusecast_cli ${plugin})
  if(FUSECAST_INSTALL)
    install(TARGETS ${plugin} DESTINATION ${CMAKE_INSTALL_LIBDIR}/fusecast)
  endif()
endfunction()

add_container_plugin(npz zip.h zip libzip-dev)
add_container_plugin(hdf5 hdf5.h hdf5 libhdf5-dev)
add_container_plugin(netcdf netcdf.h netcdf libnetcdf-dev)
