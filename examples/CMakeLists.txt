# Each becomes NAME.so beside the program.
function(add_plugin name source rounding_flag)
  add_library(${name} MODULE ${source})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/harness/plugins)
  target_compile_options(${name} PRIVATE ${rounding_flag})
  set_target_properties(${name} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

add_plugin(cpu_plugin cpu_plugin.cpp -ffp-contract=off)
add_plugin(soft_plugin soft_plugin.cpp -ffp-contract=off)
if(NMS_HAS_CUDA)
  add_plugin(cuda_plugin cuda_plugin.cu -fmad=false)
endif()

# library/ is built against the installed package. This only tells the linter how to compile it.
add_library(nms_library_examples OBJECT EXCLUDE_FROM_ALL
  library/one_line.cpp $<$<BOOL:${NMS_HAS_CUDA}>:library/own_stream.cpp>)
target_link_libraries(nms_library_examples PRIVATE nms_algorithms)
