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

include(CheckLanguage)
check_language(CXX)
find_path(EIGEN_INCLUDE_DIR Eigen/Dense PATH_SUFFIXES eigen3)
find_path(XTENSOR_INCLUDE_DIR xtensor/xtensor.hpp)
if(CMAKE_CXX_COMPILER AND EIGEN_INCLUDE_DIR AND XTENSOR_INCLUDE_DIR)
  enable_language(CXX)
  add_benchmark(cpp cpp.cpp)
  target_compile_features(bench_cpp PRIVATE cxx_std_17)
  target_compile_definitions(bench_cpp PRIVATE XTENSOR_USE_XSIMD)
  target_include_directories(bench_cpp SYSTEM PRIVATE ${EIGEN_INCLUDE_DIR} ${XTENSOR_INCLUDE_DIR})
  target_compile_options(bench_cpp PRIVATE -march=native -ffp-contract=fast
    -Wno-maybe-uninitialized) # gcc 12 says so of its own AVX-512 header
endif()
