# Each .pool file here becomes an entry of an initialiser list, which workflow/models.cpp includes.
file(GLOB models CONFIGURE_DEPENDS *.pool)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${models})
set(entries "")
foreach(model IN LISTS models)
  get_filename_component(name ${model} NAME_WE)
  file(READ ${model} text)
  string(APPEND entries "{\"${name}\", R\"pool(${text})pool\"},\n")
endforeach()
file(CONFIGURE OUTPUT standard_models.inc CONTENT "@entries@" @ONLY)

add_library(cenote_standard_models INTERFACE)
target_include_directories(cenote_standard_models INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
