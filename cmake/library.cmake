# The library: fusecast::fusecast (static) and fusecast::shared, from one compilation.

set(libraries m)
set(definitions "")
set(options "")
set(folders core expr kernels plan exec broadcast routines styles)
if(FUSECAST_FORMULAS)
  list(APPEND folders formula)
endif()

if(hosted)
  find_package(Threads REQUIRED)
  list(APPEND libraries Threads::Threads)
  list(APPEND folders explain io stores platform/hosted)
else()
  set(FUSECAST_CONFIG ${PROJECT_SOURCE_DIR}/firmware/fusecast_config.h
      CACHE FILEPATH "The header with the build options")
  list(APPEND folders platform/bare)
  list(APPEND options -Os -ffunction-sections -fdata-sections -include ${FUSECAST_CONFIG}
       "$<$<C_COMPILER_ID:GNU>:-flto=auto;-ffat-lto-objects;-fconserve-stack>")
endif()

if(FUSECAST_SLEEF)
  find_package(SLEEF QUIET)
  if(SLEEF_FOUND)
    message(STATUS "Fusecast: vector maths from ${SLEEF_LIBRARY}")
    list(APPEND libraries SLEEF::sleef)
    list(APPEND definitions FC_HAVE_SLEEF=1)
  else()
    message(WARNING "SLEEF (libsleef-dev) was not found. Results stay right, but hypot, erf, erfc, "
                    "gamma and gammaln will run one element at a time, several times slower. On "
                    "x86-64 without AVX2, so will exp, log, sin and all their kin.")
  endif()
endif()

set(instruction_sets baseline)
set(baseline_flags "")
set(avx2_flags -mavx2 -mfma -mf16c -mbmi2)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512dq -mavx512bw -mavx512vl -mprefer-vector-width=512)
if(FUSECAST_AVX AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$"
   AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  list(APPEND instruction_sets avx2 avx512)
  list(APPEND definitions FC_HAVE_AVX=1)
endif()

# Loops are compiled at run time for AVX2, AVX-512 and NEON.
if(hosted AND ("avx2" IN_LIST instruction_sets OR CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$"))
  list(APPEND folders compile plan/compiled)
  list(APPEND definitions FC_HAVE_COMPILER=1)
endif()

function(add_objects target)
  add_library(${target} OBJECT ${ARGN})
  target_include_directories(${target} PRIVATE include src)
  target_compile_definitions(${target} PRIVATE ${definitions})
  target_compile_options(${target} PRIVATE ${options})
  target_link_libraries(${target} PRIVATE ${libraries})
  set(objects ${objects} $<TARGET_OBJECTS:${target}> PARENT_SCOPE)
endfunction()

set(objects "")
file(GLOB sources CONFIGURE_DEPENDS src/kernels/isa/*.c)
foreach(isa IN LISTS instruction_sets)
  add_objects(fusecast_${isa} ${sources})
  target_compile_definitions(fusecast_${isa} PRIVATE FC_ISA=${isa})
  target_compile_options(fusecast_${isa} PRIVATE ${${isa}_flags} -fno-trapping-math)
  # Some kernels call libm lane by lane. No pragma reaches the place where clang reports that.
  target_compile_options(fusecast_${isa} PRIVATE $<$<AND:$<BOOL:${FUSECAST_WERROR}>,$<C_COMPILER_ID:Clang>>:-Wno-pass-failed>)
endforeach()

list(TRANSFORM folders REPLACE "(.+)" "src/\\1/*.c" OUTPUT_VARIABLE patterns)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})
add_objects(fusecast_portable ${sources})

function(add_fusecast target kind public_name)
  add_library(${target} ${kind} ${objects})
  add_library(fusecast::${public_name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME fusecast EXPORT_NAME ${public_name})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${target} PRIVATE ${libraries})
endfunction()

add_fusecast(fusecast STATIC fusecast)
if(hosted)
  add_fusecast(fusecast_shared SHARED shared)
  set_target_properties(fusecast_shared PROPERTIES
    VERSION ${PROJECT_VERSION})
  # The library's calls to its own public functions are direct.
  target_link_options(fusecast_shared PRIVATE LINKER:-Bsymbolic-functions)
  if(NOT FUSECAST_INSTALL)
    set_target_properties(fusecast_shared PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endif()
