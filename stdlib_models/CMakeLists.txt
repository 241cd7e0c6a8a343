# Each .pool file becomes an entry of an initialiser list, which the workflow layer includes.
function(embed_models pattern output)
  file(GLOB models CONFIGURE_DEPENDS ${pattern})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${models})
  set(entries "")
  foreach(model IN LISTS models)
    file(RELATIVE_PATH name ${CMAKE_CURRENT_SOURCE_DIR} ${model})
    cmake_path(REMOVE_EXTENSION name LAST_ONLY)
    file(READ ${model} text)
    string(APPEND entries "{\"${name}\", R\"pool(${text})pool\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} CONTENT "@entries@" @ONLY)
endfunction()

embed_models(*.pool standard_models.inc)
# Before a model is changed, its file is copied to the folder of each release that had it so.
embed_models(released/*/*.pool released_models.inc)

add_library(cenote_standard_models INTERFACE)
target_include_directories(cenote_standard_models INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
