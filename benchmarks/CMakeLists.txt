# So that the linters see it; a test builds it against the installed library.
add_library(coin_example OBJECT ${PROJECT_SOURCE_DIR}/examples/cpp/coin.cpp)
target_link_libraries(coin_example PRIVATE cenote_public_headers)
cenote_compile_options(coin_example)

add_executable(time_gradient time_gradient.cpp)
target_link_libraries(time_gradient PRIVATE cenote_workflow)
cenote_compile_options(time_gradient)
