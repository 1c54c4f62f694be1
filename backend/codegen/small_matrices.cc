#include "backend/codegen/small_matrices.h"

#include <cstdint>
#include <utility>

#include "absl/functional/function_ref.h"
#include "backend/codegen/tile.h"
#include "backend/runtime/pivots.h"
#include "ir/ops/matrix_routines.h"

namespace yolk::codegen {
namespace {

// Up to this order, loops are unrolled and pivoting has no branches.
constexpr int64_t kMaxUnrolled = 4;
// The runtime gives LAPACK the matrices whose result has this in a certain
// place.
constexpr double kMark = -1;

ir::DType DTypeOf(const ir::MatrixProblem& problem) {
  return problem.element_bytes == 4 ? ir::DType::kF32 : ir::DType::kF64;
}

// Copies a group of matrices into the scratch, such that each element is a
// vector with a lane for each matrix. It works on them there as the textbook
// does on one, and copies the results out. A place is the number of a vector in
// the scratch, which holds the operand, the result, and the numbers 0, 1, ....
class SmallMatrixEmitter {
 public:
  SmallMatrixEmitter(const plan::RoutineCall& call, Builder& builder)
      : b_(builder),
        kind_(call.routine.kind),
        p_(*ir::MatrixProblem::Of(call.routine)),
        lanes_(call.schedule.lanes),
        dtype_(DTypeOf(p_)),
        order_(p_.order.constant()),
        result_(p_.OperandElements().constant()),
        numbers_(result_ + p_.ResultElements(kind_).constant()),
        zero_(b_.Index(0)),
        n_(b_.Index(p_.order)),
        scratch_(b_.Operand(3)) {}

  void Emit() {
    for (int64_t i = 0; i < order_; ++i) Put(b_.Index(numbers_ + i), Splat(i));
    Value count = b_.Argument(1);
    b_.Loop(zero_, count, lanes_, {}, [&](Value first, const Values&) {
      // Lanes past the end repeat the last matrix.
      members_.clear();
      for (int lane = 0; lane < lanes_; ++lane) {
        members_.push_back(b_.Min(Plus(first, lane), Plus(count, -1)));
      }
      EmitGroup();
      return Values{};
    });
  }

 private:
  using Body = absl::FunctionRef<void(Value)>;
  // The place of an element of a vector.
  using Line = absl::FunctionRef<Value(Value)>;

  void EmitGroup() {
    const int64_t results = numbers_ - result_;
    CopyIn(b_.Operand(1), result_, 0);
    if (kind_ == kYolkFactorize) {
      Factorize();
    } else if (kind_ == kYolkCholesky) {
      Cholesky();
    } else {
      kind_ == kYolkSolve ? CopyIn(b_.Operand(2), results, result_)
                          : Identity();
      SolveAll();
    }
    CopyOut(b_.Operand(0), results, result_);
  }

  // The algorithms.

  void Factorize() {
    const auto lu = [&](Value i, Value j) { return Place(result_, j, i); };
    For(zero_, n_, [&](Value i) {
      For(zero_, n_, [&](Value j) {
        Value mirrored = b_.And(b_.Bool(p_.symmetric), b_.Less(j, i));
        Put(lu(i, j), Get(b_.Select(mirrored, Place(0, j, i), Place(0, i, j))));
      });
    });
    For(zero_, n_, [&](Value k) {
      Value next = Plus(k, 1);
      Value partner = FindPivot(k, [&](Value i) { return lu(i, k); });
      Put(Place(result_, n_, k), partner);
      ForPartners(k, partner, [&](Value i, Value chosen) {
        For(zero_, n_, [&](Value j) { SwapIf(chosen, lu(k, j), lu(i, j)); });
      });
      Value pivot = Get(lu(k, k));
      pivot = b_.Select(Equal(pivot, Splat(0)), Splat(1), pivot);
      For(next, n_,
          [&](Value i) { Put(lu(i, k), b_.FDivide(Get(lu(i, k)), pivot)); });
      For(next, n_, [&](Value j) {
        Value above = Get(lu(k, j));
        For(next, n_, [&](Value i) {
          Put(lu(i, j), Reduced(Get(lu(i, j)), Get(lu(i, k)), above));
        });
      });
    });
    For(Plus(zero_, 1), n_, [&](Value k) {
      Value terms = Fold(zero_, k, {Splat(0)}, [&](Value j, const Values& sum) {
        return Values{b_.MultiplyAdd(b_.Abs(Get(lu(k, j))),
                                     b_.Abs(Get(lu(j, k))), sum[0])};
      })[0];
      MarkIf(b_.FLess(b_.Abs(Get(lu(k, k))), Doubtful(terms)),
             Place(result_, n_, zero_));
    });
  }

  // The size below which a pivot that is made of `terms` nearly cancels.
  Value Doubtful(Value terms) {
    return b_.FMultiply(terms, Splat(YolkDoubtfulPivot(p_.element_bytes)));
  }

  void MarkIf(Value chosen, Value place) {
    Put(place, b_.Select(chosen, Splat(kMark), Get(place)));
  }

