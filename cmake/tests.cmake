# One cmocka program for each tests/c/test_*.c, run on each instruction set that this machine has.

find_path(CMOCKA_INCLUDE_DIR cmocka.h)
find_library(CMOCKA_LIBRARY cmocka)
if(NOT CMOCKA_INCLUDE_DIR OR NOT CMOCKA_LIBRARY)
  message(NOTICE "Fusecast: without cmocka (libcmocka-dev), the C tests are left out")
  return()
endif()

include(CheckCSourceRuns)
set(avx2_feature avx2)
set(avx512_feature avx512vl)
set(tested_sets baseline)
foreach(isa IN LISTS instruction_sets)
  if(${isa}_feature)
    check_c_source_runs("int main(void) { return !__builtin_cpu_supports(\"${${isa}_feature}\"); }"
                        machine_has_${isa})
    if(machine_has_${isa})
      list(APPEND tested_sets ${isa})
    endif()
  endif()
endforeach()

add_library(test_settings INTERFACE)
target_include_directories(test_settings INTERFACE src tests/c ${CMOCKA_INCLUDE_DIR})
target_compile_definitions(test_settings INTERFACE
  ${definitions} TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data"
  $<$<BOOL:${CMAKE_CROSSCOMPILING}>:TEST_EMULATED>)
# Optimising the tests themselves any further takes longer than it saves.
target_compile_options(test_settings INTERFACE -Og)
# cmocka declares its messages in Microsoft's old formats, which lack %td.
target_compile_options(test_settings INTERFACE $<$<PLATFORM_ID:Windows>:-Wno-format>)
target_link_libraries(test_settings INTERFACE
  fusecast ${CMOCKA_LIBRARY} m Threads::Threads ${CMAKE_DL_LIBS})

file(GLOB sources CONFIGURE_DEPENDS tests/c/support/*.c)
add_library(test_support STATIC ${sources})
target_link_libraries(test_support PUBLIC test_settings)

file(GLOB sources CONFIGURE_DEPENDS tests/c/test_*.c)
# These ask Linux itself about threads, masks, pages and forks.
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  list(FILTER sources EXCLUDE REGEX "test_(compiled_cache|platform|pool|unload)\\.c$")
endif()
# By default these would compile some of their trees. They also run with all, and with none, which
# is enough under QEMU.
set(run_both_ways random_trees guard_pages overlap reductions formula_programs no_memory safeguards)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  string(REGEX REPLACE "^test_" "" topic ${name})
  if(CMAKE_CROSSCOMPILING_EMULATOR MATCHES qemu-aarch64 AND topic IN_LIST run_both_ways)
    continue()
  endif()
  foreach(isa IN LISTS tested_sets)
    add_test(NAME ${name}.${isa} COMMAND ${name})
    set_tests_properties(${name}.${isa} PROPERTIES ENVIRONMENT FUSECAST_ISA=${isa} TIMEOUT 300)
  endforeach()
endforeach()
if(TARGET test_pool)
  target_link_options(test_pool PRIVATE LINKER:--wrap=fc_system_start_worker)
endif()

foreach(name IN LISTS run_both_ways)
  foreach(isa IN LISTS tested_sets)
    foreach(choice IN ITEMS never always)
      if(isa STREQUAL "baseline" AND NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
        continue()
      endif()
      add_test(NAME test_${name}.${isa}.${choice} COMMAND test_${name})
      set_tests_properties(test_${name}.${isa}.${choice} PROPERTIES
        ENVIRONMENT "FUSECAST_ISA=${isa};FUSECAST_COMPILE=${choice}" TIMEOUT 300)
    endforeach()
  endforeach()
endforeach()

if("compile" IN_LIST folders)
  file(GLOB sources CONFIGURE_DEPENDS tests/c/encodings/*.c)
  add_executable(list_encodings ${sources})
  target_link_libraries(list_encodings PRIVATE test_settings)
endif()

if(TARGET test_unload)
  add_dependencies(test_unload fusecast_shared)
  target_compile_definitions(test_unload PRIVATE SHARED_LIBRARY="$<TARGET_FILE:fusecast_shared>")
endif()
