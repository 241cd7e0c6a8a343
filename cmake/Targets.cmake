# Everything that clang-tidy needs to exist before it can read the sources.
add_custom_target(generated_sources)

function(cenote_compile_options target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wno-missing-field-initializers -fno-math-errno
    $<$<BOOL:${CENOTE_WERROR}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 sees overlapping copies in "literal" + std::string, where there are none.
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
endfunction()

# One folder of src/cenote as a library. USES are the layers and libraries that its headers show,
# HIDES those that only its sources need.
function(cenote_layer name)
  cmake_parse_arguments(ARG "" "" "USES;HIDES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(cenote_${name} STATIC ${sources})
  target_include_directories(cenote_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
  target_link_libraries(cenote_${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_HIDES})
  cenote_compile_options(cenote_${name})
  # Only the layers that a sampler waits for repay the time that -O3 takes to compile.
  if(NOT name MATCHES "^(math|runtime|table)$" AND NOT CENOTE_SANITIZE)
    target_compile_options(cenote_${name} PRIVATE $<$<CONFIG:Release>:-O2>)
  endif()
endfunction()
