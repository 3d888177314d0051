cmake_minimum_required(VERSION 3.20)
project(gravel VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/Flags.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Network.cmake)
include(cmake/Pictures.cmake)
include(cmake/Bundles.cmake)

file(GLOB_RECURSE GRAVEL_SOURCES CONFIGURE_DEPENDS src/*.c src/*.cpp)
add_library(gravel_objects OBJECT ${GRAVEL_SOURCES} ${GRAVEL_PAGE_SOURCE})
target_include_directories(gravel_objects PUBLIC include src)
set_source_files_properties(src/api/database.c PROPERTIES COMPILE_DEFINITIONS GRAVEL_VERSION="${PROJECT_VERSION}")
target_link_libraries(gravel_objects PUBLIC gravel_dependencies)

add_library(gravel_static STATIC $<TARGET_OBJECTS:gravel_objects>)
set_target_properties(gravel_static PROPERTIES OUTPUT_NAME gravel)
target_link_libraries(gravel_static PUBLIC gravel_dependencies)

add_library(gravel_shared SHARED $<TARGET_OBJECTS:gravel_objects>)
set_target_properties(gravel_shared PROPERTIES OUTPUT_NAME gravel VERSION ${PROJECT_VERSION}
                                               SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_libraries(gravel_shared PRIVATE gravel_dependencies)

add_subdirectory(cli)
add_subdirectory(bench EXCLUDE_FROM_ALL)
include(cmake/Install.cmake)

find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
option(GRAVEL_PYTHON "Build the Python package" ${Python_FOUND})
if(GRAVEL_PYTHON)
  add_subdirectory(python)
endif()

option(GRAVEL_TESTS "Build the C tests" ON)
if(GRAVEL_TESTS)
  enable_testing()
  add_subdirectory(tests/c)
  add_subdirectory(tests/fuzz)
endif()
