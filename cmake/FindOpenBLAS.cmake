# Finds OpenBLAS and its cblas.h. Gives OpenBLAS::OpenBLAS and OpenBLAS_LIBRARY.
#
# Debian's OpenMP variant comes first: it shares Reel's threads, where the others would compete with them.

include(FindPackageHandleStandardArgs)

find_path(OpenBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas-openmp openblas)
find_library(OpenBLAS_LIBRARY openblas PATH_SUFFIXES openblas-openmp)
mark_as_advanced(OpenBLAS_INCLUDE_DIR OpenBLAS_LIBRARY)

find_package_handle_standard_args(OpenBLAS REQUIRED_VARS OpenBLAS_LIBRARY OpenBLAS_INCLUDE_DIR)
if(OpenBLAS_FOUND AND NOT TARGET OpenBLAS::OpenBLAS)
  add_library(OpenBLAS::OpenBLAS UNKNOWN IMPORTED)
  set_target_properties(OpenBLAS::OpenBLAS PROPERTIES IMPORTED_LOCATION "${OpenBLAS_LIBRARY}")
  target_include_directories(OpenBLAS::OpenBLAS INTERFACE "${OpenBLAS_INCLUDE_DIR}")
endif()
