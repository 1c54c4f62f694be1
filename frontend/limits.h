// How large a program may be. docs/limits.md lists these for users.

#ifndef YOLK_FRONTEND_LIMITS_H_
#define YOLK_FRONTEND_LIMITS_H_

namespace yolk::frontend {

// Parentheses, calls, subscripts, lists and struct literals inside each other,
// and likewise blocks. A chain of operators or of `else if` does not nest,
// however long it is.
inline constexpr int kMaxNesting = 1000;
// With every call inlined: loops and branches inside each other that are left
// to run time.
inline constexpr int kMaxRunTimeNesting = 64;
// Expressions in one source text. A tensor literal counts as one.
inline constexpr int kMaxExpressions = 2'000'000;

// Structs inside each other, and the fields of a struct at all its levels.
inline constexpr int kMaxStructDepth = 64;
inline constexpr int kMaxStructFields = 65'536;

// With every call inlined: distinct operations, and expressions visited.
inline constexpr int kMaxOperations = 500'000;
inline constexpr int kMaxInlinedExpressions = 10'000'000;

// What a length is planned for when nothing tells how long it will be: long
// enough for vectors, and too short for threads.
inline constexpr int kUsualLength = 256;

// Literals are computed in f64, which holds every whole number below this.
inline constexpr double kExactIntegers = 0x1p53;

}  // namespace yolk::frontend

#endif  // YOLK_FRONTEND_LIMITS_H_
