# For a MicroPython firmware that is built with CMake: USER_C_MODULES=path/to/this/file

option(FUSECAST_SMALL "Leave out formulas and reductions" OFF)
set(fusecast_root ${CMAKE_CURRENT_LIST_DIR}/../..)
set(fusecast_folders core expr kernels kernels/isa plan exec broadcast routines styles platform/bare)
if(NOT FUSECAST_SMALL)
  list(APPEND fusecast_folders formula)
endif()
list(TRANSFORM fusecast_folders REPLACE "(.+)" "${fusecast_root}/src/\\1/*.c")
file(GLOB fusecast_sources ${fusecast_folders})

add_library(usermod_fusecast INTERFACE)
target_sources(usermod_fusecast INTERFACE ${CMAKE_CURRENT_LIST_DIR}/module.c)
target_include_directories(usermod_fusecast INTERFACE ${fusecast_root}/include ${fusecast_root}/src)
target_compile_definitions(usermod_fusecast INTERFACE FUSECAST_SMALL=$<BOOL:${FUSECAST_SMALL}>)

add_library(fusecast_library STATIC ${fusecast_sources})
target_include_directories(fusecast_library PRIVATE ${fusecast_root}/include ${fusecast_root}/src)
target_compile_definitions(fusecast_library PRIVATE FC_ISA=baseline FUSECAST_SMALL=$<BOOL:${FUSECAST_SMALL}>)
target_compile_options(fusecast_library PRIVATE -Os -w -ffp-contract=off -fno-math-errno
  -ffunction-sections -fdata-sections -include ${CMAKE_CURRENT_LIST_DIR}/../fusecast_config.h)

target_link_libraries(usermod_fusecast INTERFACE fusecast_library)
target_link_libraries(usermod INTERFACE usermod_fusecast)
