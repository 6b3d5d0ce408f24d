if(NOT REEL_WITH_CUDA)
  target_sources(reel_core PRIVATE absent.cpp)
  return()
endif()

# NVRTC compiles kernels at run time from these headers, so their text goes into the library.
set(entries "")
reel_sources(paths "${PROJECT_SOURCE_DIR}/core/src/kernels/*.h" device/*.cuh)
foreach(path IN LISTS paths)
  cmake_path(RELATIVE_PATH path BASE_DIRECTORY "${PROJECT_SOURCE_DIR}/core/src" OUTPUT_VARIABLE header)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(READ "${path}" text)
  string(APPEND entries "{\"${header}\", R\"header(${text})header\"},\n")
endforeach()
configure_file(embedded_headers.cpp.in embedded_headers.cpp @ONLY)

reel_sources(sources *.cpp cudnn/*.cpp generated/*.cpp)
list(FILTER sources EXCLUDE REGEX "/absent\\.cpp$")
target_sources(reel_core PRIVATE ${sources} "${CMAKE_CURRENT_BINARY_DIR}/embedded_headers.cpp")
target_link_libraries(reel_core PRIVATE "$<BUILD_INTERFACE:CUDA::cudart;CUDA::nvrtc;CUDA::cublasLt;CUDNN::cudnn;CUDNN::frontend>")

# Nearly all of this file is cudnn-frontend's set-up code, which takes long to optimize and gains nothing by it.
set_source_files_properties(cudnn/graph_api.cpp TARGET_DIRECTORY reel_core PROPERTIES COMPILE_OPTIONS -O1)
