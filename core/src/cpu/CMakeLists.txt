reel_sources(sources *.cpp)
target_sources(reel_core PRIVATE ${sources})

include(CheckCXXSourceRuns)
check_cxx_source_runs("int main() { return __builtin_cpu_supports(\"x86-64-v3\") ? 0 : 1; }" REEL_HOST_HAS_AVX2)
option(REEL_AVX2 "Build the CPU kernels for AVX2 processors" ${REEL_HOST_HAS_AVX2})

# The loops vectorize only if math may leave errno and the exception flags alone. No value changes.
set(options -fno-math-errno -fno-trapping-math)
if(REEL_AVX2)
  list(APPEND options -march=x86-64-v3)
endif()
set_source_files_properties(${sources} TARGET_DIRECTORY reel_core PROPERTIES COMPILE_OPTIONS "${options}")
