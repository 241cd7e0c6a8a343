# A toolchain file for Linux on 64-bit Arm, from Debian on x86-64. `./dev arm` unpacks the libraries.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
cmake_path(SET CMAKE_SYSROOT NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../.env/arm)
set(CMAKE_PREFIX_PATH /usr/lib/llvm-22)
# No package's script has run there, so nothing links the usual name to this build of OpenBLAS.
set(CMAKE_LIBRARY_PATH /usr/lib/aarch64-linux-gnu/openblas-openmp)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L ${CMAKE_SYSROOT})
