set(generated "")
foreach(grammar Pool Formula)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${grammar})
  string(TOLOWER ${grammar}_grammar package)
  add_custom_command(
    OUTPUT ${stem}Lexer.cpp ${stem}Parser.cpp
    BYPRODUCTS ${stem}Lexer.h ${stem}Parser.h
    COMMAND ${ANTLR_TOOL} -Dlanguage=Cpp -no-listener -no-visitor -package ${package} -Werror
            -o ${CMAKE_CURRENT_BINARY_DIR} ${grammar}.g4
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    DEPENDS ${grammar}.g4)
  list(APPEND generated ${stem}Lexer.cpp ${stem}Parser.cpp)
endforeach()
add_custom_target(generated_grammar DEPENDS ${generated})
add_dependencies(generated_sources generated_grammar)

add_library(cenote_grammar STATIC ${generated})
add_dependencies(cenote_grammar generated_grammar)
# ANTLR's headers take longer to compile than what it generates.
set_target_properties(cenote_grammar PROPERTIES UNITY_BUILD ${CENOTE_UNITY})
target_include_directories(cenote_grammar SYSTEM PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
target_link_libraries(cenote_grammar PUBLIC antlr_runtime)
# Debian's ANTLR 4.7 writes u8"" literals where it means std::string.
target_compile_options(cenote_grammar PRIVATE -fno-char8_t -w -O1)
