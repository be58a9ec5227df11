# A whole firmware built with CMake, for a Cortex-M4F on the MPS2 AN386 board:
#   cmake -S firmware -B build-firmware/cortex-m4f --toolchain board/cortex-m4f.cmake
cmake_minimum_required(VERSION 3.21)
project(camera_firmware C)

option(FUSECAST_FORMULAS "Include formulas" ON)
add_subdirectory(.. fusecast)

function(add_image name)
  add_executable(${name}.elf ${ARGN} board/mps2.c)
  target_include_directories(${name}.elf PRIVATE .)
  target_compile_options(${name}.elf PRIVATE -O2 -ffp-contract=off -Wall -Wextra -Wconversion
                         -Wshadow $<$<BOOL:${FUSECAST_WERROR}>:-Werror>)
  target_link_libraries(${name}.elf PRIVATE fusecast::fusecast)
  target_link_options(${name}.elf PRIVATE --specs=nano.specs -nostartfiles
                      -T ${PROJECT_SOURCE_DIR}/board/mps2.ld LINKER:--gc-sections,-Map=${name}.map)
endfunction()

file(GLOB checks CONFIGURE_DEPENDS checks/*.c)
add_image(checks ${checks})
add_image(camera camera.c)
if(FUSECAST_FORMULAS)
  add_image(formulas formulas.c)
endif()
