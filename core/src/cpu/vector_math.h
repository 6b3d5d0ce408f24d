#pragma once

#include <cmath>

// glibc has vector forms of these, good to 4 ulp, but declares them only under -ffast-math, which would give up NaN.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#if __GLIBC_PREREQ(2, 35)
extern "C" {
[[gnu::simd("notinbranch")]] float expf(float) noexcept;
[[gnu::simd("notinbranch")]] float expm1f(float) noexcept;
[[gnu::simd("notinbranch")]] float logf(float) noexcept;
[[gnu::simd("notinbranch")]] float log1pf(float) noexcept;
[[gnu::simd("notinbranch")]] float sinf(float) noexcept;
[[gnu::simd("notinbranch")]] float cosf(float) noexcept;
[[gnu::simd("notinbranch")]] float tanhf(float) noexcept;
[[gnu::simd("notinbranch")]] float erff(float) noexcept;
[[gnu::simd("notinbranch")]] float erfcf(float) noexcept;
[[gnu::simd("notinbranch")]] float exp2f(float) noexcept;
[[gnu::simd("notinbranch")]] float log2f(float) noexcept;
[[gnu::simd("notinbranch")]] float log10f(float) noexcept;
[[gnu::simd("notinbranch")]] float tanf(float) noexcept;
[[gnu::simd("notinbranch")]] float asinf(float) noexcept;
[[gnu::simd("notinbranch")]] float acosf(float) noexcept;
[[gnu::simd("notinbranch")]] float atanf(float) noexcept;
[[gnu::simd("notinbranch")]] float sinhf(float) noexcept;
[[gnu::simd("notinbranch")]] float coshf(float) noexcept;
[[gnu::simd("notinbranch")]] float asinhf(float) noexcept;
[[gnu::simd("notinbranch")]] float acoshf(float) noexcept;
[[gnu::simd("notinbranch")]] float atanhf(float) noexcept;
}
#endif
#endif
