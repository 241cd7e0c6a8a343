# What only building Cenote needs.
find_package(CLI11 REQUIRED)
find_program(ANTLR_TOOL antlr4 REQUIRED)

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=lld CENOTE_HAS_LLD)
if(CENOTE_HAS_LLD)
  add_link_options(-fuse-ld=lld)
endif()
