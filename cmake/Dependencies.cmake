find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

set(GRAVEL_PACKAGES
    libbrotlidec
    libbrotlienc
    libdeflate
    liblz4
    libpcre2-8
    libutf8proc
    libxxhash
    libzstd
    simdjson
    snappy
    yaml-0.1
    zlib)
pkg_check_modules(PACKAGES REQUIRED IMPORTED_TARGET ${GRAVEL_PACKAGES})

add_library(gravel_dependencies INTERFACE)
target_link_libraries(gravel_dependencies INTERFACE PkgConfig::PACKAGES Threads::Threads m)
