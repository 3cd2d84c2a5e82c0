// The instruction sets that Highway compiles for. Include this before any Highway header.
#pragma once

// The linter sees all of the code in a single target.
#ifdef __clang_analyzer__
#define HWY_COMPILE_ONLY_STATIC
#endif

// Other targets would lengthen the build without adding an instruction that this code uses.
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