  // In each lane, the row from `k` on with the largest element of the column.
  Value FindPivot(Value k, Line column) {
    return Fold(Plus(k, 1), n_, {Number(k), b_.Abs(Get(column(k)))},
                [&](Value i, const Values& best) -> Values {
                  Value size = b_.Abs(Get(column(i)));
                  Value wins = b_.FLess(best[1], size);
                  return {b_.Select(wins, Number(i), best[0]),
                          b_.Select(wins, size, best[1])};
                })[0];
  }

  void Cholesky() {
    const auto l = [&](Value i, Value j) { return Place(result_, i, j); };
    For(zero_, n_, [&](Value j) {
      const auto rest = [&](Value i) {
        return MinusDot(
            Get(Place(0, i, j)), zero_, j, [&](Value k) { return l(i, k); },
            [&](Value k) { return l(j, k); });
      };
      Value root = b_.Sqrt(b_.Greater(Splat(0), rest(j)));
      Put(l(j, j), root);
      For(Plus(j, 1), n_, [&](Value i) {
        Put(l(i, j), b_.FDivide(rest(i), root));
        Put(l(j, i), Splat(0));
      });
    });
    For(zero_, n_, [&](Value j) {
      Value root = Get(l(j, j));
      Value least = Doubtful(b_.Abs(Get(Place(0, j, j))));
      MarkIf(b_.Compare(LLVMRealOLE, b_.FMultiply(root, root), least),
             l(zero_, zero_));
    });
  }

  void Identity() {
    For(zero_, n_, [&](Value i) {
      For(zero_, n_, [&](Value j) { Put(Place(result_, i, j), Splat(0)); });
      Put(Place(result_, i, i), Splat(1));
    });
  }

  void SolveAll() {
    Loop(zero_, b_.Index(p_.outer), [&](Value outer) {
      Loop(zero_, b_.Index(p_.inner), [&](Value inner) {
        Value start = b_.Add(b_.Scale(outer, p_.order * p_.inner), inner);
        Solve([&](Value i) {
          return Plus(b_.Add(start, b_.Scale(i, p_.inner)), result_);
        });
      });
    });
  }

  void Solve(Line x) {
    const bool transposed = p_.transposed;
    if (p_.given != ir::Given::kFactors) {
      const bool lower = (p_.given == ir::Given::kLower) != transposed;
      return Substitute(x, lower, /*unit=*/false);
    }
    const auto swap = [&](Value k) {
      ForPartners(k, Get(Place(0, n_, k)),
                  [&](Value i, Value chosen) { SwapIf(chosen, x(k), x(i)); });
    };
    if (!transposed) For(zero_, n_, swap);
    Substitute(x, /*lower=*/true, /*unit=*/!transposed);
    Substitute(x, /*lower=*/false, /*unit=*/transposed);
    if (transposed) For(zero_, n_, [&](Value k) { swap(FromEnd(k)); });
  }

  void Substitute(Line x, bool lower, bool unit) {
    const bool by_columns = (p_.given == ir::Given::kFactors) != p_.transposed;
    const auto nth = [&](Value k) { return lower ? k : FromEnd(k); };
    const auto m = [&](Value i, Value j) {
      return Get(by_columns ? Place(0, j, i) : Place(0, i, j));
    };
    For(zero_, n_, [&](Value step) {
      Value j = nth(step);
      Value known = Get(x(j));
      if (!unit) Put(x(j), known = b_.FDivide(known, m(j, j)));
      For(Plus(step, 1), n_, [&](Value later) {
        Value i = nth(later);
        Put(x(i), Reduced(Get(x(i)), m(i, j), known));
      });
    });
  }

  // Calls `body` with each row past `k`, and the lanes whose partner it is.
  void ForPartners(Value k, Value partner,
                   absl::FunctionRef<void(Value row, Value chosen)> body) {
    For(Plus(k, 1), n_, [&](Value i) {
      Value chosen = Equal(partner, Number(i));
      b_.If(unrolls() ? b_.Bool(true) : b_.Not(b_.All(b_.Not(chosen))), {},
            [&] {
              body(i, chosen);
              return Values{};
            });
    });
  }

  void SwapIf(Value chosen, Value here, Value there) {
    Value x = Get(here);
    Value y = Get(there);
    Put(here, b_.Select(chosen, y, x));
    Put(there, b_.Select(chosen, x, y));
  }

  Value MinusDot(Value start, Value begin, Value end, Line x, Line y) {
    return Fold(begin, end, {start}, [&](Value k, const Values& sum) {
      return Values{Reduced(sum[0], Get(x(k)), Get(y(k)))};
    })[0];
  }

  // Copying. Each member has `elements`, which are at `place` in the scratch.

  void CopyIn(Value operand, int64_t elements, int64_t place) {
    ForRuns(elements, [&](Value offset, int count) {
      Values vectors;
      for (Value member : members_) {
        vectors.push_back(b_.Load(Within(operand, member, elements, offset),
                                  dtype_, count, lanes_));
      }
      vectors = Transpose(b_, std::move(vectors));
      for (int i = 0; i < count; ++i) Put(Plus(offset, place + i), vectors[i]);
    });
  }

