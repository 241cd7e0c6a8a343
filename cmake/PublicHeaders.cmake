# The sources include "workflow/fit.h", so that a compiler's message names the real file. A user's
# program includes "cenote/workflow/fit.h", so the installed copies have that prefix throughout.
set(public_headers
  table/csv.h table/read.h
  workflow/complete_rows.h workflow/fit.h workflow/fit_file/fit_file.h workflow/model_data.h
  workflow/models.h workflow/predict/predict.h workflow/summary.h)

set(copied "")
while(public_headers)
  list(POP_FRONT public_headers header)
  if(header IN_LIST copied)
    continue()
  endif()
  list(APPEND copied ${header})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX MATCHALL "#include \"[^\"]+" included "${text}")
  list(TRANSFORM included REPLACE "#include \"" "")
  list(APPEND public_headers ${included})
  string(REPLACE "#include \"" "#include \"cenote/" text "${text}")
  file(CONFIGURE OUTPUT include/cenote/${header} CONTENT "@text@" @ONLY)
endwhile()

add_library(cenote_public_headers INTERFACE)
target_include_directories(cenote_public_headers INTERFACE ${PROJECT_BINARY_DIR}/include)
target_link_libraries(cenote_public_headers INTERFACE fmt::fmt boost_headers)
