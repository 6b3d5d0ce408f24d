# Decides REEL_WITH_CUDA from REEL_CUDA, and finds CUDA::cudart, CUDA::nvrtc, CUDA::cublasLt, CUDNN::cudnn and
# CUDNN::frontend. Kernels are compiled at run time by NVRTC, so CMake's CUDA language is never enabled.

set(reel_cudnn_version 9.19.0.56)
# 1.26 and earlier pass an f64 convolution its scaling factors as floats, and its result is then wrong.
set(reel_cudnn_frontend_version 1.29.1)
set(reel_cpu_hint "To build for the CPU alone, configure with -DREEL_CUDA=OFF, or set REEL_PRESET=cpu for ./run.")

set(REEL_WITH_CUDA OFF)
if(NOT REEL_CUDA)
  message(STATUS "Reel: building for the CPU alone (REEL_CUDA=${REEL_CUDA})")
  return()
endif()

find_package(CUDAToolkit QUIET)
if(NOT CUDAToolkit_FOUND)
  set(reel_toolkit_hint "Install CUDA 12.8 or later, and put its nvcc on PATH or set CUDAToolkit_ROOT.")
  string(TOUPPER "${REEL_CUDA}" reel_cuda_choice)
  if(NOT reel_cuda_choice STREQUAL "AUTO")
    message(FATAL_ERROR "REEL_CUDA is ${REEL_CUDA}, but no CUDA toolkit was found. ${reel_toolkit_hint}")
  elseif(EXISTS /dev/nvidiactl)
    message(WARNING "This machine has an NVIDIA GPU but no CUDA toolkit, so Reel will use the CPU. ${reel_toolkit_hint}")
  endif()
  message(STATUS "Reel: building for the CPU alone (no CUDA toolkit)")
  return()
endif()

set(reel_toolkit "The CUDA ${CUDAToolkit_VERSION} toolkit in ${CUDAToolkit_TARGET_DIR}")
if(CUDAToolkit_VERSION VERSION_LESS 12.8)
  message(FATAL_ERROR "${reel_toolkit} is too old: Reel needs 12.8 or later. ${reel_cpu_hint}")
endif()
foreach(library IN ITEMS cudart nvrtc cublasLt)
  if(NOT TARGET CUDA::${library})
    message(FATAL_ERROR "${reel_toolkit} lacks lib${library}.so. ${reel_cpu_hint}")
  endif()
  # Some versions of CMake add the driver's library, without which a program could then not start.
  set_target_properties(CUDA::${library} PROPERTIES INTERFACE_LINK_LIBRARIES "")
endforeach()

include(ReelWheel)

set(reel_cudnn_wheel nvidia-cudnn-cu${CUDAToolkit_VERSION_MAJOR})
reel_wheel_dir(reel_cudnn_dir ${reel_cudnn_wheel} ${reel_cudnn_version})
set(CUDNN_FALLBACK_ROOT "${reel_cudnn_dir}/nvidia/cudnn")
find_package(CUDNN 9 QUIET)
if(NOT CUDNN_FOUND AND REEL_INSTALL_CUDNN AND NOT CUDNN_LOCATION_GIVEN)
  reel_install_wheel(${reel_cudnn_wheel} ${reel_cudnn_version} "Or set CUDNN_ROOT to a cuDNN 9. ${reel_cpu_hint}")
  find_package(CUDNN 9 QUIET)
endif()
if(NOT CUDNN_FOUND AND CUDNN_LOCATION_GIVEN)
  message(FATAL_ERROR "There is no cuDNN 9 (cudnn_version.h and libcudnn.so.9) at ${CUDNN_LOCATION_GIVEN}.")
elseif(NOT CUDNN_FOUND)
  message(FATAL_ERROR
    "${reel_toolkit} was found, but no cuDNN 9. Install it (pip install ${reel_cudnn_wheel}), or configure with "
    "-DREEL_INSTALL_CUDNN=ON, or set CUDNN_ROOT (or CUDNN_INCLUDE_DIR and CUDNN_LIB_DIR). ${reel_cpu_hint}")
endif()

reel_wheel_dir(reel_frontend_dir nvidia-cudnn-frontend ${reel_cudnn_frontend_version})
set(CUDNN_FRONTEND_FALLBACK_ROOT "${reel_frontend_dir}")
find_package(CUDNN_FRONTEND ${reel_cudnn_frontend_version} QUIET)
if(NOT CUDNN_FRONTEND_FOUND)
  reel_install_wheel(nvidia-cudnn-frontend ${reel_cudnn_frontend_version}
    "Or set CUDNN_FRONTEND_ROOT to a checkout of NVIDIA's cudnn-frontend. ${reel_cpu_hint}")
  find_package(CUDNN_FRONTEND ${reel_cudnn_frontend_version} REQUIRED)
endif()

set(REEL_WITH_CUDA ON)
message(STATUS "Reel: building with CUDA ${CUDAToolkit_VERSION}, cuDNN ${CUDNN_VERSION} (${CUDNN_LIBRARY}) and "
  "cudnn-frontend ${CUDNN_FRONTEND_VERSION}")
