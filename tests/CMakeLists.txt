find_package(Catch2 REQUIRED)
find_package(hwy REQUIRED)

add_library(nms_test_support STATIC support/inputs.cpp support/main.cpp)
target_link_libraries(nms_test_support
  PUBLIC nms_harness Catch2::Catch2 fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(nms_test_support PUBLIC NMS_CATCH_MAJOR=${Catch2_VERSION_MAJOR})

# Every method must pass these. Each test program says which device's methods it runs them on.
add_library(nms_method_tests OBJECT
  methods/c_interface.cpp methods/conventions.cpp methods/device_count.cpp methods/differential.cpp methods/edges.cpp
  methods/extremes.cpp methods/heads.cpp methods/known_answers.cpp methods/measures.cpp methods/merging.cpp
  methods/operators.cpp methods/shapes.cpp
  methods/simple_call.cpp methods/variants.cpp)
target_link_libraries(nms_method_tests PUBLIC nms_test_support)
compile_by_folder(nms_method_tests)

add_executable(nms-cpu-tests
  unit/bitmask_layout.cpp unit/certificate.cpp unit/contest.cpp unit/cpu_methods.cpp
  unit/cpu_strategies.cpp unit/cpu_tuned.cpp unit/degenerate_boxes.cpp unit/edges.cpp
  unit/estimates.cpp unit/generators.cpp unit/heads.cpp unit/ieee_mode.cpp unit/image_cap.cpp
  unit/interface.cpp unit/rank_test.cpp unit/readers.cpp
  unit/replay.cpp unit/sampling.cpp unit/screened_test.cpp unit/search_boxes.cpp
  unit/small_groups.cpp unit/spatial_grid.cpp unit/truth.cpp)
target_link_libraries(nms-cpu-tests PRIVATE nms_method_tests hwy::hwy OpenMP::OpenMP_CXX)
compile_by_folder(nms-cpu-tests)
add_test(NAME cpu COMMAND nms-cpu-tests ~[outside] WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
# Catch2 2 cannot skip a test, so those that need files from outside the repository run apart.
add_test(NAME outside COMMAND nms-cpu-tests [outside] WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(outside PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped:")

add_executable(nms-checker-tests
  checker/conform.cpp checker/faulty_ports.cpp checker/merging.cpp checker/ports.cpp
  checker/shapes.cpp checker/verify.cpp unit/cpu_methods.cpp)
target_link_libraries(nms-checker-tests PRIVATE nms_test_support)
compile_by_folder(nms-checker-tests)
add_test(NAME checker COMMAND nms-checker-tests)

if(NMS_HAS_CUDA)
  add_executable(nms-gpu-tests gpu/edges.cpp gpu/gpu_methods.cpp gpu/heads.cpp gpu/partitions.cpp
                               gpu/streams.cpp gpu/tuned_paths.cpp)
  target_link_libraries(nms-gpu-tests PRIVATE nms_method_tests)
  compile_by_folder(nms-gpu-tests)
  add_test(NAME gpu COMMAND nms-gpu-tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(gpu PROPERTIES SKIP_RETURN_CODE 77)
endif()

add_executable(nms-bench-faulty support/faulty_main.cpp)
target_link_libraries(nms-bench-faulty PRIVATE nms_harness)

add_executable(nms-bench-faulty-heads support/faulty_head_main.cpp)
target_link_libraries(nms-bench-faulty-heads PRIVATE nms_harness)

add_executable(nms-bench-slowed support/slowed_main.cpp)
target_link_libraries(nms-bench-slowed PRIVATE nms_harness)

# Every method that runs here must give the committed baseline's answers.
add_test(NAME baseline-run COMMAND nms-bench run --samples 1 --json answers.json)
add_test(NAME baseline COMMAND nms-bench compare ${PROJECT_SOURCE_DIR}/reports/baselines/h100.json
                               answers.json --answers-only --allow-skipped)
set_tests_properties(baseline-run PROPERTIES FIXTURES_SETUP answers)
set_tests_properties(baseline PROPERTIES FIXTURES_REQUIRED answers)

# The system's interpreter, for which scripts/test installs pytest and what the tests import.
find_program(NMS_BENCH_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME cli COMMAND ${NMS_BENCH_PYTHON} -m pytest -q -rs tests/cli
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(cli PROPERTIES ENVIRONMENT NMS_BENCH_BUILD=${PROJECT_BINARY_DIR})

if(NMS_BENCH_INSTALL)
  add_test(NAME building COMMAND ${NMS_BENCH_PYTHON} -m pytest -q -rs tests/building
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(building PROPERTIES ENVIRONMENT NMS_BENCH_BUILD=${PROJECT_BINARY_DIR})
endif()

if(NMS_BENCH_BINDINGS)
  add_test(NAME python COMMAND ${Python_EXECUTABLE} -m pytest -q -rs tests/python
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(python PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()

# tests/python runs these.
enable_language(C)
add_executable(example-detect ${PROJECT_SOURCE_DIR}/examples/library/detect.c)
target_link_libraries(example-detect PRIVATE nms_algorithms)
if(NMS_HAS_CUDA)
  add_executable(example-detect-gpu ${PROJECT_SOURCE_DIR}/examples/library/detect.c)
  target_compile_definitions(example-detect-gpu PRIVATE ON_GPU)
  target_link_libraries(example-detect-gpu PRIVATE nms_algorithms CUDA::cudart_static)
endif()
