#include "driver/inputs.h"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "driver/npy.h"
#include "driver/npz.h"
#include "driver/signature.h"
#include "driver/timing.h"
#include "ir/sizes.h"
#include "support/diagnostic.h"
#include "support/file.h"
#include "support/memory.h"
#include "support/status_macros.h"

namespace yolk::driver {
namespace {

// Where a parameter's array is.
struct Location {
  std::string path;
  std::optional<int> archive;  // An index into the archives, unless a .npy.
  int member = 0;
};

bool IsIdentifier(absl::string_view word) {
  return !word.empty() && std::ranges::all_of(word, [](char c) {
    return absl::ascii_isalnum(c) || c == '_';
  });
}

class Binder {
 public:
  explicit Binder(const frontend::Module& module) : module_(module) {
    for (const frontend::Parameter& parameter : module.parameters()) {
      locations_[parameter.name];
    }
  }

  absl::Status AddWord(const std::string& word) {
    const size_t equals = word.find('=');
    const std::string name = word.substr(0, equals);
    if (equals == std::string::npos || !IsIdentifier(name)) {
      return AddArchive(word);
    }
    if (locations_.contains(name)) {
      return AddFile(name, word.substr(equals + 1));
    }
    // An archive may be called lr=0.1.npz.
    if (access(word.c_str(), F_OK) == 0) return AddArchive(word);
    std::vector<absl::string_view> names;
    names.reserve(locations_.size());
    for (const auto& [known, location] : locations_) names.emplace_back(known);
    return absl::InvalidArgumentError(
        absl::StrCat(word, ": main has no parameter ", Quote(name),
                     DidYouMean(name, names)));
  }

  absl::StatusOr<Inputs> Bind(bool random) && {
    double declared_bytes = 0;
    for (const frontend::Parameter& parameter : module_.parameters()) {
      if (!locations_[parameter.name] && !(random && parameter.type)) {
        return Missing(parameter, random);
      }
      if (parameter.type && parameter.type->shape.is_constant())
        declared_bytes += parameter.type->bytes();
    }
    YOLK_RETURN_IF_ERROR(CheckMemory("the program's input", declared_bytes));

    // Files come first, since they give the sizes of the random arrays.
    std::vector<std::optional<ir::Tensor>> tensors;
    for (const frontend::Parameter& parameter : module_.parameters()) {
      std::optional<ir::Tensor>& tensor = tensors.emplace_back();
      const std::optional<Location>& location = locations_[parameter.name];
      if (!location) continue;
      YOLK_ASSIGN_OR_RETURN(tensor, Load(parameter, *location));
      if (parameter.type)
        LearnSizes(parameter.type->shape, tensor->shape(), sizes_);
    }
    for (size_t i = 0; i < tensors.size(); ++i) {
      if (!tensors[i]) {
        YOLK_ASSIGN_OR_RETURN(tensors[i],
                              Random(*module_.parameters()[i].type, i));
      }
      inputs_.tensors.push_back(*std::move(tensors[i]));
    }
    return std::move(inputs_);
  }

 private:
  absl::StatusOr<ir::Tensor> Random(const ir::Type& declared, int seed) {
    LearnSizes(declared.shape, ir::TypicalLengths(declared.shape), sizes_);
    const ir::Type type = ir::WithSizes(declared, sizes_);
    YOLK_RETURN_IF_ERROR(ir::CheckShape(type.shape));
    YOLK_RETURN_IF_ERROR(CheckMemory("the program's input", type.bytes()));
    return RandomTensor(type, seed);
  }

  absl::Status AddFile(const std::string& name, const std::string& path) {
    std::optional<Location>& location = locations_[name];
    if (path.empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat("expected a path after ", Quote(name + "=")));
    }
    if (location && !location->archive) return Twice(name, *location, path);
    location = {path};
    return absl::OkStatus();
  }

