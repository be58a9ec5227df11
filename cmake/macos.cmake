# Cross-builds for macOS with `zig cc`, which `make build-macos` puts in .deps/.
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CMAKE_SYSTEM_PROCESSOR)
set(CMAKE_SYSTEM_NAME Darwin)
set(zig ${CMAKE_CURRENT_LIST_DIR}/../.deps/zig/ziglang/zig)
set(CMAKE_C_COMPILER ${zig} cc -target ${CMAKE_SYSTEM_PROCESSOR}-macos.11.0)
set(CMAKE_C_ARCHIVE_CREATE "${zig} ar --format=darwin qcs <TARGET> <OBJECTS>")
set(CMAKE_C_ARCHIVE_FINISH "")
# zig describes the system's C library to its linker, but not its iconv.
link_directories(${CMAKE_CURRENT_LIST_DIR}/macos)
set(CMAKE_INSTALL_NAME_TOOL false)
set(CMAKE_FIND_ROOT_PATH ${CMAKE_CURRENT_LIST_DIR})
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
