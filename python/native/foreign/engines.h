// NumPy's two usual sources of random bits, on a state of 32-bit words that are
// held as f64, so that a program can carry it like any array.

#ifndef YOLK_PYTHON_NATIVE_FOREIGN_ENGINES_H_
#define YOLK_PYTHON_NATIVE_FOREIGN_ENGINES_H_

#include <bit>
#include <cstdint>

namespace yolk::python {

// NumPy's bitgen_t, from which its distributions draw.
struct Bits {
  template <typename Engine>
  explicit Bits(Engine& source)
      : engine(&source),
        next_64([](void* e) { return static_cast<Engine*>(e)->Next64(); }),
        next_32([](void* e) { return static_cast<Engine*>(e)->Next32(); }),
        next_double(
            [](void* e) { return static_cast<Engine*>(e)->NextDouble(); }) {}

  void* engine;
  uint64_t (*next_64)(void*);
  uint32_t (*next_32)(void*);
  double (*next_double)(void*);
  uint64_t (*next_raw)(void*) = nullptr;  // No distribution uses it.
};

// The words are the state and the increment, lowest first; whether half of the
// last draw is left; and that half. They are up to date once it is destroyed.
class Pcg64 {
 public:
  static constexpr int kWords = 10;

  // `words` is a copy of `before`, which the processor can read sooner.
  Pcg64(const double* before, double* words)
      : words_(words), state_(Wide(before)), increment_(Wide(before + 4)) {}
  Pcg64(const Pcg64&) = delete;
  ~Pcg64() {
    for (int i = 0; i < 4; ++i)
      words_[i] = static_cast<uint32_t>(state_ >> (32 * i));
  }

  uint64_t Next64() {
    constexpr __uint128_t kMultiplier =
        __uint128_t{2549297995355413924} << 64 | 4865540595714422341;
    state_ = state_ * kMultiplier + increment_;
    return std::rotr(static_cast<uint64_t>(state_ >> 64 ^ state_),
                     static_cast<int>(state_ >> 122));
  }

  uint32_t Next32() {
    double &has_half = words_[8], &half = words_[9];
    has_half = 1 - has_half;
    if (has_half == 0) return static_cast<uint32_t>(half);
    const uint64_t both = Next64();
    half = static_cast<uint32_t>(both >> 32);
    return static_cast<uint32_t>(both);
  }

  double NextDouble() { return static_cast<double>(Next64() >> 11) * 0x1p-53; }

 private:
  static __uint128_t Wide(const double* words) {
    __uint128_t wide = 0;
    for (int i = 3; i >= 0; --i)
      wide = wide << 32 | static_cast<uint32_t>(words[i]);
    return wide;
  }

  double* words_;
  __uint128_t state_;
  const __uint128_t increment_;
};

// The Mersenne Twister. The words are its key and then its position in that.
class Mt19937 {
 public:
  static constexpr int kWords = 625;

  Mt19937(const double* before, double* words)
      : words_(words), position_(static_cast<uint32_t>(before[kKey])) {}
  Mt19937(const Mt19937&) = delete;
  ~Mt19937() { words_[kKey] = position_; }

  uint32_t Next32() {
    if (position_ >= kKey) Twist();
    uint32_t y = Word(position_++);
    y ^= y >> 11;
    y ^= y << 7 & 0x9d2c5680;
    y ^= y << 15 & 0xefc60000;
    return y ^ y >> 18;
  }

  uint64_t Next64() {
    const uint64_t high = Next32();
    return high << 32 | Next32();
  }

  double NextDouble() {
    const int64_t high = Next32() >> 5;
    return static_cast<double>(high << 26 | Next32() >> 6) * 0x1p-53;
  }

 private:
  static constexpr uint32_t kKey = 624, kShift = 397;

  uint32_t Word(uint32_t i) const {
    return static_cast<uint32_t>(words_[i < kKey ? i : i - kKey]);
  }

  void Twist() {
    for (uint32_t i = 0; i < kKey; ++i) {
      const uint32_t y = (Word(i) & 0x80000000) | (Word(i + 1) & 0x7fffffff);
      words_[i] = Word(i + kShift) ^ y >> 1 ^ (y & 1) * 0x9908b0df;
    }
    position_ = 0;
  }

  double* words_;
  uint32_t position_;
};

}  // namespace yolk::python

#endif  // YOLK_PYTHON_NATIVE_FOREIGN_ENGINES_H_
