install(TARGETS fusecast_cli RUNTIME DESTINATION fusecast_command)

# A wheel for Linux carries its own copy of a shared SLEEF, beside the extension and under its soname.
if(SLEEF::sleef IN_LIST libraries AND SLEEF_LIBRARY MATCHES "\\.so$")
  file(REAL_PATH ${SLEEF_LIBRARY} sleef_file)
  string(REGEX MATCH "libsleef\\.so(\\.[0-9]+)?" sleef_soname ${sleef_file})
  install(PROGRAMS ${sleef_file} DESTINATION fusecast RENAME ${sleef_soname})
  set_target_properties(fusecast_python PROPERTIES INSTALL_RPATH $ORIGIN)
  set_property(TARGET fusecast_cli APPEND PROPERTY INSTALL_RPATH $ORIGIN/../fusecast)
endif()
