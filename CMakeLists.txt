cmake_minimum_required(VERSION 3.25)
project(nms_bench VERSION 0.1.0 LANGUAGES CXX)

option(NMS_BENCH_CUDA "Build the GPU methods if there is a CUDA toolkit" ON)
option(NMS_BENCH_HARNESS "Build the nms-bench program as well as the library" ${PROJECT_IS_TOP_LEVEL})
option(NMS_BENCH_TESTS "Build the tests" ${NMS_BENCH_HARNESS})
option(NMS_BENCH_BINDINGS "Build the Python package; needs nanobind" OFF)
option(NMS_BENCH_INSTALL "Add the rules for cmake --install and CPack" ${PROJECT_IS_TOP_LEVEL})
option(NMS_BENCH_UNITY "Compile each folder of the harness and the tests as one file" ON)
option(NMS_BENCH_ALL_GPUS "With no GPU present, build for every GPU from sm_75, and not only from sm_90" ON)
option(NMS_BENCH_SANITIZE "Build the library and the readers with AddressSanitizer and UBSan" OFF)
option(NMS_BENCH_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# A parent project without a build type would get a library that is about 50 times as slow.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  add_compile_options(-O3)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(cmake/cuda.cmake)

add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12")
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>) # It misfires inside std::string.
endif()
if(NMS_BENCH_WERROR)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-Werror>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings;-Xcompiler=-Werror>")
endif()

include(cmake/dependencies.cmake)
include(cmake/licences.cmake)
include(cmake/unity.cmake)
add_subdirectory(algorithms)

if(NMS_BENCH_HARNESS)
  add_subdirectory(datasets)
  add_subdirectory(reports)
  add_subdirectory(harness)
  add_subdirectory(examples)
endif()

if(NMS_BENCH_SANITIZE)
  foreach(target nms_algorithms nms_datasets)
    target_compile_options(${target} PRIVATE
      "$<$<COMPILE_LANGUAGE:CXX>:-O1;-g1;-fsanitize=address,undefined;-fno-sanitize-recover=all>"
      $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-maybe-uninitialized>) # It then misfires inside <regex>.
    target_link_options(${target} INTERFACE -fsanitize=address,undefined)
  endforeach()
endif()

if(NMS_BENCH_BINDINGS)
  add_subdirectory(python)
endif()

if(NMS_BENCH_INSTALL)
  include(cmake/install.cmake)
endif()

if(NMS_BENCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
