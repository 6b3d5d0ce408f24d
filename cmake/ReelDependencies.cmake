# Finds what the libraries are built on. Sets REEL_WITH_CUDA, and REEL_DEPENDENCY_DIRS: the folders of shared
# libraries that the loader might not search by itself.

find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenBLAS MODULE REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(PNG REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
set(reel_shared_libraries "${OpenBLAS_LIBRARY}")

include(ReelCuda)
if(REEL_WITH_CUDA)
  # cuDNN's folder goes first, as the toolkit's may hold another cuDNN.
  list(APPEND reel_shared_libraries
    "${CUDNN_LIBRARY}" "${CUDA_cudart_LIBRARY}" "${CUDA_nvrtc_LIBRARY}" "${CUDA_cublasLt_LIBRARY}")
endif()

set(REEL_DEPENDENCY_DIRS "")
foreach(library IN LISTS reel_shared_libraries)
  cmake_path(GET library PARENT_PATH folder)
  if(NOT folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES AND NOT folder IN_LIST REEL_DEPENDENCY_DIRS)
    list(APPEND REEL_DEPENDENCY_DIRS "${folder}")
  endif()
endforeach()
