set_target_properties(cenote PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS cenote)

foreach(layer ${cenote_layers} grammar standard_models)
  set_target_properties(cenote_${layer} PROPERTIES EXPORT_NAME ${layer})
  install(TARGETS cenote_${layer} EXPORT cenote INCLUDES DESTINATION include)
endforeach()
install(SCRIPT cmake/PublicHeaders.cmake)
install(EXPORT cenote NAMESPACE cenote:: FILE Layers.cmake DESTINATION lib/cmake/cenote)

# The layers are static, so a program that uses them links with all that they need.
file(CONFIGURE OUTPUT cenoteConfig.cmake @ONLY CONTENT [[
if(TARGET cenote::cenote)
  return()
endif()
enable_language(C)
list(APPEND CMAKE_PREFIX_PATH "@CMAKE_PREFIX_PATH@")
include(${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Layers.cmake)
add_library(cenote::cenote INTERFACE IMPORTED)
target_link_libraries(cenote::cenote INTERFACE cenote::report)
target_compile_features(cenote::cenote INTERFACE cxx_std_20)
]])
file(STRINGS support/version.h version REGEX "version = ")
string(REGEX MATCH "[0-9]+[0-9.]*" version "${version}")
include(CMakePackageConfigHelpers)
write_basic_package_version_file(cenoteConfigVersion.cmake
  VERSION ${version} COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/cenoteConfig.cmake ${PROJECT_BINARY_DIR}/cenoteConfigVersion.cmake
  cmake/Dependencies.cmake DESTINATION lib/cmake/cenote)
