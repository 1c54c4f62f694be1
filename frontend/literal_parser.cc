#include "frontend/literal_parser.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/numeric/int128.h"
#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "frontend/limits.h"
#include "ir/spelling/operators.h"
#include "support/status_macros.h"

namespace yolk::frontend {
namespace {

class LiteralParser {
 public:
  explicit LiteralParser(TokenCursor& cursor) : cursor_(cursor) {}

  absl::StatusOr<std::optional<ast::Literal>> Parse() && {
    const absl::Status status = ParseItem(0);
    if (absl::IsCancelled(status)) return std::nullopt;
    YOLK_RETURN_IF_ERROR(ragged_);
    YOLK_RETURN_IF_ERROR(status);
    return ast::Literal{ir::Tensor::Of({ir::DType::kF64, shape_}, elements_),
                        all_digits_, ExactIntegers()};
  }

 private:
  static constexpr int kUnknown = -1;

  static absl::Status NoLiteral() { return absl::CancelledError(); }

  // item = [ "-" | "+" ] NUMBER | "[" [ item { "," item } ] "]"
  absl::Status ParseItem(int axis) {
    const bool is_list = cursor_.At("[");
    const bool negative = cursor_.Accept("-");
    if (!is_list) {
      if (!negative) cursor_.Accept("+");
      if (!cursor_.At(Token::Kind::kNumber)) return NotANumber();
    }
    if (rank_ != kUnknown && is_list != (axis < rank_)) {
      NoteRagged(cursor_.position(), is_list ? "a list" : "a number",
                 is_list ? "a number" : "a list");
    }
    if (is_list) return ParseList(axis);
    rank_ = axis;
    AddElement(cursor_.Take(), negative);
    return absl::OkStatus();
  }

  absl::Status NotANumber() const {
    const bool starts_expression =
        cursor_.At(Token::Kind::kName) || cursor_.At("(") || cursor_.At("[") ||
        ir::spelling::FindOperator(cursor_.token().text, 1) != nullptr;
    return starts_expression ? NoLiteral()
                             : cursor_.Expected("a number in this literal");
  }

  absl::Status ParseList(int axis) {
    const Position position = cursor_.Take().position;
    if (axis == ir::kMaxRank) {
      return cursor_.Error(
          position, absl::StrCat("this literal's rank is above the limit of ",
                                 ir::kMaxRank));
    }
    if (axis == std::ssize(shape_)) shape_.push_back(kUnknown);
    int64_t length = 0;
    YOLK_RETURN_IF_ERROR(cursor_.TakeList("]", [&] {
      ++length;
      YOLK_RETURN_IF_ERROR(ParseItem(axis + 1));
      return ItemGoesOn() ? NoLiteral() : absl::OkStatus();
    }));
    if (rank_ == kUnknown) rank_ = axis + 1;
    if (shape_[axis] == kUnknown) shape_[axis] = length;
    if (shape_[axis] != length) {
      NoteRagged(position, absl::StrCat("a list of ", length),
                 absl::StrCat("a list of ", shape_[axis]));
    }
    return absl::OkStatus();
  }

  bool ItemGoesOn() const {
    return !cursor_.At(",") &&
           (cursor_.At("[") ||
            ir::spelling::FindOperator(cursor_.token().text, 2) != nullptr);
  }

  // It is an error only if this turns out to be a literal: `[[1], 2 * [3]]`.
  void NoteRagged(Position position, absl::string_view found,
                  absl::string_view wanted) {
    if (!ragged_.ok()) return;
    ragged_ = cursor_.Error(
        position, absl::StrCat("this literal is not rectangular: ", found,
                               " stands where its first item has ", wanted));
  }

  void AddElement(const Token& token, bool negative) {
    all_digits_ &= token.text.find_first_of(".eE") == absl::string_view::npos;
    uint64_t digits = 0;
    if (token.number >= kExactIntegers &&
        absl::SimpleAtoi(token.text, &digits)) {
      const absl::int128 exact = digits;
      long_integers_.emplace_back(elements_.size(), negative ? -exact : exact);
    }
    elements_.push_back(negative ? -token.number : token.number);
  }

  // The elements as i64, or else as u64, if f64 may have rounded one of them
  // and that type holds them all.
  std::optional<ir::Tensor> ExactIntegers() const {
    if (long_integers_.empty()) return std::nullopt;
    std::vector<uint64_t> bits;
    bool fits_signed = true;
    bool fits_unsigned = true;
    auto next_long = long_integers_.begin();
    for (const double element : elements_) {
      absl::int128 value;
      if (next_long != long_integers_.end() &&
          next_long->first == bits.size()) {
        value = (next_long++)->second;
      } else if (element == std::floor(element) &&
                 std::abs(element) < kExactIntegers) {
        value = static_cast<int64_t>(element);
      } else {
        return std::nullopt;
      }
      fits_signed &= value == static_cast<int64_t>(value);
      fits_unsigned &= value >= 0;
      bits.push_back(absl::Int128Low64(value));
    }
    if (!fits_signed && !fits_unsigned) return std::nullopt;
    absl::StatusOr<ir::Tensor> exact = ir::Tensor::Allocate(
        {fits_signed ? ir::DType::kI64 : ir::DType::kU64, shape_});
    if (!exact.ok()) return std::nullopt;
    std::ranges::copy(bits, static_cast<uint64_t*>(exact->data()));
    return *std::move(exact);
  }

  TokenCursor& cursor_;
  int rank_ = kUnknown;  // Set by the first item, as are the extents.
  ir::Dims shape_;
  std::vector<double> elements_;
  bool all_digits_ = true;
  // By position in `elements_`.
  std::vector<std::pair<size_t, absl::int128>> long_integers_;
  absl::Status ragged_;
};

}  // namespace

absl::StatusOr<std::optional<ast::Literal>> ParseLiteral(TokenCursor& cursor) {
  const TokenCursor start = cursor;
  auto literal = LiteralParser(cursor).Parse();
  if (literal.ok() && !literal->has_value()) cursor = start;
  return literal;
}

}  // namespace yolk::frontend
