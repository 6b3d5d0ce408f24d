# Finds cuDNN 9 after find_package(CUDAToolkit). Gives CUDNN::cudnn, CUDNN_VERSION and CUDNN_LIBRARY.
#
# If CUDNN_ROOT, CUDNN_INCLUDE_DIR or CUDNN_LIB_DIR is set, as a CMake or an environment variable, only those folders
# are searched, and CUDNN_LOCATION_GIVEN quotes them. Otherwise the toolkit, the system, the packages of python3 and
# CUDNN_FALLBACK_ROOT are tried in turn. The header and the library always come from the same place.

include(FindPackageHandleStandardArgs)
include(ReelHeaderVersion)

set(CUDNN_LOCATION_GIVEN "")
foreach(variable IN ITEMS CUDNN_ROOT CUDNN_INCLUDE_DIR CUDNN_LIB_DIR)
  if(NOT ${variable})
    set(${variable} "$ENV{${variable}}")
  endif()
  if(${variable})
    string(STRIP "${CUDNN_LOCATION_GIVEN} ${variable}=${${variable}}" CUDNN_LOCATION_GIVEN)
  endif()
endforeach()

if(CUDNN_ROOT)
  set(cudnn_roots "${CUDNN_ROOT}")
elseif(CUDNN_LOCATION_GIVEN)
  set(cudnn_roots ${CUDNN_INCLUDE_DIR} ${CUDNN_LIB_DIR})
  list(TRANSFORM cudnn_roots APPEND "/..")
else()
  execute_process(
    COMMAND python3 -c "import nvidia.cudnn as package; print(*package.__path__, sep=';', end='')"
    OUTPUT_VARIABLE cudnn_python_roots
    ERROR_QUIET)
  set(cudnn_roots
    ${CUDAToolkit_TARGET_DIR} ${CMAKE_PREFIX_PATH} $ENV{CONDA_PREFIX} /usr/local /usr ${cudnn_python_roots}
    ${CUDNN_FALLBACK_ROOT})
endif()

set(CUDNN_LIBRARY "")
foreach(root IN LISTS cudnn_roots)
  set(cudnn_include_dirs "${root}/include" "${root}/include/${CMAKE_LIBRARY_ARCHITECTURE}")
  set(cudnn_lib_dirs "${root}/lib/${CMAKE_LIBRARY_ARCHITECTURE}" "${root}/lib64" "${root}/lib")
  if(CUDNN_INCLUDE_DIR)
    set(cudnn_include_dirs "${CUDNN_INCLUDE_DIR}")
  endif()
  if(CUDNN_LIB_DIR)
    set(cudnn_lib_dirs "${CUDNN_LIB_DIR}")
  endif()
  unset(cudnn_headers)
  unset(cudnn_library)
  find_path(cudnn_headers cudnn_version.h PATHS ${cudnn_include_dirs} NO_DEFAULT_PATH NO_CACHE)
  # By its versioned name, the only one that the wheel has.
  find_file(cudnn_library libcudnn.so.9 PATHS ${cudnn_lib_dirs} NO_DEFAULT_PATH NO_CACHE)
  reel_header_version(CUDNN_VERSION "${cudnn_headers}/cudnn_version.h" CUDNN_MAJOR CUDNN_MINOR CUDNN_PATCHLEVEL)
  if(cudnn_library AND CUDNN_VERSION MATCHES "^9\\.")
    set(CUDNN_LIBRARY "${cudnn_library}")
    break()
  endif()
endforeach()

find_package_handle_standard_args(CUDNN REQUIRED_VARS CUDNN_LIBRARY VERSION_VAR CUDNN_VERSION)
if(CUDNN_FOUND AND NOT TARGET CUDNN::cudnn)
  add_library(CUDNN::cudnn SHARED IMPORTED)
  set_target_properties(CUDNN::cudnn PROPERTIES IMPORTED_LOCATION "${CUDNN_LIBRARY}" IMPORTED_SONAME libcudnn.so.9)
  target_include_directories(CUDNN::cudnn INTERFACE "${cudnn_headers}")
  target_link_libraries(CUDNN::cudnn INTERFACE CUDA::cudart)
endif()
