# Leaves an importable package in the build folder's python/, whose Python files link to the sources.
file(GLOB EXTENSION_SOURCES CONFIGURE_DEPENDS extension/*.c)
Python_add_library(gravel_python MODULE WITH_SOABI ${EXTENSION_SOURCES})
set(PACKAGE_FOLDER ${CMAKE_CURRENT_BINARY_DIR}/gravel)
set_target_properties(gravel_python PROPERTIES OUTPUT_NAME _gravel LIBRARY_OUTPUT_DIRECTORY ${PACKAGE_FOLDER})
target_link_libraries(gravel_python PRIVATE gravel_shell)
# With the engine's symbols hidden, calls to it are direct.
target_link_options(gravel_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)

file(MAKE_DIRECTORY ${PACKAGE_FOLDER})
file(GLOB PACKAGE_FILES CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/gravel gravel/*)
foreach(name ${PACKAGE_FILES})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/gravel/${name} ${PACKAGE_FOLDER}/${name} SYMBOLIC)
endforeach()

install(TARGETS gravel_python LIBRARY DESTINATION gravel COMPONENT python EXCLUDE_FROM_ALL)
