# The recorded sets are linked into the program, so that it finds them wherever it is copied.
set(recorded_sets deploy crowd anchors validation batch mosaic sliced)
foreach(name IN LISTS recorded_sets)
  string(APPEND recorded_list "NMS_RECORDED(${name}, \"${CMAKE_CURRENT_SOURCE_DIR}/recorded/${name}.npz\")\n")
  list(APPEND recorded_files ${CMAKE_CURRENT_SOURCE_DIR}/recorded/${name}.npz)
endforeach()
file(CONFIGURE OUTPUT recorded_sets.inc CONTENT "@recorded_list@")
set(recorded_head ${CMAKE_CURRENT_SOURCE_DIR}/recorded/coco32.npz)
list(APPEND recorded_files ${recorded_head})
file(CONFIGURE OUTPUT recorded_head.inc CONTENT "NMS_RECORDED(coco32, \"@recorded_head@\")\n")
set_source_files_properties(recorded/recorded.cpp PROPERTIES OBJECT_DEPENDS "${recorded_files}"
                            SKIP_UNITY_BUILD_INCLUSION ON)

add_library(nms_datasets
  bounding_boxes.cpp box_set.cpp catalog.cpp
  columns/boxes.cpp columns/claims.cpp columns/column_list.cpp columns/fields.cpp columns/ids.cpp
  columns/listed_words.cpp columns/outline_names.cpp columns/precision.cpp columns/reals.cpp
  columns/roles.cpp columns/settle_roles.cpp columns/suggest_columns.cpp columns/table.cpp
  columns/unused_columns.cpp
  formats/array.cpp formats/csv_writer.cpp formats/file.cpp formats/file_bytes.cpp formats/folder.cpp
  formats/box_cells.cpp formats/json.cpp formats/json_rows.cpp formats/npy.cpp formats/npz.cpp formats/npz_writer.cpp
  formats/printout.cpp formats/row_list.cpp formats/side_file.cpp formats/table_start.cpp formats/zip.cpp
  formats/text_reader.cpp formats/text_table.cpp formats/yolo_head.cpp formats/yolo_labels.cpp
  formats/head_hints.cpp formats/json_masks.cpp formats/mask_array.cpp formats/recorded_settings.cpp
  heads/catalog.cpp heads/coco32.cpp heads/generator.cpp heads/head_set.cpp heads/head_writer.cpp
  images/catalog.cpp images/gradient.cpp images/image.cpp images/jpeg.cpp images/netpbm.cpp
  images/orientation.cpp images/overlay.cpp images/png.cpp images/scenes.cpp
  recorded/recorded.cpp
  synthetic/aerial.cpp synthetic/generators.cpp synthetic/shapes.cpp)
target_include_directories(nms_datasets PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(nms_datasets
  PUBLIC nms_algorithms
  PRIVATE fmt::fmt JPEG::JPEG nlohmann_json::nlohmann_json nms_utf8proc PNG::PNG ZLIB::ZLIB)
compile_by_folder(nms_datasets)
