// NVRTC has no standard library. This stands in for the little of it that kernels use.
#pragma once

#define __builtin_memcpy memcpy  // NOLINT(bugprone-reserved-identifier)
#define NAN __int_as_float(0x7fc00000)
#define HUGE_VAL __longlong_as_double(0x7ff0000000000000)

namespace std {

using int16_t = short;
using int32_t = int;
using int64_t = long;
using uint8_t = unsigned char;
using uint16_t = unsigned short;
using uint32_t = unsigned;
using uint64_t = unsigned long;
using size_t = unsigned long;
enum class byte : unsigned char {};

using ::fabs;
using ::fma;
using ::sqrt;

template <class T, T constant>
struct integral_constant {
  constexpr T operator()() const { return constant; }
};

template <class A, class B>
inline constexpr bool is_same_v = false;
template <class A>
inline constexpr bool is_same_v<A, A> = true;
template <class T>
inline constexpr bool is_empty_v = __is_empty(T);
template <class T>
inline constexpr bool is_class_v = __is_class(T);
template <class T>
inline constexpr bool is_arithmetic_v = !is_class_v<T>;

template <bool condition, class Yes, class No>
struct conditional {
  using type = Yes;
};
template <class Yes, class No>
struct conditional<false, Yes, No> {
  using type = No;
};
template <bool condition, class Yes, class No>
using conditional_t = typename conditional<condition, Yes, No>::type;

// Headers for both sides name these in declarations.
template <class T, size_t count>
struct array {
  T elements[count];

  constexpr T& operator[](size_t n) { return elements[n]; }
  constexpr const T& operator[](size_t n) const { return elements[n]; }
};
template <class T>
class span;
template <class T>
class vector;

}  // namespace std