  absl::Status AddArchive(const std::string& path) {
    YOLK_ASSIGN_OR_RETURN(NpzReader archive, NpzReader::Open(path));
    const int index = archives_.size();
    bool used = false;
    for (int member = 0; member < std::ssize(archive.names()); ++member) {
      const auto found = locations_.find(archive.names()[member]);
      if (found == locations_.end()) continue;
      auto& [name, location] = *found;
      if (location && location->archive) return Twice(name, *location, path);
      if (!location) location = {path, index, member};
      used = true;
    }
    if (!used && !locations_.empty()) {
      inputs_.warnings.push_back(
          absl::StrCat(path, ": no array is named after a parameter of main"));
    }
    archives_.push_back(std::move(archive));
    return absl::OkStatus();
  }

  absl::StatusOr<ir::Tensor> Load(const frontend::Parameter& parameter,
                                  const Location& location) {
    const std::string subject =
        absl::StrCat(location.path, ": input ", Quote(parameter.name), ": ");
    absl::StatusOr<Array> array;
    if (location.archive) {
      array =
          archives_[*location.archive].Read(location.member, parameter.type);
    } else {
      YOLK_ASSIGN_OR_RETURN(InputFile file, InputFile::Open(location.path));
      const auto read = [&](char* buffer, int64_t count) {
        return file.Read(buffer, count);
      };
      array = ReadNpy({read, file.size()}, parameter.type);
    }
    if (!array.ok()) {
      // The file's own errors start with its path already.
      const absl::string_view cause =
          absl::StripPrefix(array.status().message(), location.path + ": ");
      return absl::Status(array.status().code(), absl::StrCat(subject, cause));
    }
    if (array->narrowed_from) {
      inputs_.warnings.push_back(
          absl::StrCat(subject, *array->narrowed_from, " is rounded to ",
                       ir::Name(array->tensor.type().dtype)));
    }
    return std::move(array->tensor);
  }

  static absl::Status Twice(const std::string& name, const Location& first,
                            const std::string& second) {
    return absl::InvalidArgumentError(
        absl::StrCat("input ", Quote(name), " is given twice: in ", first.path,
                     " and in ", second));
  }

  absl::Status Missing(const frontend::Parameter& parameter,
                       bool random) const {
    constexpr size_t kMostListed = 8;
    std::string message =
        absl::StrCat("no input for parameter ", Quote(parameter.name),
                     "; give NAME=FILE.npy",
                     parameter.type ? ", an .npz archive or --random-inputs"
                                    : " or an .npz archive",
                     random ? ", or declare its shape for a random one" : "");
    for (const NpzReader& archive : archives_) {
      const auto listed =
          absl::MakeSpan(archive.names()).subspan(0, kMostListed);
      absl::StrAppend(
          &message, "; ", archive.path(), " holds ",
          listed.empty() ? "nothing" : "",
          absl::StrJoin(listed, ", ",
                        [](std::string* out, const std::string& name) {
                          *out += Quote(name);
                        }),
          listed.size() < archive.names().size() ? ", ..." : "");
    }
    return ErrorAt(module_.source(), parameter.position, message);
  }

  const frontend::Module& module_;
  // Has every parameter's name.
  absl::flat_hash_map<std::string, std::optional<Location>> locations_;
  std::vector<NpzReader> archives_;
  ir::Sizes sizes_;  // Of the named extents.
  Inputs inputs_;
};

}  // namespace

std::vector<ir::Type> Inputs::types() const {
  std::vector<ir::Type> types;
  types.reserve(tensors.size());
  for (const ir::Tensor& tensor : tensors) types.push_back(tensor.type());
  return types;
}

absl::StatusOr<Inputs> BindInputs(const frontend::Module& module,
                                  absl::Span<const std::string> words,
                                  bool random) {
  Binder binder(module);
  for (const std::string& word : words) {
    YOLK_RETURN_IF_ERROR(binder.AddWord(word));
  }
  return std::move(binder).Bind(random);
}

}  // namespace yolk::driver
