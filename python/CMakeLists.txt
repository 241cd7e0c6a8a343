find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_core PRIVATE $<IF:$<BOOL:${SKBUILD}>,cenote_shared,cenote_report> cereal_headers)
cenote_compile_options(_core)
cenote_compile_by_folder(_core)
# Another package may bring another LLVM into the process.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

# The build tree's python/ can be put on the PYTHONPATH.
set(package ${CMAKE_CURRENT_BINARY_DIR}/cenote)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS cenote/*.py cenote/*.pyi cenote/py.typed)
foreach(module IN LISTS modules)
  get_filename_component(name ${module} NAME)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()
