#include "backend/codegen/module.h"

#include <llvm-c/Core.h>

#include <algorithm>
#include <bit>
#include <iterator>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "backend/codegen/builder.h"
#include "backend/codegen/kernel_emitter.h"
#include "backend/codegen/small_matrices.h"
#include "backend/runtime/program.h"
#include "support/check.h"

namespace yolk::codegen {
namespace {

using plan::Buffer;
using plan::Kernel;
using plan::LibraryCall;

int64_t BitsOf(const ir::Tensor& scalar) {
  return ir::IsFloat(scalar.type().dtype)
             ? std::bit_cast<int64_t>(scalar.Get(0))
             : scalar.GetInteger(0);
}

// Everything that a kernel's schedule, and so its code, follows from.
std::vector<int64_t> KeyOf(const Kernel& kernel) {
  std::vector<int64_t> key = {kernel.rank(),
                              kernel.num_free,
                              kernel.result(),
                              kernel.strip_axis,
                              kernel.short_strip_extent,
                              kernel.store_index,
                              kernel.choice_axis,
                              static_cast<int64_t>(kernel.ordered_axes),
                              kernel.triangle ? 1 + kernel.triangle->upper : 0};
  const auto append = [&](const auto& values) {
    key.insert(key.end(), values.begin(), values.end());
  };
  append(kernel.extents);
  for (const plan::Expr& expr : kernel.exprs) {
    key.insert(key.end(),
               {expr.kind, static_cast<int>(expr.dtype),
                static_cast<int>(expr.function), expr.access, expr.counts,
                expr.literal ? BitsOf(*expr.literal) : 0});
    append(expr.operands);
  }
  for (const plan::Access& access : kernel.accesses) {
    append(access.strides);
    key.insert(key.end(), {access.index_stride, access.follows,
                           kernel.DistanceFromLeader(access)});
  }
  key.push_back(kernel.is_gram);
  key.push_back(kernel.schedule.streams);
  for (const plan::RowFetch& fetch : kernel.schedule.row_fetches) {
    key.push_back(fetch.access);
  }
  for (const plan::ReadAhead& read_ahead : kernel.schedule.read_aheads) {
    key.insert(key.end(), {read_ahead.access, read_ahead.start,
                           std::bit_cast<int64_t>(read_ahead.bytes_per_point)});
  }
  return key;
}

class ModuleFiller {
 public:
  ModuleFiller(const plan::Plan& plan, LLVMModuleRef module)
      : plan_(plan), module_(module), context_(LLVMGetModuleContext(module)) {}

  void Fill(const std::string& symbol) {
    for (const ir::Tensor& constant : plan_.constants) {
      constants_.resize(
          plan::RoundUp(constants_.size(), plan::kCacheLineBytes));
      constant_offsets_.push_back(constants_.size());
      absl::StrAppend(&constants_, constant.bytes());
    }
    int threads = 1;
    for (const plan::Step& step : plan_.steps) {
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
      threads = std::max(threads, step.tasks);
      for (const Kernel& kernel : step.kernels) AddCall(step, kernel);
      steps_.back().num_operands =
          std::ssize(operands_) - steps_.back().first_operand;
    }

    const bool blas = plan_.target.library == plan::Library::kBlas;
    LLVMTypeRef pointer = LLVMPointerTypeInContext(context_, 0);
    // The fields of a YolkProgram.
    Value fields[] = {
        Integer(plan_.arena_bytes),
        Integer(threads),
        Integer(library_calls_.empty() ? kYolkNoLibrary
                : blas                 ? kYolkBlas
                                       : kYolkDnnl),
        Integer(steps_.size()),
        Table("steps", steps_),
        Table("calls", calls_),
        Table("operands", operands_),
        Table("library_calls", library_calls_),
        Table("routine_calls", routine_calls_),
        Table("constants", constants_),
        Global("kernels",
               LLVMConstArray2(pointer, functions_.data(), functions_.size())),
    };
    static_assert(sizeof(fields) == sizeof(YolkProgram));
    Value program = Global(
        symbol, LLVMConstStructInContext(context_, fields, std::size(fields),
                                         /*Packed=*/0));
    LLVMSetValueName2(program, symbol.data(), symbol.size());
    LLVMSetLinkage(program, LLVMExternalLinkage);
    LLVMSetVisibility(program, LLVMHiddenVisibility);
  }

 private:
  void AddCall(const plan::Step& step, const Kernel& kernel) {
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
    for (const plan::Access& access : kernel.accesses) AddOperand(access);
    if (kernel.scratch != plan::kNone) {
      AddOperand(
          {.buffer = kernel.scratch,
           .task_stride = plan_.buffers[kernel.scratch].elements / step.tasks});
    }
    calls_.push_back(call);
  }

