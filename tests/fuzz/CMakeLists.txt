# One libFuzzer program for each fuzz_<name>.c. Its seeds are in seeds/<name>/.
if(NOT CMAKE_C_COMPILER_ID MATCHES "Clang")
  message(NOTICE "Fusecast: the fuzzers are left out, for they need clang")
  return()
endif()

# The kernels have few branches to guide a fuzzer, and counting them would only slow it.
foreach(guide IN ITEMS fusecast_portable fusecast_cli_parts)
  if(TARGET ${guide})
    target_compile_options(${guide} PRIVATE -fsanitize=fuzzer-no-link)
  endif()
endforeach()

file(GLOB sources CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE fusecast $<TARGET_NAME_IF_EXISTS:fusecast_cli_parts> m)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
