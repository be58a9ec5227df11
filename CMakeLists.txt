cmake_minimum_required(VERSION 3.21)

file(STRINGS include/fusecast/base.h version REGEX "^#define FC_VERSION_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM version REPLACE "[^0-9]" "")
list(JOIN version . version)
project(fusecast VERSION ${version} LANGUAGES C
        DESCRIPTION "NumPy's broadcasting, fused into one pass")

# A toolchain file for a microcontroller names its system "Generic".
if(CMAKE_SYSTEM_NAME STREQUAL "Generic")
  set(hosted OFF)
else()
  set(hosted ON)
endif()
if(PROJECT_IS_TOP_LEVEL AND hosted AND NOT SKBUILD)
  set(standalone ON)
else()
  set(standalone OFF)
endif()

option(FUSECAST_SLEEF "Use SLEEF for vector maths, if it is installed" ON)
option(FUSECAST_AVX "Add AVX2 and AVX-512 kernels on x86-64, chosen at run time" ON)
option(FUSECAST_CLI "Build the command" ${standalone})
option(FUSECAST_EXAMPLES "Build the examples" ${standalone})
option(FUSECAST_TESTS "Build the tests" ${standalone})
option(FUSECAST_INSTALL "Add the install rules" ${standalone})
option(FUSECAST_BENCH "Build the benchmarks" OFF)
option(FUSECAST_PYTHON "Build the Python extension" OFF)
option(FUSECAST_FUZZ "Build the libFuzzer targets" OFF)
option(FUSECAST_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND hosted AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ${hosted})
# Results match NumPy's bit for bit only if a*b + c stays two roundings.
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -ffp-contract=off -fno-math-errno
                    -fno-semantic-interposition $<$<BOOL:${FUSECAST_WERROR}>:-Werror>)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(cmake/library.cmake)

function(add_part wanted folder)
  if(wanted AND EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endfunction()

if(FUSECAST_TESTS)
  enable_testing()
endif()
add_part(${FUSECAST_CLI} cli)
add_part(${FUSECAST_EXAMPLES} examples)
add_part(${FUSECAST_BENCH} bench)
add_part(${FUSECAST_PYTHON} python)
add_part(${FUSECAST_FUZZ} tests/fuzz)
if(FUSECAST_TESTS)
  include(cmake/tests.cmake)
endif()
