add_executable(bench_client client.c)
set_target_properties(bench_client PROPERTIES OUTPUT_NAME client)
target_include_directories(bench_client PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(bench_client PRIVATE gravel_static)
