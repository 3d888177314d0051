# Pictures must work offline, so their style and script, D3's modules included, are compiled into the library.
find_path(GRAVEL_D3 d3-force/dist/d3-force.min.js PATHS /usr/share/nodejs /usr/lib/node_modules
          DOC "The folder of D3's modules: d3-force 1, d3-drag 1, d3-zoom 1 and those that they need" REQUIRED)

# Each comes after those that it needs.
foreach(module collection color dispatch ease quadtree selection timer interpolate transition drag force zoom)
  list(APPEND D3_FILES ${GRAVEL_D3}/d3-${module}/dist/d3-${module}.min.js)
endforeach()

# Gives the C definition of an array with the files' text.
function(define_text definition name)
  foreach(path ${ARGN})
    file(READ ${path} bytes HEX)
    string(APPEND all ${bytes} 0a)
  endforeach()
  string(REGEX REPLACE "(..)" "0x\\1," all ${all})
  set(${definition} "const unsigned char ${name}[] = {${all}0};\n" PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
endfunction()

define_text(PAGE_STYLE gv_page_style ${PROJECT_SOURCE_DIR}/src/api/picture/page.css)
define_text(PAGE_SCRIPT gv_page_script ${D3_FILES} ${PROJECT_SOURCE_DIR}/src/api/picture/page.js)
set(GRAVEL_PAGE_SOURCE ${PROJECT_BINARY_DIR}/page_text.c)
file(CONFIGURE OUTPUT ${GRAVEL_PAGE_SOURCE} CONTENT "@PAGE_STYLE@@PAGE_SCRIPT@" @ONLY)
