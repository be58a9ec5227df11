# Fits the library to its operating system: the folders of src/platform/, and what they link.
if(WIN32)
  set(system_folders windows)
  target_link_libraries(fusecast PRIVATE synchronization)
  target_link_libraries(fusecast_shared PRIVATE synchronization)
  foreach(part IN LISTS instruction_sets ITEMS portable)
    target_compile_options(fusecast_${part} PRIVATE
                           -include ${PROJECT_SOURCE_DIR}/src/platform/windows/system_math.h)
  endforeach()
elseif(APPLE)
  set(system_folders posix macos)
else()
  set(system_folders posix linux)
endif()
list(TRANSFORM system_folders REPLACE "(.+)" "src/platform/\\1/*.c")
file(GLOB sources CONFIGURE_DEPENDS ${system_folders})
target_sources(fusecast_portable PRIVATE ${sources})

# Only ELF lets another library interpose on calls within this one.
if(WIN32 OR APPLE)
  set_target_properties(fusecast_shared PROPERTIES LINK_OPTIONS "")
endif()
