# The header-only box types. Whoever runs their pair test must not fuse multiply-adds; a user of
# the installed library does not, and keeps their own arithmetic.
add_library(nms_box_types INTERFACE)
target_include_directories(nms_box_types INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR};${CMAKE_CURRENT_SOURCE_DIR}/include>")
target_compile_features(nms_box_types INTERFACE cxx_std_20)
target_compile_options(nms_box_types INTERFACE
  $<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>>
  $<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-ffp-contract=off>>)

file(GLOB cpu_methods CONFIGURE_DEPENDS c/*.cpp cpu/*.cpp cpu/tuned/*.cpp edges/*.cpp
                                        heads/*.cpp policies/*.cpp shapes/*.cpp)
add_library(nms_algorithms algorithm.cpp class_shift.cpp convention.cpp device_memory.cpp
                           ieee_mode.cpp input_checks.cpp parameters.cpp registry.cpp rule.cpp
                           suppress.cpp variant.cpp operators/operators.cpp ${cpu_methods})
add_library(nms_bench::algorithms ALIAS nms_algorithms)
target_link_libraries(nms_algorithms PUBLIC nms_box_types PRIVATE hwy::hwy OpenMP::OpenMP_CXX)
# This lets loops with comparisons vectorise, and changes no value.
target_compile_options(nms_algorithms PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-trapping-math>)

if(NMS_HAS_CUDA)
  file(GLOB cuda_methods CONFIGURE_DEPENDS cuda/*.cu edges/*.cu heads/*.cu policies/*.cu
                                           shapes/*.cu)
  target_sources(nms_algorithms PRIVATE ${cuda_methods} class_shift.cu cuda/steps/ranked_rows.cu
                                        cuda/steps/partition.cpp cuda/steps/runtime.cu
                                        cuda/steps/score_filter.cu cuda/tuned/other_rules.cu
                                        cuda/tuned/capped_launch.cu
                                        operators/steps.cu)
  target_compile_definitions(nms_algorithms PUBLIC NMS_HAS_CUDA)
  target_link_libraries(nms_algorithms PUBLIC CUDA::cudart_static)
else()
  target_sources(nms_algorithms PRIVATE without_cuda.cpp)
endif()
