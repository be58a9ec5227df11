# A project that uses Fusecast: installed, or from the git repository in FUSECAST_URL.
cmake_minimum_required(VERSION 3.21)
project(consumer C)

if(FUSECAST_URL)
  include(FetchContent)
  FetchContent_Declare(fusecast GIT_REPOSITORY ${FUSECAST_URL} GIT_TAG ${FUSECAST_TAG})
  FetchContent_MakeAvailable(fusecast)
else()
  find_package(fusecast 1.0 REQUIRED)
endif()

add_executable(with_static main.c)
target_link_libraries(with_static PRIVATE fusecast::fusecast)

add_executable(with_shared main.c)
target_link_libraries(with_shared PRIVATE fusecast::shared)
