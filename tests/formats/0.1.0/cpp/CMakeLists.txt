# A file for each header that release 0.1.0 named as the library's face. Each includes no other
# header of the library, and is written against that release, so it must never need a change.
cmake_minimum_required(VERSION 3.25)
project(release LANGUAGES CXX)

find_package(cenote 0.1 REQUIRED)
add_executable(release main.cpp
  read.cpp models.cpp model_data.cpp complete_rows.cpp fit.cpp summary.cpp predict.cpp fit_file.cpp)
target_compile_options(release PRIVATE -O0 -UNDEBUG)
target_link_libraries(release PRIVATE cenote::cenote)
