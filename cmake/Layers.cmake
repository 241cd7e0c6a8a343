# What each layer may use. tests/cli/test_layers.py reads it here too.
cenote_layer(support
  USES fmt::fmt Threads::Threads boost_headers
  HIDES FastFloat::fast_float ZLIB::ZLIB iconv_c utf8proc_c)
cenote_layer(math USES cenote_support HIDES Eigen3::Eigen openblas_c ${CMAKE_DL_LIBS})
cenote_layer(table USES cenote_support HIDES Eigen3::Eigen nlohmann_json::nlohmann_json)
# The readers of benchmark files spend most of their compiling on one JSON header.
file(GLOB benchmark_readers table/benchmarks/*.cpp)
set_target_properties(cenote_table PROPERTIES UNITY_BUILD ${CENOTE_UNITY} UNITY_BUILD_MODE GROUP)
set_source_files_properties(${benchmark_readers} PROPERTIES UNITY_GROUP benchmarks)
cenote_layer(measure USES cenote_math cenote_table HIDES cadical_sat pcre2_c toml_headers)
# The keeper is built into that layer. It needs the C library alone, so that it runs anywhere.
add_executable(keeper keeper/main.cpp)
target_include_directories(keeper PRIVATE ${PROJECT_SOURCE_DIR})
cenote_compile_options(keeper)
target_compile_options(keeper PRIVATE -fno-exceptions -fno-sanitize=all)
target_link_options(keeper PRIVATE -fno-sanitize=all -s LINKER:--as-needed)
set_target_properties(keeper PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/keeper)
add_dependencies(cenote_measure keeper)
set_source_files_properties(measure/keeper_image.cpp PROPERTIES
  COMPILE_DEFINITIONS "CENOTE_KEEPER=\"${PROJECT_BINARY_DIR}/keeper/keeper\""
  OBJECT_DEPENDS ${PROJECT_BINARY_DIR}/keeper/keeper
  SKIP_UNITY_BUILD_INCLUSION ON)
cenote_layer(compiler USES cenote_math HIDES cenote_grammar llvm_jit)
cenote_layer(runtime USES cenote_math HIDES cereal_headers Eigen3::Eigen)
cenote_layer(workflow
  USES cenote_compiler cenote_runtime cenote_table
  HIDES cenote_standard_models cereal_headers netcdf_c ${CMAKE_DL_LIBS} nlohmann_json::nlohmann_json)
cenote_layer(analysis
  USES cenote_measure cenote_workflow
  HIDES Eigen3::Eigen nlohmann_json::nlohmann_json)
cenote_layer(report USES cenote_analysis HIDES nlohmann_json::nlohmann_json)

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.cpp)
add_library(cenote_cli OBJECT ${command_sources})
target_link_libraries(cenote_cli PRIVATE cenote_report CLI11::CLI11)
cenote_compile_options(cenote_cli)
cenote_compile_by_folder(cenote_cli)
# With the rest in sight, clang-tidy takes minutes to follow each call of main's through CLI11.
set_source_files_properties(cli/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_options(cenote_cli PRIVATE $<$<CONFIG:Release>:-O1>)
add_executable(cenote)
target_link_libraries(cenote PRIVATE $<IF:$<BOOL:${SKBUILD}>,cenote_shared,cenote_cli>)

# Lanes are only passed between inlined functions, so their calling convention does not matter.
target_compile_options(cenote_math PUBLIC -Wno-psabi PRIVATE -ffp-contract=fast)
# Tracking the scope of each temporary keeps all lanes in memory, and makes the kernels crawl.
if(CENOTE_SANITIZE MATCHES address)
  target_compile_options(cenote_math PRIVATE -O2 -fno-sanitize-address-use-after-scope)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 sees reads past the end of a small_vector that has moved to the heap.
  set_source_files_properties(math/sparse/ordering.cpp math/sparse/pattern.cpp PROPERTIES
    COMPILE_OPTIONS -Wno-stringop-overread)
endif()
