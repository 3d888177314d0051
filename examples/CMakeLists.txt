# Builds the C example against an installed Gravel.
cmake_minimum_required(VERSION 3.20)
project(friends LANGUAGES C)

find_package(gravel REQUIRED)

add_executable(friends friends.c)
target_link_libraries(friends PRIVATE gravel::gravel)

if(TARGET gravel::static)
  add_executable(friends_static friends.c)
  target_link_libraries(friends_static PRIVATE gravel::static)
endif()
