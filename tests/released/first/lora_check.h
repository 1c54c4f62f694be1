/* Inputs for the workload lora, and a test of its result by plain loops. */

#ifndef YOLK_TESTS_PACKAGES_LORA_CHECK_H_
#define YOLK_TESTS_PACKAGES_LORA_CHECK_H_

enum { kTokens = 16, kWidth = 2048, kRank = 16 };

static double x[kTokens][kWidth], w[kWidth][kWidth];
static double a[kWidth][kRank], b[kRank][kWidth];
static double out[kTokens][kWidth];

/* Small integers, so that every order of summing is exact. */
static void FillInputs(void) {
  for (int i = 0; i < kWidth; ++i) {
    for (int j = 0; j < kWidth; ++j) w[i][j] = (3 * i + j) % 7;
    for (int j = 0; j < kTokens; ++j) x[j][i] = (i + j) % 3;
    for (int j = 0; j < kRank; ++j) a[i][j] = (i * j) % 5;
    for (int j = 0; j < kRank; ++j) b[j][i] = (i + 2 * j) % 11;
  }
}

static int CountWrongResults(void) {
  for (int i = 0; i < kWidth; ++i) {
    for (int j = 0; j < kWidth; ++j) {
      double adapted = w[i][j];
      for (int r = 0; r < kRank; ++r) adapted += 2 * a[i][r] * b[r][j];
      for (int t = 0; t < kTokens; ++t) out[t][j] -= x[t][i] * adapted;
    }
  }
  int wrong = 0;
  for (int i = 0; i < kTokens * kWidth; ++i) {
    wrong += out[i / kWidth][i % kWidth] != 0;
  }
  return wrong;
}

#endif /* YOLK_TESTS_PACKAGES_LORA_CHECK_H_ */
