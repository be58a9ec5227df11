# The extension module. A build in a checkout also leaves the whole package in <build>/python.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)

file(GLOB_RECURSE binding_sources CONFIGURE_DEPENDS src/*.c)
python_add_library(fusecast_python MODULE ${binding_sources})
target_include_directories(fusecast_python SYSTEM PRIVATE ${Python_NumPy_INCLUDE_DIRS})
target_link_libraries(fusecast_python PRIVATE fusecast)
set_target_properties(fusecast_python PROPERTIES
  OUTPUT_NAME _core
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fusecast)

execute_process(
  COMMAND ${Python_EXECUTABLE} -c "import sysconfig as s; print(s.get_config_var('Py_GIL_DISABLED'))"
  OUTPUT_VARIABLE is_free_threaded OUTPUT_STRIP_TRAILING_WHITESPACE)
if(is_free_threaded STREQUAL "1") # it has no stable ABI
  set(suffix .${Python_SOABI}.so)
else()
  target_compile_definitions(fusecast_python PRIVATE Py_LIMITED_API=0x030B0000)
  set(suffix .abi3.so)
endif()
if(WIN32)
  # It must ask for python3.dll, and not for the DLL of one version.
  set(suffix .pyd)
  set_target_properties(fusecast_python PROPERTIES LINK_LIBRARIES "fusecast;python3")
  target_include_directories(fusecast_python SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
  target_link_directories(fusecast_python PRIVATE ${Python_LIBRARY_DIRS})
  target_link_options(fusecast_python PRIVATE -static)
endif()
set_target_properties(fusecast_python PROPERTIES SUFFIX ${suffix})

if(NOT APPLE AND NOT WIN32)
  # Calls into the library stay direct, and cannot reach another copy of it in the process.
  target_link_options(fusecast_python PRIVATE LINKER:--exclude-libs,ALL)
endif()

if(SKBUILD)
  install(TARGETS fusecast_python LIBRARY DESTINATION fusecast)
else()
  file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
       fusecast/*.py fusecast/*.pyi fusecast/py.typed)
  foreach(module ${modules})
    get_filename_component(folder ${module} DIRECTORY)
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module}
         SYMBOLIC)
  endforeach()
endif()
