#ifndef YOLK_TESTS_DIFFERENTIAL_BUILT_LIBRARY_H_
#define YOLK_TESTS_DIFFERENTIAL_BUILT_LIBRARY_H_

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <tuple>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "driver/ahead_of_time.h"
#include "ir/control/procedure.h"
#include "support/check.h"
#include "support/status_macros.h"

namespace yolk::differential {

// What `yolk build` makes of a program as it stands, loaded for good.
class BuiltLibrary {
 public:
  static absl::StatusOr<BuiltLibrary> Of(const ir::Procedure& procedure,
                                         const plan::Target& target) {
    YOLK_CHECK(procedure.num_parameters + procedure.results.size() <=
               kMaxArrays);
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
    std::array<const void*, kMaxArrays> arrays = {};
    std::copy_n(outputs, num_outputs_,
                std::copy_n(inputs, num_inputs_, arrays.begin()));
    const auto call = [this](auto... array) {
      return reinterpret_cast<int (*)(decltype(array)...)>(function_)(array...);
    };
    return std::apply(call, arrays) == 0
               ? absl::OkStatus()
               : absl::InternalError("the built function failed");
  }

 private:
  static constexpr size_t kMaxArrays = 96;

  BuiltLibrary(void* function, const ir::Procedure& procedure)
      : function_(function),
        num_inputs_(procedure.num_parameters),
        num_outputs_(procedure.results.size()) {}

  void* function_;
  size_t num_inputs_;
  size_t num_outputs_;
};

}  // namespace yolk::differential

#endif  // YOLK_TESTS_DIFFERENTIAL_BUILT_LIBRARY_H_