  void AddOperand(const plan::Access& access) {
    const Buffer& buffer = plan_.buffers[access.buffer];
    const int size = ir::SizeOf(buffer.dtype);
    const int64_t start = buffer.space == kYolkConstant
                              ? constant_offsets_[buffer.place]
                          : buffer.space == kYolkArena ? buffer.place
                                                       : 0;
    operands_.push_back({.space = buffer.space,
                         .number = buffer.place,
                         .offset = start + access.offset * size,
                         .strip_stride = access.strip_stride * size,
                         .task_stride = access.task_stride * size});
  }

  int64_t AddLibraryCall(const Kernel& kernel) {
    const LibraryCall& call = *kernel.library_call;
    const bool m_is_cut =
        call.m_axis != plan::kNone && call.m_axis == kernel.strip_axis;
    library_calls_.push_back(
        {call.routine, ir::SizeOf(kernel.exprs.back().dtype),
         m_is_cut ? 0 : call.m, call.n, call.k, call.lda, call.ldb, call.ldc,
         call.transpose_a, call.transpose_b});
    return std::ssize(library_calls_) - 1;
  }

  int64_t AddRoutineCall(const plan::RoutineCall& call) {
    const ir::form::Routine& routine = call.routine;
    YolkRoutineCall& row = routine_calls_.emplace_back(YolkRoutineCall{
        .routine = routine.kind,
        .tasks = call.schedule.tasks,
        .kernel = call.schedule.lanes > 0 ? AddFunction(call) : plan::kNone,
        .scratch_bytes = call.schedule.scratch_bytes,
        .has_avx2 = plan_.target.cpu.vector_bytes >= 32,
        .code = static_cast<int64_t>(routine.failure_code),
        .line = call.position.line,
        .column = call.position.column,
        .message = std::ssize(constants_)});
    YOLK_CHECK(routine.arguments.size() <= kYolkMaxRoutineArguments);
    std::ranges::copy(routine.arguments, row.arguments);
    constants_.append(routine.failure_message).push_back('\0');
    return std::ssize(routine_calls_) - 1;
  }

  int64_t AddFunction(const Kernel& kernel) {
    return AddFunction(KeyOf(kernel),
                       [&](Builder& b) { EmitKernel(kernel, b); });
  }

  // A kernel's key starts with its rank, so this is none of those.
  int64_t AddFunction(const plan::RoutineCall& call) {
    std::vector<int64_t> key = {plan::kNone, call.routine.kind};
    key.insert(key.end(), call.routine.arguments.begin(),
               call.routine.arguments.end());
    return AddFunction(key, [&](Builder& b) { EmitSmallMatrices(call, b); });
  }

  int64_t AddFunction(const std::vector<int64_t>& key,
                      absl::FunctionRef<void(Builder&)> emit) {
    const auto [entry, added] =
        function_numbers_.try_emplace(key, functions_.size());
    if (added) {
      Builder builder(module_, absl::StrCat("kernel.", entry->second),
                      plan_.target.cpu);
      emit(builder);
      functions_.push_back(builder.Finish());
    }
    return entry->second;
  }

  Value Integer(int64_t value) const {
    return LLVMConstInt(LLVMInt64TypeInContext(context_), value, 1);
  }

  // The dot keeps the name apart from any symbol in C.
  Value Global(const std::string& name, Value contents) {
    Value global = LLVMAddGlobal(module_, LLVMTypeOf(contents),
                                 absl::StrCat("table.", name).c_str());
    LLVMSetInitializer(global, contents);
    LLVMSetGlobalConstant(global, 1);
    LLVMSetLinkage(global, LLVMPrivateLinkage);
    LLVMSetAlignment(global, plan::kCacheLineBytes);
    return global;
  }

  template <typename Rows>
  Value Table(const std::string& name, const Rows& rows) {
    return Global(name,
                  LLVMConstStringInContext2(
                      context_, reinterpret_cast<const char*>(rows.data()),
                      rows.size() * sizeof(typename Rows::value_type),
                      /*DontNullTerminate=*/1));
  }

  const plan::Plan& plan_;
  LLVMModuleRef module_;
  LLVMContextRef context_;

  std::vector<YolkStep> steps_;
  std::vector<YolkCall> calls_;
  std::vector<YolkOperand> operands_;
  std::vector<YolkLibraryCall> library_calls_;
  std::vector<YolkRoutineCall> routine_calls_;
  std::string constants_;
  std::vector<int64_t> constant_offsets_;
  Values functions_;
  absl::flat_hash_map<std::vector<int64_t>, int64_t> function_numbers_;
};

}  // namespace

void FillModule(const plan::Plan& plan, const std::string& symbol,
                LLVMModuleRef module) {
  ModuleFiller(plan, module).Fill(symbol);
}

}  // namespace yolk::codegen
