#ifndef YOLK_TESTS_DIFFERENTIAL_BUILT_LIBRARY_H_
#define YOLK_TESTS_DIFFERENTIAL_BUILT_LIBRARY_H_

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "driver/ahead_of_time.h"
#include "driver/signature.h"
#include "ir/control/procedure.h"
#include "support/check.h"
#include "support/status_macros.h"

namespace yolk::differential {

// What `yolk build` makes of a program as it stands, loaded for good.
class BuiltLibrary {
 public:
  static absl::StatusOr<BuiltLibrary> Of(const ir::Procedure& procedure,
                                         const plan::Target& target) {
    YOLK_CHECK(procedure.num_parameters + 2 * procedure.results.size() <=
               kMaxArguments);
    static int count = 0;  // The loader knows a library by its path.
    const std::filesystem::path directory =
        std::filesystem::temp_directory_path() /
        absl::StrCat("yolk-differential-", getpid(), "-", count++);
    std::filesystem::create_directory(directory);
    const std::string path = directory / "trial.so";
    const absl::Status status = driver::BuildLibrary(
        procedure, {.strategy = optimizer::Strategy::kNone, .target = target},
        path);
    void* library = dlopen(path.c_str(), RTLD_NOW);
    std::filesystem::remove_all(directory);
    YOLK_RETURN_IF_ERROR(status);
    if (library == nullptr) return absl::InternalError(dlerror());
    return BuiltLibrary(dlsym(library, "trial"), procedure);
  }

  // In the System V ABI, a function ignores arguments beyond its own.
  absl::Status operator()(const void* const* inputs,
                          void* const* outputs) const {
    std::array<intptr_t, kMaxArguments> words = {};
    std::ranges::copy(Arguments(inputs, outputs), words.begin());
    const auto call = [this](auto... word) {
      return reinterpret_cast<int (*)(decltype(word)...)>(function_)(word...);
    };
    return std::apply(call, words) == 0
               ? absl::OkStatus()
               : absl::InternalError("the built function failed");
  }

 private:
  static constexpr size_t kMaxArguments = 96;

  BuiltLibrary(void* function, const ir::Procedure& procedure)
      : function_(function), signature_(driver::Signature::Of(procedure)) {}

  // Sizes, inputs and results.
  std::vector<intptr_t> Arguments(const void* const* inputs,
                                  void* const* outputs) const {
    std::vector<intptr_t> sizes;
    std::vector<const void*> arrays;
    for (int i = 0; i < std::ssize(signature_.parameters); ++i) {
      if (signature_.SizeIn(i) != nullptr) {
        sizes.push_back(*static_cast<const int64_t*>(inputs[i]));
      } else {
        arrays.push_back(inputs[i]);
      }
    }
    for (int i = 0; i < std::ssize(signature_.outputs); ++i) {
      const auto* words = static_cast<const int64_t*>(outputs[i]);
      if (signature_.IsLate(i))
        arrays.push_back(words + signature_.outputs[i].rank());
      arrays.push_back(words);
    }
    std::vector<intptr_t> all = std::move(sizes);
    for (const void* array : arrays)
      all.push_back(reinterpret_cast<intptr_t>(array));
    return all;
  }

  void* function_;
  driver::Signature signature_;
};

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DIFFERENTIAL_BUILT_LIBRARY_H_
