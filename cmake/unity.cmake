# Compiles each folder of the target's sources as one translation unit. Most of a file's compile time
# goes into the templates of CLI11, fmt, Catch2 and the JSON library, which a folder then shares.
# Names in the anonymous namespaces of one folder must differ.
function(compile_by_folder target)
  if(NOT NMS_BENCH_UNITY)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE path)
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
