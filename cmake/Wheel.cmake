# A wheel holds LLVM once: the command and the Python module both load one library, which has every
# layer, and `main` too. python/backend then adds the libraries that this one loads.
set(layers ${cenote_layers})
list(TRANSFORM layers PREPEND cenote_)
add_library(cenote_shared SHARED)
set_target_properties(cenote_shared PROPERTIES OUTPUT_NAME cenote)
target_link_libraries(cenote_shared PRIVATE cenote_cli)
foreach(layer IN LISTS layers)
  target_sources(cenote_shared PRIVATE $<TARGET_OBJECTS:${layer}>)
endforeach()
target_link_libraries(cenote_shared INTERFACE fmt::fmt boost_headers)
target_include_directories(cenote_shared INTERFACE ${PROJECT_SOURCE_DIR})
# Another package may bring another LLVM or OpenBLAS into the process.
target_link_options(cenote_shared PRIVATE
  LINKER:--exclude-libs,ALL LINKER:-Bsymbolic LINKER:--gc-sections LINKER:--as-needed
  $<$<BOOL:${CENOTE_HAS_LLD}>:LINKER:--icf=all>)

file(CONFIGURE OUTPUT main_is_in_the_library.cpp CONTENT "")
target_sources(cenote PRIVATE ${PROJECT_BINARY_DIR}/main_is_in_the_library.cpp)

# From its archive, only the few routines of LAPACK that are called come in.
find_library(openblas_archive libopenblas.a PATH_SUFFIXES openblas-openmp REQUIRED)
find_library(fortran_runtime libgfortran.so.5 REQUIRED)
set_target_properties(openblas_c PROPERTIES
  INTERFACE_LINK_LIBRARIES "${openblas_archive};${fortran_runtime};gomp")

set_target_properties(cenote cenote_shared _core PROPERTIES
  INSTALL_RPATH "$ORIGIN/lib;$ORIGIN/../lib;$ENV{CMAKE_PREFIX_PATH}/lib")
install(TARGETS _core DESTINATION cenote)
install(TARGETS cenote DESTINATION cenote/bin)
install(TARGETS cenote_shared DESTINATION cenote/lib)
install(FILES python/cenote_command.py DESTINATION .)
