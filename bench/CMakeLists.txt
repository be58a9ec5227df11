function(add_benchmark name)
  add_executable(bench_${name} ${ARGN})
  target_link_libraries(bench_${name} PRIVATE fusecast m)
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name})
endfunction()

# Only the hand-written loops are compiled for one CPU. With trapping maths, gcc won't vectorise
# the select.
function(add_loops name)
  add_library(${name}_by_hand OBJECT by_hand.c)
  target_compile_options(${name}_by_hand PRIVATE -O3 -fno-trapping-math ${ARGN})
  add_benchmark(${name} loops.c $<TARGET_OBJECTS:${name}_by_hand>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  add_loops(loops -march=native -mprefer-vector-width=512)
  add_loops(loops_avx2 -march=x86-64-v3)
else()
  add_loops(loops -mcpu=native)
endif()
add_benchmark(tiny tiny.c)
add_benchmark(styles styles.c)
