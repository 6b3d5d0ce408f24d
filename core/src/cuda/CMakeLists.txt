if(NOT REEL_WITH_CUDA)
  target_sources(reel_core PRIVATE absent.cpp)
  return()
endif()

# NVRTC compiles kernels at run time from these headers, so their text goes into the library.
set(entries "")
foreach(header IN ITEMS
    kernels/element.h kernels/primitives.h kernels/reducers.h kernels/sequences.h cuda/device/generate.cuh
    cuda/device/indexing.cuh cuda/device/map.cuh cuda/device/max_pool.cuh cuda/device/reduce.cuh
    cuda/device/transfer.cuh cuda/device/walk.cuh)
  set(path "${PROJECT_SOURCE_DIR}/core/src/${header}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  file(READ "${path}" text)
  string(APPEND entries "{\"${header}\", R\"header(${text})header\"},\n")
endforeach()
configure_file(embedded_headers.cpp.in embedded_headers.cpp @ONLY)

target_sources(reel_core PRIVATE
  cudnn/convolution.cpp cudnn/activation.cpp cudnn/batch_norm.cpp cudnn/dropout.cpp cudnn/library.cpp
  cudnn/pooling.cpp cudnn/softmax.cpp
  generated/indexing.cpp generated/kernel.cpp generated/map.cpp generated/max_pool.cpp generated/reduce.cpp
  generated/sequence.cpp
  backend.cpp context.cpp cublas.cpp graph.cpp jit.cpp presence.cpp tuner.cpp
  "${CMAKE_CURRENT_BINARY_DIR}/embedded_headers.cpp")
target_link_libraries(reel_core PRIVATE "$<BUILD_INTERFACE:CUDA::cudart;CUDA::nvrtc;CUDA::cublasLt;CUDNN::cudnn;CUDNN::frontend>")

# Nearly all of this file is cudnn-frontend's set-up code, which takes long to optimize and gains nothing by it.
set_source_files_properties(cudnn/convolution.cpp TARGET_DIRECTORY reel_core PROPERTIES
  COMPILE_OPTIONS -O1 COMPILE_DEFINITIONS CUDNN_FRONTEND_SKIP_JSON_LIB)
