# One libFuzzer program for each fuzz_<name>.c. Its seeds are in seeds/<name>/.
file(GLOB sources CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE fusecast $<TARGET_NAME_IF_EXISTS:fusecast_cli_parts> m)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
