# A wheel carries its own copy of a shared SLEEF, beside the extension and under its soname.
if(SLEEF::sleef IN_LIST libraries AND NOT SLEEF_LIBRARY MATCHES "\\.a$")
  file(REAL_PATH ${SLEEF_LIBRARY} sleef_file)
  string(REGEX MATCH "libsleef\\.so(\\.[0-9]+)?" sleef_soname ${sleef_file})
  install(PROGRAMS ${sleef_file} DESTINATION fusecast RENAME ${sleef_soname})
  set_target_properties(fusecast_python PROPERTIES INSTALL_RPATH $ORIGIN)
endif()
