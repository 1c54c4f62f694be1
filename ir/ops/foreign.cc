#include "ir/ops/foreign.h"

#include <array>
#include <atomic>
#include <optional>
#include <utility>
#include <vector>

#include "ir/derivative/cotangent.h"

namespace yolk::ir {
namespace {

constexpr int64_t kMaxOperands = 16;

// A hash table that only grows, so that looking up needs no lock.
struct Entry {
  int64_t number;
  std::string name;
  ForeignRoutine routine;
  const Entry* next;
};

std::atomic<const Entry*>& BucketOf(int64_t number) {
  static std::array<std::atomic<const Entry*>, 256> buckets;
  return buckets[static_cast<uint64_t>(number) % buckets.size()];
}

const Entry* Find(int64_t number) {
  const Entry* entry = BucketOf(number).load(std::memory_order_acquire);
  while (entry != nullptr && entry->number != number) entry = entry->next;
  return entry;
}

// FNV-1a, cut to the bits that a constant extent has.
int64_t NumberOf(const std::string& name) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : name) hash = (hash ^ byte) * 0x100000001b3;
  return static_cast<int64_t>(hash >> 4);
}

}  // namespace

int64_t RegisterForeign(const std::string& name, ForeignRoutine routine) {
  const int64_t number = NumberOf(name);
  if (Find(number) != nullptr) return number;
  std::atomic<const Entry*>& bucket = BucketOf(number);
  auto* entry = new Entry{number, name, std::move(routine), bucket.load()};
  while (!bucket.compare_exchange_weak(entry->next, entry)) {
  }
  return number;
}

std::string NameOfForeign(int64_t routine) {
  const Entry* entry = Find(routine);
  return entry == nullptr ? "" : entry->name;
}

int64_t CallForeign(int64_t routine, void* const* buffers) {
  const Entry* entry = Find(routine);
  return entry != nullptr && entry->routine(buffers);
}

absl::StatusOr<Type> Foreign::Infer(OperandTypes /*operands*/) const {
  if (num_operands < 1 || num_operands > kMaxOperands || dtype > DType::kU64 ||
      cycles < 0 || Find(routine) == nullptr) {
    return internal::Refuse("there is no such foreign routine");
  }
  return internal::Checked({dtype, {length}});
}

Form Foreign::AsForm(OperandTypes /*operands*/) const {
  return form::Routine{
      .kind = kYolkForeign,
      .arguments = {length, routine},
      .operations = static_cast<double>(cycles),
      .failure_code = absl::StatusCode::kFailedPrecondition,
      .failure_message = "a routine of another library has failed",
      .evaluate = [routine = routine](
                      absl::Span<const Tensor> operands,
                      Tensor& result) -> std::optional<int64_t> {
        std::vector<void*> buffers = {result.data()};
        for (const Tensor& x : operands) {
          buffers.push_back(const_cast<void*>(x.data()));
        }
        if (CallForeign(routine, buffers.data()) != 0) return std::nullopt;
        return 0;
      }};
}

CotangentOr Foreign::PullBack(const derivative::Cotangent& g,
                              const derivative::Site& at) const {
  return Zero(g, at);
}

}  // namespace yolk::ir
