set(generated ${CMAKE_CURRENT_BINARY_DIR}/PoolLexer.cpp ${CMAKE_CURRENT_BINARY_DIR}/PoolParser.cpp)
add_custom_command(
  OUTPUT ${generated}
  BYPRODUCTS ${CMAKE_CURRENT_BINARY_DIR}/PoolLexer.h ${CMAKE_CURRENT_BINARY_DIR}/PoolParser.h
  COMMAND ${ANTLR_TOOL} -Dlanguage=Cpp -no-listener -no-visitor -package pool_grammar -Werror
          -o ${CMAKE_CURRENT_BINARY_DIR} Pool.g4
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS Pool.g4)
add_custom_target(generated_grammar DEPENDS ${generated})
add_dependencies(generated_sources generated_grammar)

add_library(cenote_grammar STATIC ${generated})
add_dependencies(cenote_grammar generated_grammar)
target_include_directories(cenote_grammar SYSTEM PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
target_link_libraries(cenote_grammar PUBLIC antlr_runtime)
# Debian's ANTLR 4.7 writes u8"" literals where it means std::string.
target_compile_options(cenote_grammar PRIVATE -fno-char8_t -w -O1)
