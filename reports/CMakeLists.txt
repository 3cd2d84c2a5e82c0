# The templates are linked into the program.
file(GLOB templates CONFIGURE_DEPENDS templates/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${templates})
foreach(path IN LISTS templates)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND template_list "{\"${name}\", R\"template(${text})template\"},\n")
endforeach()
file(CONFIGURE OUTPUT templates.inc CONTENT "@template_list@" @ONLY)

add_library(nms_reports
  atomic_file.cpp columns.cpp csv.cpp identity.cpp join.cpp json.cpp json_reader.cpp outputs.cpp
  peers_table.cpp problems.cpp render.cpp rules.cpp setting_sweep.cpp setting_table.cpp speedups.cpp table.cpp
  text.cpp timing.cpp
  gate/comparison.cpp gate/rank_test.cpp gate/result_index.cpp gate/summary.cpp
  page/baseline.cpp page/matrix.cpp
  page/axis.cpp page/bars.cpp page/canvas.cpp page/curves.cpp page/families.cpp page/frontier.cpp
  page/lead.cpp page/line_chart.cpp page/page.cpp page/survey.cpp page/tables.cpp
  page/setting_chart.cpp page/trade_offs.cpp)
target_include_directories(nms_reports
  PUBLIC ${PROJECT_SOURCE_DIR}
  PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(nms_reports SYSTEM PRIVATE ${NMS_MUSTACHE_INCLUDE})
target_link_libraries(nms_reports PRIVATE nms_algorithms fmt::fmt nlohmann_json::nlohmann_json)
compile_by_folder(nms_reports)
