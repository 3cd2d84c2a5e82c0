add_library(nms_reports atomic_file.cpp json.cpp table.cpp text.cpp timing.cpp)
target_include_directories(nms_reports PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(nms_reports PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
