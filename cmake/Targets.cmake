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

# Most of a compiler's time goes to the same headers and templates, so the files of a folder are
# compiled as one.
function(cenote_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${CENOTE_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# One folder of the root as a library. USES are the layers and libraries that its headers show,
# HIDES those that only its sources need. Its name is added to `cenote_layers`.
function(cenote_layer name)
  cmake_parse_arguments(ARG "" "" "USES;HIDES" ${ARGN})
  set(cenote_layers ${cenote_layers} ${name} PARENT_SCOPE)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(cenote_${name} STATIC ${sources})
  target_include_directories(cenote_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(cenote_${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_HIDES})
  cenote_compile_options(cenote_${name})
  # Only the layers that a sampler waits for repay the time that -O3 takes to compile. Their files
  # stay apart, since GCC inlines less in a large one.
  if(NOT name MATCHES "^(math|runtime|table)$")
    cenote_compile_by_folder(cenote_${name})
    if(NOT CENOTE_SANITIZE)
      target_compile_options(cenote_${name} PRIVATE $<$<CONFIG:Release>:-O2>)
    endif()
  endif()
endfunction()
