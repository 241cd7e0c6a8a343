# What builds and lints Cenote. ./dev installs it into .env/build.
name: cenote
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-64=14.4.0
  - binutils=2.46.1
  - sysroot_linux-64=2.28  # the oldest glibc that what is built here runs on
  - cmake=4.4.4
  - ninja=1.13.2
  - llvmdev=22.1.0
  - lld=22.1.0
  - clang-format=22.1.0
  - clang-tools=22.1.0
  - clang-22=22.1.0  # for clang-tidy's headers, the sanitizers and libFuzzer
  # The ANTLR runtime exists only at 4.13.1, and it ships GoogleTest 1.11's files.
  - antlr=4.13.1
  - antlr-cpp-runtime=4.13.1
  - gtest=1.11.0
  - gmock=1.11.0
  - eigen=5.0.1
  - openblas=0.3.34=openmp*  # the build with pthreads starts threads in every process that loads it
  - libboost-headers=1.91.0
  - cereal=1.3.2
  - cli11=2.7.2
  - libiconv=1.18
  - libutf8proc=2.11.3
  - fmt=12.2.0
  - fast_float=8.1.0
  - nlohmann_json=3.12.0
  - libnetcdf=4.10.1
  - tomlplusplus=3.3.0
  - pcre2=10.47
  - cadical=2.1.3
  # LLVM's CMake files look for these, and would otherwise find the system's.
  - zlib=1.3.2
  - zstd=1.5.7
  - libxml2-devel=2.15.4
