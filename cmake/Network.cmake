# The libraries that URLs need. Only their headers are used at build time: src/io/remote/libraries.c loads them.
pkg_check_modules(NETWORK REQUIRED IMPORTED_TARGET libcurl>=7.68 libcrypto>=3 expat)
target_include_directories(gravel_dependencies INTERFACE ${NETWORK_INCLUDE_DIRS})
target_link_libraries(gravel_dependencies INTERFACE ${CMAKE_DL_LIBS})

if(SKBUILD)
  # auditwheel bundles and renames only what is linked, so a wheel reaches them through an empty library.
  file(CONFIGURE OUTPUT network.c CONTENT "typedef int empty;\n")
  add_library(gravel_network MODULE ${PROJECT_BINARY_DIR}/network.c)
  target_link_libraries(gravel_network PRIVATE -Wl,--no-as-needed PkgConfig::NETWORK)
  install(TARGETS gravel_network DESTINATION gravel COMPONENT python)
  set(names [["$ORIGIN/libgravel_network.so"]])
else()
  set(names [["libcurl.so.4","libcrypto.so.3","libexpat.so.1"]])
endif()
set_source_files_properties(src/io/remote/libraries.c PROPERTIES COMPILE_DEFINITIONS GV_NETWORK_LIBRARIES=${names})
