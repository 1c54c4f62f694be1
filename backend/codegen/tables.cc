#include "backend/codegen/tables.h"

#include <llvm-c/Core.h>

#include <algorithm>
#include <iterator>

#include "absl/strings/str_cat.h"
#include "backend/codegen/kernel_emitter.h"
#include "backend/codegen/kernel_key.h"
#include "backend/codegen/small_matrices.h"
#include "support/check.h"

namespace yolk::codegen {

using plan::Buffer;
using plan::Kernel;
using plan::LibraryCall;

int64_t Tables::AddSteps(const plan::Plan& plan,
                         absl::Span<const plan::Step> steps) {
  const int64_t first = std::ssize(steps_);
  for (const plan::Step& step : steps) {
    steps_.push_back(
        {.first_call = std::ssize(calls_),
         .num_calls = std::ssize(step.kernels),
         .first_operand = std::ssize(operands_),
         .strips = step.strips,
         .tasks = step.tasks,
         .from_both_ends = step.from_both_ends,
         .streams = std::any_of(
             step.kernels.begin(), step.kernels.end(),
             [](const Kernel& kernel) { return kernel.schedule.streams; })});
    threads_ = std::max(threads_, step.tasks);
    for (const Kernel& kernel : step.kernels) AddCall(plan, step, kernel);
    steps_.back().num_operands =
        std::ssize(operands_) - steps_.back().first_operand;
  }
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

void Tables::AddCall(const plan::Plan& plan, const plan::Step& step,
                     const Kernel& kernel) {
  const bool in_strips = kernel.strip_axis != plan::kNone;
  const YolkCall call = {
      .kind = kernel.generated()    ? kYolkKernel
              : kernel.library_call ? kYolkLibraryCall
                                    : kYolkRoutineCall,
      .callee = kernel.generated()    ? AddFunction(kernel)
                : kernel.library_call ? AddLibraryCall(kernel)
                                      : AddRoutineCall(*kernel.routine_call),
      .num_operands =
          std::ssize(kernel.accesses) + (kernel.scratch != plan::kNone),
      .strip_extent = in_strips ? kernel.extents[kernel.strip_axis] : 0,
      .short_strip_extent = kernel.short_strip_extent};
  for (const plan::Access& access : kernel.accesses) AddOperand(plan, access);
  if (kernel.scratch != plan::kNone) {
    AddOperand(plan, {.buffer = kernel.scratch,
                      .task_stride =
                          plan.buffers[kernel.scratch].elements / step.tasks});
  }
  calls_.push_back(call);
}

void Tables::AddOperand(const plan::Plan& plan, const plan::Access& access) {
  const Buffer& buffer = plan.buffers[access.buffer];
  const int size = ir::SizeOf(buffer.dtype);
  const int64_t start = buffer.space == kYolkConstant
                            ? AddConstant(plan.constants[buffer.place])
                        : buffer.space == kYolkArena ? buffer.place
                                                     : 0;
  operands_.push_back({.space = buffer.space,
                       .number = buffer.place,
                       .offset = start + access.offset * size,
                       .strip_stride = access.strip_stride * size,
                       .task_stride = access.task_stride * size});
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

int64_t Tables::AddRoutineCall(const plan::RoutineCall& call) {
  const ir::form::Routine& routine = call.routine;
  YolkRoutineCall& row = routine_calls_.emplace_back(YolkRoutineCall{
      .routine = routine.kind,
      .tasks = call.schedule.tasks,
      .kernel = call.schedule.lanes > 0 ? AddFunction(call) : plan::kNone,
      .scratch_bytes = call.schedule.scratch_bytes,
      .has_avx2 = target_.cpu.vector_bytes >= 32,
      .code = static_cast<int64_t>(routine.failure_code),
      .line = call.position.line,
      .column = call.position.column,
      .message = AddMessage(routine.failure_message)});
  YOLK_CHECK(routine.arguments.size() <= kYolkMaxRoutineArguments);
  std::ranges::copy(routine.arguments, row.arguments);
  return std::ssize(routine_calls_) - 1;
}

int64_t Tables::AddFunction(const Kernel& kernel) {
  return AddFunction(KeyOf(kernel), [&](Builder& b) { EmitKernel(kernel, b); });
}

// A kernel's key starts with its rank, so this is none of those.
int64_t Tables::AddFunction(const plan::RoutineCall& call) {
  std::vector<int64_t> key = {plan::kNone, call.routine.kind};
  key.insert(key.end(), call.routine.arguments.begin(),
             call.routine.arguments.end());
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
