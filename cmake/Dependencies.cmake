# What the library links with. It is installed, so that its users find the same.
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(FastFloat REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)
find_package(LLVM 22.1 REQUIRED CONFIG)

# For libraries that come without a CMake config, in one of the two toolchains at least.
function(cenote_find name header)
  cmake_parse_arguments(ARG "" "SUFFIX" "LIBRARY" ${ARGN})
  add_library(${name} INTERFACE IMPORTED GLOBAL)
  find_path(${name}_INCLUDE ${header} PATH_SUFFIXES ${ARG_SUFFIX} REQUIRED)
  target_include_directories(${name} INTERFACE ${${name}_INCLUDE})
  if(ARG_LIBRARY)
    find_library(${name}_LIBRARY NAMES ${ARG_LIBRARY} REQUIRED)
    target_link_libraries(${name} INTERFACE ${${name}_LIBRARY})
  endif()
endfunction()

cenote_find(boost_headers boost/version.hpp)
cenote_find(cereal_headers cereal/cereal.hpp)
cenote_find(iconv_c iconv.h)
find_library(iconv_c_LIBRARY iconv)  # conda-forge has one; elsewhere it is part of glibc
if(iconv_c_LIBRARY)
  target_link_libraries(iconv_c INTERFACE ${iconv_c_LIBRARY})
endif()
cenote_find(utf8proc_c utf8proc.h LIBRARY utf8proc)
cenote_find(netcdf_c netcdf.h LIBRARY netcdf)
cenote_find(openblas_c f77blas.h SUFFIX openblas-openmp LIBRARY openblas)
cenote_find(antlr_runtime antlr4-runtime.h SUFFIX antlr4-runtime LIBRARY antlr4-runtime)

# Static components start sooner than the shared library.
llvm_map_components_to_libnames(llvm_libraries orcjit native)
add_library(llvm_jit INTERFACE IMPORTED GLOBAL)
target_include_directories(llvm_jit INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(llvm_jit INTERFACE ${llvm_libraries} ${CMAKE_DL_LIBS})
