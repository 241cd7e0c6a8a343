find_package(GTest REQUIRED)

# Each layer must link whole with only the layers that it may use. The last may use them all.
list(POP_BACK cenote_layers)
file(CONFIGURE OUTPUT empty_main.cpp CONTENT "int main() {}\n")
foreach(layer IN LISTS cenote_layers)
  add_executable(link_${layer} ${CMAKE_CURRENT_BINARY_DIR}/empty_main.cpp)
  target_link_libraries(link_${layer} PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,cenote_${layer}>")
  set_target_properties(link_${layer} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()

add_subdirectory(fuzz)

file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${sources})
target_link_libraries(unit_tests PRIVATE
  cenote_report fuzz_targets cereal_headers Eigen3::Eigen GTest::gtest GTest::gtest_main)
target_compile_definitions(unit_tests PRIVATE CENOTE_ROOT="${PROJECT_SOURCE_DIR}")
cenote_compile_options(unit_tests)
cenote_compile_by_folder(unit_tests)
target_compile_options(unit_tests PRIVATE $<$<CONFIG:Release>:-O1>)

include(GoogleTest)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)
