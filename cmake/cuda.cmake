# Enables CUDA where there is a toolkit, and sets NMS_HAS_CUDA.
set(NMS_HAS_CUDA OFF)
if(NMS_BENCH_CUDA)
  # The toolkit's installer leaves nvcc off PATH.
  if(NOT DEFINED ENV{CUDACXX})
    find_program(NMS_BENCH_NVCC nvcc PATHS /usr/local/cuda/bin)
    if(NMS_BENCH_NVCC AND NOT CMAKE_CUDA_COMPILER)
      set(CMAKE_CUDA_COMPILER ${NMS_BENCH_NVCC} CACHE FILEPATH "CUDA compiler")
    endif()
  endif()
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(NOT NMS_BENCH_CUDA OR NOT CMAKE_CUDA_COMPILER)
  message(STATUS "Building without CUDA: the GPU methods will be listed as skipped")
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  RESULT_VARIABLE no_gpu OUTPUT_VARIABLE capabilities ERROR_QUIET)
  string(REPLACE "." "" capabilities "${capabilities}")
  string(REGEX MATCHALL "[0-9]+" CMAKE_CUDA_ARCHITECTURES "${capabilities}")
  list(REMOVE_DUPLICATES CMAKE_CUDA_ARCHITECTURES)
  if(no_gpu OR NOT CMAKE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90) # The last also embeds PTX, for later GPUs.
  endif()
endif()

enable_language(CUDA)
if(CMAKE_VERSION VERSION_LESS 3.25.2) # Debian 12's CMake does not know nvcc's flag for C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
find_package(CUDAToolkit 12.0 REQUIRED)
message(STATUS "Building CUDA for architectures ${CMAKE_CUDA_ARCHITECTURES}")
set(NMS_HAS_CUDA ON)
