add_executable(fuzz main.c archive.c cypher.c files.c small.c stored.c)
target_include_directories(fuzz PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ../c)
target_link_libraries(fuzz PRIVATE gravel_static)
# Without the fuzzer's runtime it is only there for clang-tidy to find.
set_target_properties(fuzz PROPERTIES EXCLUDE_FROM_ALL $<NOT:$<BOOL:${GRAVEL_FUZZERS}>>)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
