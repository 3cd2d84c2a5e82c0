add_custom_target(nms_commit
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DHEADER=${CMAKE_CURRENT_BINARY_DIR}/commit.hpp
          -P ${PROJECT_SOURCE_DIR}/cmake/commit.cmake
  BYPRODUCTS commit.hpp)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS conformance/field.json)
file(READ conformance/field.json field_cases)
file(CONFIGURE OUTPUT field_cases.inc CONTENT "R\"json(@field_cases@)json\"" @ONLY)

add_library(nms_harness
  backends/backend.cpp backends/host.cpp
  boxes/class_shift.cpp boxes/contenders.cpp boxes/prepared_call.cpp
  checking/any_order.cpp checking/certificate.cpp checking/hashes.cpp checking/listing.cpp
  checking/oracle.cpp checking/replay.cpp checking/score_bounds.cpp checking/variant_oracle.cpp
  cli/apply.cpp cli/cli.cpp cli/compare.cpp cli/export.cpp cli/files.cpp cli/list.cpp
  cli/options.cpp cli/report.cpp cli/rule_options.cpp cli/run.cpp cli/sweep.cpp
  cli/entries.cpp cli/onnx_answer.cpp cli/read_options.cpp
  contest.cpp machine.cpp
  cli/conform.cpp cli/inspect.cpp cli/verify.cpp
  conformance/built_cases.cpp conformance/child.cpp conformance/command.cpp
  conformance/conformance.cpp conformance/examiner.cpp conformance/fresh_cases.cpp conformance/inference.cpp
  conformance/isolated.cpp conformance/shrink.cpp conformance/small_cases.cpp conformance/suite.cpp
  conformance/summary.cpp
  diagnosis/deviations.cpp diagnosis/difference.cpp diagnosis/drawing.cpp diagnosis/explanation.cpp
  diagnosis/fitting.cpp diagnosis/inspection.cpp diagnosis/leniency.cpp diagnosis/model.cpp
  diagnosis/other_rules.cpp diagnosis/pair_judge.cpp diagnosis/sample.cpp diagnosis/test_case.cpp
  plugins/plugin.cpp
  quality/annotations.cpp quality/average_precision.cpp quality/entries.cpp quality/label_folder.cpp
  quality/truth.cpp
  edges/contenders.cpp edges/oracle.cpp edges/prepared_call.cpp cli/edges.cpp cli/selection.cpp
  cli/gate.cpp gate/rounds.cpp gate/side_process.cpp gate/sides.cpp
  running/interrupt.cpp running/processes.cpp running/record.cpp
  timing/bandwidth.cpp timing/forecast.cpp timing/sampler.cpp timing/stopwatch.cpp)
add_dependencies(nms_harness nms_commit)
target_include_directories(nms_harness PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(nms_harness
  PUBLIC nms_algorithms nms_datasets nms_reports
  PRIVATE benchmark::benchmark CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json OpenSSL::Crypto
          Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(nms_harness PRIVATE
  NMS_VERSION="${PROJECT_VERSION}"
  NMS_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}"
  NMS_BUILD_TYPE="$<CONFIG>")
if(NMS_HAS_CUDA)
  target_sources(nms_harness PRIVATE backends/cuda.cpp)
endif()
compile_by_folder(nms_harness)

add_executable(nms-bench cli/main.cpp)
target_link_libraries(nms-bench PRIVATE nms_harness)
