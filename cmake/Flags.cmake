# Build types: Release (the default), Dev (quick to compile, with assertions), Sanitize (ASan and UBSan; with clang,
# also the fuzzers) and Races (TSan).
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

foreach(language C CXX)
  set(CMAKE_${language}_VISIBILITY_PRESET hidden)
  set(CMAKE_${language}_FLAGS_DEV "-O1 -g1")
  set(CMAKE_${language}_FLAGS_SANITIZE "-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all")
  set(CMAKE_${language}_FLAGS_RACES "-O1 -g1 -fsanitize=thread")
endforeach()

if(CMAKE_BUILD_TYPE STREQUAL Sanitize AND CMAKE_C_COMPILER_ID STREQUAL Clang)
  set(GRAVEL_FUZZERS ON)
  # Adding 0 to a null pointer, as loops over empty arrays do, is undefined in C17 but not in later standards.
  add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize=pointer-overflow)
endif()

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wno-missing-field-initializers
                    $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>
                    $<$<COMPILE_LANGUAGE:C>:-Werror=implicit-function-declaration>)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()
