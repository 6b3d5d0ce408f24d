reel_sources(sources src/tensor/*.cpp src/expr/*.cpp src/ops/*.cpp src/runtime/*.cpp src/plan/*.cpp)
reel_sources(nested src/ops/recurrent/*.cpp src/plan/passes/*.cpp src/plan/fusion/*.cpp)
reel_add_library(core SOURCES ${sources} ${nested} PRIVATE_DEPS OpenBLAS::OpenBLAS OpenMP::OpenMP_CXX)

add_subdirectory(src/cpu)
add_subdirectory(src/cuda)
add_subdirectory(src/io)
