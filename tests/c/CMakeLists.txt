pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB TESTS CONFIGURE_DEPENDS *_test.c)
foreach(source ${TESTS})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PRIVATE gravel_static PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

foreach(call open openat mkostemp mkdir pread pwrite fsync fdatasync rename renameat ftruncate mmap)
  target_link_options(workload_fault_test PRIVATE LINKER:--wrap=${call})
endforeach()
