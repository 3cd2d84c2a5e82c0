// The instruction sets that Highway compiles for. Include this before any Highway header.
#pragma once

// One target shows a linter all of the code.
#ifdef __clang_analyzer__
#define HWY_COMPILE_ONLY_STATIC
#endif

// Any other would lengthen the build and add no instruction that this code uses.
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
