#include "backend/plan/lower/lowering.h"

#include <algorithm>
#include <iterator>
#include <memory>
#include <optional>
#include <utility>
#include <variant>

#include "backend/plan/lower/fusion.h"
#include "backend/plan/lower/interleave.h"
#include "backend/plan/lower/kernel_builder.h"
#include "backend/plan/lower/library.h"
#include "backend/plan/lower/memory.h"
#include "backend/plan/lower/overlap.h"
#include "backend/plan/lower/prepare.h"
#include "backend/plan/lower/symmetry.h"
#include "backend/plan/schedule/routines.h"
#include "ir/view.h"
#include "support/check.h"
#include "support/overloaded.h"

namespace yolk::plan {
namespace {

using ir::ValueId;
namespace form = ir::form;

// Restricts a symmetric product to its upper triangle, and returns the kernel
// that fills in the lower one. Nullopt if its rows or columns were split.
std::optional<Kernel> HalveSymmetric(Kernel& product, Extent order) {
  const int column = product.num_free - 1;
  const int row = column - 1;
  if (row < 0 || product.extents[row] != order ||
      product.extents[column] != order) {
    return std::nullopt;
  }
  product.triangle = Triangle{true, row, column};

  Kernel mirror;
  mirror.extents = product.extents;
  mirror.extents.resize(mirror.num_free = product.num_free);
  mirror.accesses.assign(2, product.store());
  for (Access& access : mirror.accesses) access.strides.resize(mirror.num_free);
  Shape& source = mirror.accesses[1].strides;
  std::swap(source[row], source[column]);
  mirror.exprs.push_back(
      {.kind = Expr::kLoad, .dtype = product.exprs.back().dtype, .access = 1});
  mirror.triangle = Triangle{false, row, column};
  mirror.InferAxes();
  return mirror;
}

std::vector<ir::Form> FormsOf(const ir::Program& program) {
  std::vector<ir::Form> forms;
  forms.reserve(program.nodes.size());
  for (ValueId value = 0; value < std::ssize(program.nodes); ++value)
    forms.push_back(program.form(value));
  return forms;
}

// The tables of library calls have only constants.
Target TargetFor(const ir::Program& program, Target target) {
  if (!std::ranges::all_of(program.nodes, [](const ir::Node& node) {
        return node.type.shape.is_constant();
      })) {
    target.library = Library::kNone;
  }
  return target;
}

// Goes from the last value to the first, and computes those that have a buffer.
class Lowering {
 public:
  Lowering(const ir::Program& program, std::vector<ir::Form> forms,
           OutputBindings bindings, Recompute recompute, Plan& plan)
      : program_(program),
        bindings_(bindings),
        target_(TargetFor(program, plan.target)),
        forms_(std::move(forms)),
        memory_(program,
                PlaceValues(program, forms_, bindings, target_, recompute),
                plan) {}

  Lowered Run() && {
    backwards_.reserve(program_.nodes.size() / 2 + 1);
    for (size_t i = 0; i < program_.outputs.size(); ++i) {
      const ValueId value = SkipReshapes(program_, forms_, program_.outputs[i]);
      const ir::Node& node = program_.nodes[value];
      if (node.type.elements() == 0) continue;
      if (i < bindings_.size() && bindings_[i].window) {
        WriteWindow(i, *bindings_[i].window);
        continue;
      }
      const BufferId output = memory_.Add(kYolkOutput, node.type, i);
      if (node.operands.empty() || memory_.HasBuffer(value)) {
        Prepend(WriteKernels(context_, value, Whole(value, output)));
      } else {
        memory_.Assign(value, output);
      }
    }
    bool recomputes = false;
    for (ValueId value = program_.nodes.size() - 1; value >= 0; --value) {
      recomputes |= memory_.placement(value).recomputed;
      if (memory_.HasBuffer(value) && program_.type(value).elements() > 0)
        Store(value);
    }
    std::ranges::reverse(backwards_);
    return {InterleavePieces(std::move(backwards_)), recomputes};
  }

 private:
  void Prepend(std::vector<Kernel> kernels) {
    std::move(kernels.rbegin(), kernels.rend(), std::back_inserter(backwards_));
  }

  Destination Whole(ValueId value, BufferId buffer) const {
    return {buffer, ir::View::Dense(program_.type(value).shape)};
  }

  void WriteWindow(int output, const ir::View& window) {
    const ValueId value = program_.outputs[output];
    const BufferId buffer = memory_.Add(
        kYolkOutput, {program_.type(value).dtype, {window.Highest() + 1}},
        output);
    Prepend(WriteInPieces(value, {buffer, window}, /*computes=*/false));
  }

