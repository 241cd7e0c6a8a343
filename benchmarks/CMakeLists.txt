# So that the linters see it; a test builds it against the installed library. Here, links stand in
# for the installed include/cenote.
set(includes ${CMAKE_CURRENT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${includes}/cenote)
foreach(layer table workflow)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${layer} ${includes}/cenote/${layer} SYMBOLIC)
endforeach()
add_library(coin_example OBJECT ${PROJECT_SOURCE_DIR}/examples/cpp/coin.cpp)
target_include_directories(coin_example PRIVATE ${includes})
target_link_libraries(coin_example PRIVATE cenote_workflow)
cenote_compile_options(coin_example)

add_executable(time_gradient time_gradient.cpp)
target_link_libraries(time_gradient PRIVATE cenote_workflow)
cenote_compile_options(time_gradient)
