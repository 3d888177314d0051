cmake_minimum_required(VERSION 3.20)
project(gravel VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/Flags.cmake)
include(cmake/Dependencies.cmake)

file(GLOB_RECURSE GRAVEL_SOURCES CONFIGURE_DEPENDS src/*.c src/*.cpp)
add_library(gravel_objects OBJECT ${GRAVEL_SOURCES})
target_include_directories(gravel_objects PUBLIC include src)
target_link_libraries(gravel_objects PUBLIC gravel_dependencies)

add_library(gravel_static STATIC $<TARGET_OBJECTS:gravel_objects>)
set_target_properties(gravel_static PROPERTIES OUTPUT_NAME gravel)
target_link_libraries(gravel_static PUBLIC gravel_dependencies)

option(GRAVEL_TESTS "Build the C tests" ON)
if(GRAVEL_TESTS)
  enable_testing()
  add_subdirectory(tests/c)
endif()
