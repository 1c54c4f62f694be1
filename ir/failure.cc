#include "ir/failure.h"

#include <cstring>
#include <string>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace yolk::ir {
namespace {

constexpr absl::string_view kPayload = "yolk/position";

}  // namespace

absl::Status Failure(absl::StatusCode code, absl::string_view message,
                     int64_t number, Position position) {
  absl::Status status(
      code, absl::StrReplaceAll(message, {{"$0", absl::StrCat(number)}}));
  status.SetPayload(kPayload, absl::Cord(absl::string_view(
                                  reinterpret_cast<const char*>(&position),
                                  sizeof position)));
  return status;
}

std::optional<Position> PositionOfFailure(const absl::Status& status) {
  const auto payload = status.GetPayload(kPayload);
  if (!payload) return std::nullopt;
  Position position;
  std::memcpy(&position, std::string(*payload).data(), sizeof position);
  return position;
}

}  // namespace yolk::ir
