#include "backend/codegen/tables.h"

#include <llvm-c/Core.h>

#include <algorithm>
#include <iterator>

#include "absl/strings/str_cat.h"
#include "backend/codegen/kernel_emitter.h"
#include "backend/codegen/kernel_key.h"
#include "backend/codegen/small_matrices.h"
#include "backend/plan/flow/work.h"
#include "support/check.h"

namespace yolk::codegen {

using plan::Buffer;
using plan::Kernel;
using plan::LibraryCall;

int64_t Tables::AddSteps(const plan::Plan& plan,
                         absl::Span<const plan::Step> steps, LateInputs* late) {
  const int64_t first = std::ssize(steps_);
  for (const plan::Step& step : steps) AddStep({plan, step, late});
  return first;
}

Value Tables::FunctionOf(const Kernel& kernel) {
  const int64_t number = AddFunction(kernel);
  return functions_[number];
}

int64_t Tables::AddConstant(const ir::Tensor& constant) {
  const int64_t end = plan::RoundUp(constants_.size(), plan::kCacheLineBytes);
  const auto [offset, is_new] =
      constant_offsets_.try_emplace(constant.data(), end);
  if (is_new) {
    constants_.resize(end);
    absl::StrAppend(&constants_, constant.bytes());
  }
  return offset->second;
}

int64_t Tables::AddMessage(absl::string_view message) {
  const int64_t offset = std::ssize(constants_);
  absl::StrAppend(&constants_, message);
  constants_.push_back('\0');
  return offset;
}

int64_t Tables::AddFailureSite(absl::StatusCode code, absl::string_view message,
                               Position position) {
  failure_sites_.push_back({static_cast<int64_t>(code), position.line,
                            position.column, AddMessage(message)});
  return std::ssize(failure_sites_) - 1;
}

Value Tables::AddGlobal(const std::string& name, absl::string_view bytes) {
  return Global(name,
                LLVMConstStringInContext2(context_, bytes.data(), bytes.size(),
                                          /*DontNullTerminate=*/1));
}

void Tables::Finish(const std::string& symbol, int64_t arena_bytes,
                    Value procedure) {
  const auto integer = [&](int64_t value) {
    return LLVMConstInt(LLVMInt64TypeInContext(context_), value, 1);
  };
  const bool blas = target_.library == plan::Library::kBlas;
  LLVMTypeRef pointer = LLVMPointerTypeInContext(context_, 0);
  // The fields of a YolkProgram.
  Value fields[] = {
      integer(arena_bytes),
      integer(threads_),
      integer(library_calls_.empty() ? kYolkNoLibrary
              : blas                 ? kYolkBlas
                                     : kYolkDnnl),
      integer(steps_.size()),
      AddGlobal("steps", BytesOf(steps_)),
      AddGlobal("calls", BytesOf(calls_)),
      AddGlobal("operands", BytesOf(operands_)),
      AddGlobal("library_calls", BytesOf(library_calls_)),
      AddGlobal("routine_calls", BytesOf(routine_calls_)),
      AddGlobal("constants", constants_),
      Global("kernels",
             LLVMConstArray2(pointer, functions_.data(), functions_.size())),
      procedure == nullptr ? LLVMConstNull(pointer) : procedure,
      AddGlobal("failure_sites", BytesOf(failure_sites_)),
  };
  static_assert(sizeof(fields) == sizeof(YolkProgram));
  Value program = Global(
      symbol, LLVMConstStructInContext(context_, fields, std::size(fields),
                                       /*Packed=*/0));
  LLVMSetValueName2(program, symbol.data(), symbol.size());
  LLVMSetLinkage(program, LLVMExternalLinkage);
  LLVMSetVisibility(program, LLVMHiddenVisibility);
}

void Tables::AddStep(const Source& source) {
  const plan::Step& step = source.step;
  YolkStep& row = steps_.emplace_back(YolkStep{
      .first_call = std::ssize(calls_),
      .num_calls = std::ssize(step.kernels),
      .first_operand = std::ssize(operands_),
      .strips = step.strips,
      .tasks = step.tasks,
      .from_both_ends = step.from_both_ends,
      .streams = std::ranges::any_of(step.kernels, [](const Kernel& kernel) {
        return kernel.schedule.streams;
      })});
  threads_ = std::max(threads_, step.tasks);
  for (const Kernel& kernel : step.kernels) AddCall(source, kernel);
  row.num_operands = std::ssize(operands_) - row.first_operand;
  if (!step.units.is_constant() && !step.share) {
    row.strips = 0;
    row.units = Sized(source, step.units);
    row.units_per_strip = Sized(source, step.units_per_strip);
  }
  if (!row.has_sizes || plan::flow::CountTasks(step) == 1) return;
  threads_ = std::max(threads_, plan::flow::CountTasks(step));
  row.points_per_thread = plan::flow::PointsPerThread(step, target_.cpu);
  row.points = Sized(source, plan::flow::CountPoints(step));
}

int64_t Tables::Sized(const Source& source, ir::Extent value) {
  if (value.is_constant()) return value.constant();
  steps_.back().has_sizes = 1;
  return kYolkFirstSize + source.late->AddSize(source.step, value);
}

void Tables::AddCall(const Source& source, const Kernel& kernel) {
  const bool in_strips = kernel.strip_axis != plan::kNone;
  const int64_t first_operand = std::ssize(operands_);
  YolkCall call = {
      .kind = kernel.generated()    ? kYolkKernel
              : kernel.library_call ? kYolkLibraryCall
                                    : kYolkRoutineCall,
      .callee = kernel.generated() ? AddFunction(kernel)
                : kernel.library_call
                    ? AddLibraryCall(kernel)
                    : AddRoutineCall(source, *kernel.routine_call),
      .strip_extent =
          in_strips ? Sized(source, kernel.extents[kernel.strip_axis]) : 0,
      .all_strips_extent = Sized(source, kernel.all_strips_extent)};
  for (const plan::Access& access : kernel.accesses) AddOperand(source, access);
  if (kernel.scratch != plan::kNone) {
    const ir::Extent elements = source.plan.buffers[kernel.scratch].elements;
    AddOperand(source, {.buffer = kernel.scratch,
                        .task_stride =
                            ir::Divide(elements, source.step.tasks).quotient});
  }
  if (kernel.generated()) {
    for (const ir::Symbol& symbol : kernel.Symbols()) {
      operands_.push_back({.space = kYolkPositions,
                           .offset = Sized(source, ir::Extent(symbol))});
    }
  }
  call.num_operands = std::ssize(operands_) - first_operand;
  calls_.push_back(call);
}

void Tables::AddOperand(const Source& source, const plan::Access& access) {
  const Buffer& buffer = source.plan.buffers[access.buffer];
  YolkOperand row = {.space = buffer.space, .number = buffer.place};
  int64_t start = 0;
  if (buffer.space == kYolkConstant) {
    start = AddConstant(source.plan.constants[buffer.place]);
  } else if (buffer.space == kYolkArena && buffer.elements.is_constant()) {
    start = buffer.place;
  } else if (buffer.space == kYolkArena) {
    row = {.space = kYolkInput, .number = source.late->AddRoom(buffer.place)};
  }
  const int size = ir::SizeOf(buffer.dtype);
  row.offset = Sized(source, start + access.offset * size);
  row.strip_stride = Sized(source, access.strip_stride * size);
  row.task_stride = Sized(source, access.task_stride * size);
  operands_.push_back(row);
}

int64_t Tables::AddLibraryCall(const Kernel& kernel) {
  const LibraryCall& call = *kernel.library_call;
  const bool m_is_cut =
      call.m_axis != plan::kNone && call.m_axis == kernel.strip_axis;
  library_calls_.push_back({call.routine, ir::SizeOf(kernel.exprs.back().dtype),
                            m_is_cut ? 0 : call.m, call.n, call.k, call.lda,
                            call.ldb, call.ldc, call.transpose_a,
                            call.transpose_b});
  return std::ssize(library_calls_) - 1;
}

int64_t Tables::AddRoutineCall(const Source& source,
                               const plan::RoutineCall& call) {
  const ir::form::Routine& routine = call.routine;
  YolkRoutineCall& row = routine_calls_.emplace_back(YolkRoutineCall{
      .routine = routine.kind,
      .tasks = call.schedule.tasks,
      .kernel = call.schedule.lanes > 0 ? AddFunction(call) : plan::kNone,
      .scratch_bytes = call.schedule.scratch_bytes,
      .vector_bytes = target_.cpu.vector_bytes,
      .lines = call.goes_by_lines ? routine.arguments[2].constant() : 0,
      .code = static_cast<int64_t>(routine.failure_code),
      .line = call.position.line,
      .column = call.position.column,
      .message = AddMessage(routine.failure_message)});
  YOLK_CHECK(routine.arguments.size() <= kYolkMaxRoutineArguments);
  for (size_t i = 0; i < routine.arguments.size(); ++i)
    row.arguments[i] = Sized(source, routine.arguments[i]);
  if (!routine.failure_sizes.empty())
    row.first_failure_size = source.late->AddSizes(routine.failure_sizes);
  return std::ssize(routine_calls_) - 1;
}

int64_t Tables::AddFunction(const Kernel& kernel) {
  return AddFunction(KeyOf(kernel), [&](Builder& b) { EmitKernel(kernel, b); });
}

// A kernel's key starts with its rank, so this is none of those.
int64_t Tables::AddFunction(const plan::RoutineCall& call) {
  std::vector<int64_t> key = {plan::kNone, call.routine.kind,
                              call.schedule.lanes};
  // Only its batch may have symbols, and the code serves for any.
  for (const ir::Extent argument : call.routine.arguments)
    key.push_back(argument.is_constant() ? argument.constant() : plan::kNone);
  return AddFunction(key, [&](Builder& b) { EmitSmallMatrices(call, b); });
}

int64_t Tables::AddFunction(const std::vector<int64_t>& key,
                            absl::FunctionRef<void(Builder&)> emit) {
  const auto [entry, added] =
      function_numbers_.try_emplace(key, functions_.size());
  if (added) {
    Builder builder(module_, absl::StrCat("kernel.", entry->second),
                    target_.cpu);
    emit(builder);
    functions_.push_back(builder.Finish());
  }
  return entry->second;
}

// The dot keeps the name apart from any symbol in C.
Value Tables::Global(const std::string& name, Value contents) {
  Value global = LLVMAddGlobal(module_, LLVMTypeOf(contents),
                               absl::StrCat("table.", name).c_str());
  LLVMSetInitializer(global, contents);
  LLVMSetGlobalConstant(global, 1);
  LLVMSetLinkage(global, LLVMPrivateLinkage);
  LLVMSetAlignment(global, plan::kCacheLineBytes);
  return global;
}

}  // namespace yolk::codegen