  // Whether the source is in `buffer` when a call starts.
  bool StartsIn(ValueId source, const Buffer& buffer) const {
    const auto* input = program_.nodes[source].As<ir::Input>();
    return input != nullptr && buffer.space == kYolkOutput &&
           buffer.place < std::ssize(bindings_) &&
           bindings_[buffer.place].holds == input->index;
  }

  void Store(ValueId value) {
    std::visit(Overloaded{
                   [](const form::Source&) {},
                   [&](const form::Map&) { Compute(value); },
                   [&](const form::Movement&) { Compute(value); },
                   [&](const form::Fold&) { Compute(value); },
                   [&](const form::Scan&) { Compute(value); },
                   [&](const form::IndexedRead&) { Compute(value); },
                   [&](const form::Pieces&) {
                     Prepend(WriteInPieces(
                         value, Whole(value, memory_.BufferOf(value)),
                         /*computes=*/true));
                   },
                   [&](const form::Overwrite& write) {
                     Overwrite(value, write.window);
                   },
                   [&](const form::IndexedWrite&) { Scatter(value); },
                   [&](const form::Routine& routine) { Call(value, routine); },
                   [](const form::Composite&) { YOLK_UNREACHABLE(); },
               },
               forms_[value]);
  }

  void Compute(ValueId value) {
    std::vector<Kernel> kernels = ComputeKernels(context_, value);
    const Placement& placement = memory_.placement(value);
    if (kernels.size() == 1 && placement.for_library) {
      MatchLibraryCall(target_, placement.symmetric, kernels[0]);
    }
    if (kernels.size() == 1 && placement.symmetric && kernels[0].generated()) {
      const ir::Node& node = program_.nodes[value];
      if (auto mirror = HalveSymmetric(kernels[0], node.type.shape.back())) {
        kernels[0].is_gram = IsLargeSymmetricProduct(program_, node);
        kernels.push_back(*std::move(mirror));
      }
    }
    Prepend(std::move(kernels));
  }

  // Like WriteKernels, but each piece of a join goes straight to its own part
  // of the destination. With `computes`, `root` is a stored join, and a first
  // piece that is already there is left alone.
  std::vector<Kernel> WriteInPieces(ValueId root,
                                    const Destination& destination,
                                    bool computes) {
    const bool may_append = computes;
    std::vector<Kernel> kernels;
    std::vector<std::pair<ValueId, ir::View>> pending = {
        {root, destination.window}};
    while (!pending.empty()) {
      const auto [value, window] = std::move(pending.back());
      pending.pop_back();
      if (ir::NumElements(window.shape) == 0) continue;
      const ValueId inner = SkipReshapes(program_, forms_, value);
      if (may_append && window.IsDense() &&
          StartsIn(inner, memory_.buffer(destination.buffer))) {
        continue;
      }
      const auto* join = std::get_if<form::Pieces>(&forms_[inner]);
      const bool opens = std::exchange(computes, false) ||
                         (join && !memory_.placement(inner).stored);
      const std::optional<ir::View> whole =
          opens ? window.Reshaped(program_.type(inner).shape) : std::nullopt;
      if (!whole) {
        std::ranges::move(
            WriteKernels(context_, value, {destination.buffer, window}),
            std::back_inserter(kernels));
        continue;
      }
      const ir::ValueIds& pieces = program_.nodes[inner].operands;
      Shape start(whole->shape.size(), 0);
      const Dims step(start.size(), 1);
      const ir::View first =
          whole->Sliced(start, step, program_.type(pieces[0]).shape);
      start[join->axis] = first.shape[join->axis];
      pending.emplace_back(
          pieces[1],
          whole->Sliced(start, step, program_.type(pieces[1]).shape));
      pending.emplace_back(pieces[0], first);
    }
    return kernels;
  }

  // Has the first operand of a write computed into the write's own buffer, if
  // no later kernel needs it. Returns whether it did.
  bool TakeOverBase(ValueId write) {
    const ir::ValueIds& operands = program_.nodes[write].operands;
    const ValueId base = SkipReshapes(program_, forms_, operands[0]);
    const BufferId buffer = memory_.BufferOf(write);
    memory_.buffer(buffer).overwritten = true;
    const auto is_base = [&](ValueId x) {
      return SkipReshapes(program_, forms_, x) == base;
    };
    const bool may_be_there = program_.nodes[base].operands.empty()
                                  ? StartsIn(base, memory_.buffer(buffer))
                                  : memory_.placement(base).stored;
    if (!may_be_there || memory_.HasBuffer(base) ||
        std::any_of(operands.begin() + 1, operands.end(), is_base)) {
      return false;
    }
    memory_.Assign(base, buffer);
    return true;
  }

