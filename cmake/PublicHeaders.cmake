# Run by `cmake --install`: installs the headers of the library's face, and those that they include.
#
# The sources include "workflow/fit.h", so that a compiler's message names the real file. A user's
# program includes "cenote/workflow/fit.h", so the installed copies have that prefix throughout.
cmake_policy(VERSION 3.25)

set(waiting
  table/csv.h table/read.h
  workflow/bound_model.h workflow/complete_rows.h workflow/fit.h workflow/fit_file/fit_file.h
  workflow/formula.h workflow/model_data.h workflow/models.h workflow/predict/predict.h workflow/summary.h)

set(installed "")
while(waiting)
  list(POP_FRONT waiting header)
  if(header IN_LIST installed)
    continue()
  endif()
  list(APPEND installed ${header})

  file(READ "${CMAKE_CURRENT_LIST_DIR}/../${header}" text)
  string(REGEX MATCHALL "#include \"[^\"]+" included "${text}")
  list(TRANSFORM included REPLACE "#include \"" "")
  list(APPEND waiting ${included})

  string(REPLACE "#include \"" "#include \"cenote/" text "${text}")
  set(copy "${CMAKE_INSTALL_PREFIX}/include/cenote/${header}")
  message(STATUS "Installing: $ENV{DESTDIR}${copy}")
  file(CONFIGURE OUTPUT "$ENV{DESTDIR}${copy}" CONTENT "@text@" @ONLY)
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${copy}")
endwhile()
