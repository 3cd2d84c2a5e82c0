// Highway's dispatch for a function template in 32 and 64 bits. Highway 1.0 exports only plain
// functions, so each of the two gets a name of its own.
#pragma once

// In the namespace of each SIMD target.
// NOLINTBEGIN(bugprone-macro-parentheses): a template's name cannot stand in them.
#define NMS_INSTANTIATE(function, Type32, Type64)   \
  constexpr auto& function##_32 = function<Type32>; \
  constexpr auto& function##_64 = function<Type64>
// NOLINTEND(bugprone-macro-parentheses)

// Under HWY_ONCE.
#define NMS_EXPORT(function) \
  HWY_EXPORT(function##_32); \
  HWY_EXPORT(function##_64)

// The best target's function for the size of Type.
#define NMS_DISPATCH(function, Type)              \
  [] {                                            \
    if constexpr (sizeof(Type) == 4) {            \
      return HWY_DYNAMIC_DISPATCH(function##_32); \
    } else {                                      \
      return HWY_DYNAMIC_DISPATCH(function##_64); \
    }                                             \
  }()
