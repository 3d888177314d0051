pkg_check_modules(LIBEDIT REQUIRED IMPORTED_TARGET libedit)

# Only the public header is in reach, here and in the Python extension.
add_library(gravel_shell STATIC completion.c convert.c convert_tables.c demo.c draw.c prompt.c session.c shell.c table.c)
target_include_directories(gravel_shell PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(gravel_shell PUBLIC gravel_static PkgConfig::LIBEDIT)

add_executable(gravel main.c)
set_target_properties(gravel PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(gravel PRIVATE gravel_shell)
