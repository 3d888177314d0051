# libarchive, for zip and tar files. As with the network's libraries, only its headers are used at build time.
pkg_check_modules(BUNDLES REQUIRED IMPORTED_TARGET libarchive>=3.2)
target_include_directories(gravel_dependencies INTERFACE ${BUNDLES_INCLUDE_DIRS})

if(SKBUILD)
  add_library(gravel_bundles MODULE ${PROJECT_BINARY_DIR}/network.c)
  target_link_libraries(gravel_bundles PRIVATE -Wl,--no-as-needed PkgConfig::BUNDLES)
  install(TARGETS gravel_bundles DESTINATION gravel COMPONENT python)
  set(name [["$ORIGIN/libgravel_bundles.so"]])
else()
  set(name [["libarchive.so.13"]])
endif()
set_source_files_properties(src/archive/bundle/library.c PROPERTIES COMPILE_DEFINITIONS GV_BUNDLE_LIBRARY=${name})