  // Has the values that `write` writes computed before it starts.
  void StoreWrittenValues(ValueId write) {
    memory_.BufferOf(
        SkipReshapes(program_, forms_, program_.nodes[write].operands.back()));
  }

  void Overwrite(ValueId value, const ir::View& window) {
    const ir::Node& node = program_.nodes[value];
    const bool in_place = TakeOverBase(value);
    const Destination destination{memory_.BufferOf(value), window};
    std::vector<Kernel> kernels =
        WriteInPieces(node.operands[1], destination, /*computes=*/false);
    if (std::ranges::any_of(kernels, [&](const Kernel& kernel) {
          return MayReadOverwritten(kernel, window);
        })) {
      StoreWrittenValues(value);
      kernels = WriteKernels(context_, node.operands[1], destination);
    }
    Prepend(std::move(kernels));
    if (in_place) return;

    // Going around a window takes more kernels, which only a large one repays.
    const int64_t bytes = program_.type(node.operands[1]).bytes();
    const bool large =
        2 * bytes > node.type.bytes() && bytes > target_.cpu.l1_bytes;
    const auto margins =
        large ? MarginsAround(window, node.type.shape) : std::nullopt;
    if (!margins) return CopyBase(value);
    for (const ir::View& margin : *margins) {
      Prepend(WriteKernels(context_, node.operands[0],
                           {destination.buffer, margin}, /*window_only=*/true));
    }
  }

  void Scatter(ValueId value) {
    const bool in_place = TakeOverBase(value);
    Kernel kernel = ScatterKernel(context_, value);
    // Its one load of the elements that it combines with is safe.
    const bool combines =
        std::get<form::IndexedWrite>(forms_[value]).function !=
        ir::Function::kSecond;
    if (std::ranges::count(kernel.accesses, kernel.store().buffer,
                           &Access::buffer) > 1 + combines) {
      StoreWrittenValues(value);
      kernel = ScatterKernel(context_, value);
    }
    backwards_.push_back(std::move(kernel));
    if (!in_place) CopyBase(value);
  }

  void CopyBase(ValueId write) {
    Prepend(WriteInPieces(program_.nodes[write].operands[0],
                          Whole(write, memory_.BufferOf(write)),
                          /*computes=*/false));
  }

  void Call(ValueId value, const form::Routine& routine) {
    const ir::Node& node = program_.nodes[value];
    const RoutineSchedule schedule = ScheduleRoutine(routine, target_);
    Kernel call{
        .extents = {1},
        .num_free = 1,
        .exprs = {{Expr::kLiteral, node.type.dtype}},
        .accesses = {{memory_.BufferOf(value), {0}}},
        .routine_call = std::make_shared<RoutineCall>(
            ir::Name(node.op), routine, node.origin.position, schedule)};
    if (const int64_t bytes = schedule.tasks * schedule.scratch_bytes;
        bytes > 0) {
      call.scratch = memory_.Add(kYolkArena, {ir::DType::kU8, {bytes}});
    }
    std::vector<Kernel> kernels;
    for (const ValueId operand : node.operands) {
      BufferId buffer =
          memory_.BufferOf(SkipReshapes(program_, forms_, operand));
      if (memory_.buffer(buffer).space == kYolkPositions) {
        buffer = memory_.Add(kYolkArena, program_.type(operand));
        kernels.push_back(
            WriteKernels(context_, operand, Whole(operand, buffer))[0]);
      }
      call.accesses.push_back({buffer, {0}});
    }
    kernels.push_back(std::move(call));
    Prepend(std::move(kernels));
  }

  const ir::Program& program_;
  const OutputBindings bindings_;
  const Target target_;
  const std::vector<ir::Form> forms_;
  Memory memory_;
  const LoweringContext context_{program_, forms_, memory_};
  std::vector<Kernel> backwards_;  // The last to run comes first.
};

}  // namespace

Lowered LowerToKernels(const ir::Program& program, OutputBindings bindings,
                       Recompute recompute, Plan& plan) {
  std::vector<ir::Form> forms = FormsOf(program);
  const std::optional<ir::Program> prepared =
      PrepareForLowering(program, forms);
  if (prepared) forms = FormsOf(*prepared);
  return Lowering(prepared ? *prepared : program, std::move(forms), bindings,
                  recompute, plan)
      .Run();
}

}  // namespace yolk::plan
