# Finds NVIDIA's header-only cudnn-frontend after find_package(CUDNN): in CUDNN_FRONTEND_ROOT, in
# CUDNN_FRONTEND_FALLBACK_ROOT, or in the system. Gives CUDNN::frontend and CUDNN_FRONTEND_VERSION.

include(FindPackageHandleStandardArgs)
include(ReelHeaderVersion)

unset(cudnn_frontend_headers)
find_path(cudnn_frontend_headers cudnn_frontend.h HINTS "${CUDNN_FRONTEND_FALLBACK_ROOT}/include" NO_CACHE)
reel_header_version(CUDNN_FRONTEND_VERSION "${cudnn_frontend_headers}/cudnn_frontend_version.h"
  CUDNN_FRONTEND_MAJOR_VERSION CUDNN_FRONTEND_MINOR_VERSION CUDNN_FRONTEND_PATCH_VERSION)

find_package_handle_standard_args(CUDNN_FRONTEND
  REQUIRED_VARS cudnn_frontend_headers
  VERSION_VAR CUDNN_FRONTEND_VERSION)
if(CUDNN_FRONTEND_FOUND AND NOT TARGET CUDNN::frontend)
  add_library(CUDNN::frontend INTERFACE IMPORTED)
  target_include_directories(CUDNN::frontend SYSTEM INTERFACE "${cudnn_frontend_headers}")
  target_link_libraries(CUDNN::frontend INTERFACE CUDNN::cudnn CUDA::nvrtc ${CMAKE_DL_LIBS})
endif()