  void CopyOut(Value operand, int64_t elements, int64_t place) {
    ForRuns(elements, [&](Value offset, int count) {
      Values vectors(lanes_, Splat(0));
      for (int i = 0; i < count; ++i) vectors[i] = Get(Plus(offset, place + i));
      vectors = Transpose(b_, std::move(vectors));
      for (int lane = 0; lane < lanes_; ++lane) {
        b_.Store(Within(operand, members_[lane], elements, offset),
                 vectors[lane], count);
      }
    });
  }

  // Cuts `elements` into runs that fill a vector, and a shorter last one.
  void ForRuns(int64_t elements, absl::FunctionRef<void(Value, int)> body) {
    Loop(zero_, b_.Index(elements / lanes_),
         [&](Value run) { body(b_.Scale(run, lanes_), lanes_); });
    if (const int rest = elements % lanes_; rest > 0)
      body(b_.Index(elements - rest), rest);
  }

  Value Within(Value operand, Value member, int64_t elements, Value offset) {
    return b_.Advance(operand, b_.Add(b_.Scale(member, elements), offset),
                      dtype_);
  }

  // Loops, which may be empty.

  bool unrolls() const { return order_ <= kMaxUnrolled; }

  // Over a part of the order.
  Values Fold(Value begin, Value end, Values carried,
              absl::FunctionRef<Values(Value, const Values&)> body) {
    if (!unrolls()) {
      return b_.If(b_.Less(begin, end), carried,
                   [&] { return b_.Loop(begin, end, 1, carried, body); });
    }
    for (int64_t i = LLVMConstIntGetSExtValue(begin);
         i < LLVMConstIntGetSExtValue(end); ++i) {
      carried = body(b_.Index(i), carried);
    }
    return carried;
  }
  void For(Value begin, Value end, Body body) {
    Fold(begin, end, {}, [&](Value i, const Values&) {
      body(i);
      return Values{};
    });
  }

  // Over any range. It is never unrolled.
  void Loop(Value begin, Value end, Body body) {
    b_.If(b_.Less(begin, end), {}, [&] {
      return b_.Loop(begin, end, 1, {}, [&](Value i, const Values&) {
        body(i);
        return Values{};
      });
    });
  }

  // Places and elements.

  Value Plus(Value i, int64_t step) { return b_.Add(i, b_.Index(step)); }
  Value FromEnd(Value i) { return b_.Subtract(b_.Index(p_.order - 1), i); }
  Value Place(int64_t start, Value row, Value column) {
    return Plus(b_.Add(b_.Scale(row, p_.order), column), start);
  }
  Value Address(Value place) {
    return b_.Advance(scratch_, b_.Scale(place, lanes_), dtype_);
  }
  Value Get(Value place) {
    return b_.Load(Address(place), dtype_, lanes_, lanes_);
  }
  void Put(Value place, Value vector) {
    b_.Store(Address(place), vector, lanes_);
  }
  Value Splat(double value) const { return b_.Splat(value, dtype_, lanes_); }
  Value Number(Value i) { return Get(Plus(i, numbers_)); }
  Value Equal(Value x, Value y) { return b_.Compare(LLVMRealOEQ, x, y); }
  // x - y z
  Value Reduced(Value x, Value y, Value z) {
    return b_.MultiplyAdd(b_.FNegate(y), z, x);
  }

  Builder& b_;
  const YolkRoutine kind_;
  const ir::MatrixProblem p_;
  const int lanes_;
  const ir::DType dtype_;
  const int64_t order_;
  const int64_t result_;  // These two are places.
  const int64_t numbers_;
  Value zero_;
  Value n_;
  Value scratch_;
  Values members_;  // By lane.
};

}  // namespace

void EmitSmallMatrices(const plan::RoutineCall& call, Builder& builder) {
  SmallMatrixEmitter(call, builder).Emit();
}

Value IsOrdinaryMatrix(const plan::RoutineCall& call, Builder& b) {
  const ir::MatrixProblem p = *ir::MatrixProblem::Of(call.routine);
  const auto differs = [&](int operand, ir::Extent place, double number) {
    const ir::DType dtype = DTypeOf(p);
    Value element = b.Load(b.Advance(b.Operand(operand), b.Index(place), dtype),
                           dtype, 1, 1);
    return b.Compare(LLVMRealUNE, element, b.SplatLike(number, element));
  };
  if (call.routine.kind == kYolkCholesky) return differs(0, 0, kMark);
  if (call.routine.kind == kYolkFactorize)
    return differs(0, p.order * p.order, kMark);
  Value is_regular = b.Bool(true);
  for (int64_t i = 0; i < p.order.constant(); ++i)
    is_regular = b.And(is_regular, differs(1, i * (p.order + 1), 0));
  return is_regular;
}

}  // namespace yolk::codegen
