#include "backend/codegen/frame.h"

#include <llvm-c/Core.h>

#include <algorithm>
#include <bit>
#include <iterator>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "backend/codegen/early_reads.h"
#include "backend/runtime/program.h"
#include "backend/runtime/runtime.h"

namespace yolk::codegen {
namespace {

namespace flow = plan::flow;
using flow::Variable;

constexpr ir::DType kIndex = ir::DType::kI64;

// The function takes each buffer as a parameter of its own, so that LLVM knows
// that no two overlap. These come first.
enum Parameter : uint8_t { kHost, kConstants, kArena, kFirstBuffer };

// The rest: the buffers that variables start with, and then the outputs that
// are none of those.
std::vector<Variable> BuffersOf(const flow::Procedure& procedure) {
  std::vector<Variable> buffers;
  std::vector<bool> is_lent(procedure.results.size());
  for (const Variable& variable : procedure.variables) {
    if (variable.home != Variable::kStack && variable.home != Variable::kHeap)
      buffers.push_back(variable);
    if (variable.home == Variable::kOutput) is_lent[variable.place] = true;
  }
  for (const auto [variable, output, is_late] : procedure.results) {
    if (is_lent[output]) continue;
    buffers.push_back({.type = procedure.variables[variable].type,
                       .home = Variable::kOutput,
                       .place = output});
  }
  return buffers;
}

// It takes pointers, and returns a YolkOutcome.
LLVMTypeRef FunctionType(LLVMModuleRef module, size_t parameters) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  std::vector<LLVMTypeRef> types(parameters,
                                 LLVMPointerTypeInContext(context, 0));
  return LLVMFunctionType(LLVMInt64TypeInContext(context), types.data(),
                          types.size(), /*IsVarArg=*/0);
}

Value Call(Builder& b, LLVMTypeRef result, Value callee, Values arguments) {
  std::vector<LLVMTypeRef> types(arguments.size());
  std::ranges::transform(arguments, types.begin(), LLVMTypeOf);
  return LLVMBuildCall2(
      b.instructions(),
      LLVMFunctionType(result, types.data(), types.size(), /*IsVarArg=*/0),
      callee, arguments.data(), arguments.size(), "");
}

Value Outcome(Builder& b, YolkOutcome outcome) {
  return b.Index(static_cast<int64_t>(outcome));
}

Value Field(Builder& b, Value host, size_t offset) {
  return b.LoadPointer(host, offset / sizeof(void*));
}

}  // namespace

Frame::Frame(const flow::Procedure& procedure, Tables& tables,
             LLVMModuleRef module)
    : procedure_(procedure),
      tables_(tables),
      module_(module),
      b_(module, "procedure", procedure.target.cpu,
         FunctionType(module, kFirstBuffer + BuffersOf(procedure).size())),
      outputs_(procedure.results.size()),
      time_left_(b_.NewCounter()) {
  const auto describe = [&](int parameter, const char* name, int64_t value) {
    LLVMAddAttributeAtIndex(
        b_.function(), parameter + 1,
        Attribute(LLVMGetModuleContext(module), name, value));
  };
  describe(kConstants, "noalias", 0);
  describe(kArena, "noalias", 0);
  int parameter = kFirstBuffer;
  for (const Variable& buffer : BuffersOf(procedure)) {
    describe(parameter, "noalias", 0);
    if (!flow::IsFlexible(buffer.type) && buffer.type.bytes() > 0) {
      describe(parameter, "dereferenceable", buffer.type.bytes());
      describe(parameter, "align", ir::SizeOf(buffer.type.dtype));
    }
    if (buffer.home == Variable::kOutput)
      outputs_[buffer.place] = b_.Argument(parameter);
    ++parameter;
  }

  for (const flow::Result& result : procedure.results) {
    if (result.is_late)
      LLVMBuildStore(b_.instructions(), null(), PointerOfLateOutput(result));
  }
  parameter = kFirstBuffer;
  rooms_ = NewFlexibleCells(null());
  const std::vector<bool> is_read_early = FindEarlyReads(procedure);
  for (const auto& [name, type, home, place] : procedure.variables) {
    if (home != Variable::kStack) {
      Value buffer =
          home == Variable::kHeap ? null() : b_.Argument(parameter++);
      cells_.push_back(flow::IsFlexible(type) && home != Variable::kInput
                           ? NewFlexibleCells(buffer)
                           : Cells{NewCell(buffer)});
      continue;
    }
    cells_.push_back({Allocate(type.dtype, type.elements())});
    // LLVM may drop the check of an index that it takes to be undefined. A
    // needless store here, though, costs it a search of the whole function.
    if (is_read_early[cells_.size() - 1]) {
      LLVMBuildMemSet(b_.instructions(), cells_.back().data,
                      b_.Splat(0, ir::DType::kU8, 1), b_.Index(type.bytes()),
                      1);
    }
  }
  b_.Count(time_left_, flow::kNanosecondsPerPoll);
  TakeSizeParameters();
}

// Checks them, and so learns how large the caller's buffers are.
void Frame::TakeSizeParameters() {
  const std::vector<Variable>& variables = procedure_.variables;
  for (const ir::SizeBinding& size : procedure_.sizes) {
    if (variables[size.variable].home != Variable::kInput) continue;
    Bind({size});
    Value value = b_.Index(ir::Extent(size.symbol));
    Unless(b_.Not(b_.Less(value, b_.Index(size.symbol.least))), [&] {
      Fail(absl::StatusCode::kInvalidArgument,
           absl::StrCat("the size ", ir::ToString(ir::Extent(size.symbol)),
                        " is $0, but must be at least ", size.symbol.least),
           value, {});
    });
  }
  for (size_t id = 0; id < variables.size(); ++id) {
    const auto& [name, type, home, place] = variables[id];
    if (home != Variable::kOutput || !flow::IsFlexible(type)) continue;
    const auto result =
        std::ranges::find(procedure_.results, place, &flow::Result::output);
    b_.Store(cells_[id].capacity, BytesIn(variables[result->variable].type), 1);
  }
}

Value Frame::Finish() {
  Bind(procedure_.sizes);
  DeliverLateOutputs();
  for (const auto [variable, output, is_late] : procedure_.results) {
    if (is_late) continue;
    const Variable& result = procedure_.variables[variable];
    Value from = AddressOf(variable);
    Value to = outputs_[output];
    b_.If(result.home == Variable::kStack ? b_.Bool(true)
                                          : b_.Not(b_.Equal(from, to)),
          {}, [&] {
            Copy(to, from, result.type.dtype,
                 ir::NumElements(result.type.shape));
            return Values();
          });
  }
  LLVMBuildRet(b_.instructions(), Outcome(b_, kYolkOk));
  return EmitEntry();
}

Value Frame::PointerOfLateOutput(const flow::Result& result) {
  const int rank = procedure_.variables[result.variable].type.rank();
  return b_.Advance(outputs_[result.output], b_.Index(rank), kIndex);
}

void Frame::DeliverLateOutputs() {
  Values pointers;  // Where those that have been delivered are.
  for (const flow::Result& result : procedure_.results) {
    if (!result.is_late) continue;
    const ir::Type& type = procedure_.variables[result.variable].type;
    for (int axis = 0; axis < type.rank(); ++axis) {
      b_.Store(b_.Advance(outputs_[result.output], b_.Index(axis), kIndex),
               b_.Index(type.shape[axis]), 1);
    }
    const Cells& cells = cells_[result.variable];
    Value bytes = BytesIn(type);
    Value data =
        CallHost(offsetof(YolkHost, release),
                 {host(), Contents(cells.slot), bytes, Contents(cells.data)},
                 LLVMTypeOf(host()));
    Unless(b_.Not(b_.Equal(data, null())), [&] {
      for (Value pointer : pointers) {
        LLVMBuildFree(b_.instructions(), b_.LoadPointer(pointer, 0));
        LLVMBuildStore(b_.instructions(), null(), pointer);
      }
      FailForMemory(bytes);
    });
    pointers.push_back(PointerOfLateOutput(result));
    LLVMBuildStore(b_.instructions(), data, pointers.back());
  }
}

Value Frame::EmitEntry() {
  Builder b(module_, "procedure.entry", b_.cpu(), FunctionType(module_, 1));
  Value host = b.Argument(0);
  Value inputs = Field(b, host, offsetof(YolkHost, inputs));
  Value outputs = Field(b, host, offsetof(YolkHost, outputs));
  Value arena = Field(b, host, offsetof(YolkHost, arena));
  Values arguments = {host, Field(b, host, offsetof(YolkHost, constants)),
                      arena};
  for (const auto& [name, type, home, place] : BuffersOf(procedure_)) {
    arguments.push_back(
        home == Variable::kArena
            ? b.Advance(arena, b.Index(place), ir::DType::kU8)
            : b.LoadPointer(home == Variable::kInput ? inputs : outputs,
                            place));
  }
  LLVMBuildRet(b.instructions(), Call(b, b.ScalarType(kIndex), b_.function(),
                                      std::move(arguments)));
  return b.function();
}

void Frame::Enter(BasicBlock block) {
  LLVMBuildBr(b_.instructions(), block);
  LLVMPositionBuilderAtEnd(b_.instructions(), block);
}

void Frame::Jump(BasicBlock block) {
  LLVMBuildBr(b_.instructions(), block);
  LLVMPositionBuilderAtEnd(b_.instructions(), b_.NewBlock("unreached"));
}

void Frame::Branch(Value condition, BasicBlock then, BasicBlock otherwise) {
  LLVMBuildCondBr(b_.instructions(), condition, then, otherwise);
  LLVMPositionBuilderAtEnd(b_.instructions(), b_.NewBlock("unreached"));
}

void Frame::Return(Value outcome) {
  LLVMBuildRet(b_.instructions(), outcome);
  LLVMPositionBuilderAtEnd(b_.instructions(), b_.NewBlock("unreached"));
}

void Frame::Unless(Value condition, absl::FunctionRef<void()> rare) {
  constexpr absl::string_view kKind = "prof", kWeights = "branch_weights";
  constexpr int kOdds = 1 << 20;
  BasicBlock cold = b_.NewBlock("rare"), after = b_.NewBlock("usual");
  Value branch = LLVMBuildCondBr(b_.instructions(), condition, after, cold);
  LLVMContextRef context = LLVMGetModuleContext(module_);
  LLVMMetadataRef weights[] = {
      LLVMMDStringInContext2(context, kWeights.data(), kWeights.size()),
      LLVMValueAsMetadata(b_.Splat(kOdds, ir::DType::kI32, 1)),
      LLVMValueAsMetadata(b_.Splat(1, ir::DType::kI32, 1))};
  LLVMSetMetadata(
      branch, LLVMGetMDKindIDInContext(context, kKind.data(), kKind.size()),
      LLVMMetadataAsValue(
          context, LLVMMDNodeInContext2(context, weights, std::size(weights))));
  LLVMPositionBuilderAtEnd(b_.instructions(), cold);
  rare();
  Enter(after);
}

Value Frame::host() const { return b_.Argument(kHost); }
Value Frame::arena() const { return b_.Argument(kArena); }
Value Frame::null() const { return LLVMConstNull(LLVMTypeOf(host())); }

void Frame::Bind(absl::Span<const ir::SizeBinding> sizes) {
  for (const auto& [symbol, variable] : sizes)
    b_.Bind(symbol, b_.Load(AddressOf(variable), kIndex, 1, 1));
}

void Frame::CheckShape(const ir::Shape& shape) {
  // In floats, which do not wrap around.
  const auto real = [&](double x) { return b_.Splat(x, ir::DType::kF64, 1); };
  const auto evaluate = [&](ir::Extent extent) {
    Value sum = real(0);
    for (const auto& [factors, coefficient] : extent.terms()) {
      Value term = real(coefficient);
      for (const ir::Symbol& symbol : factors) {
        term = b_.FMultiply(
            term,
            b_.Cast(LLVMSIToFP, b_.Index(ir::Extent(symbol)), ir::DType::kF64));
      }
      sum = b_.FAdd(term, sum);
    }
    return sum;
  };
  Value elements = real(1);
  for (const ir::Extent extent : shape)
    elements = b_.FMultiply(elements, b_.Greater(evaluate(extent), real(1)));
  Unless(b_.FLess(elements, real(ir::kMaxElements + 1)), [&] {
    const std::vector<absl::string_view> marks(shape.size(), "$n");
    Fail(absl::StatusCode::kResourceExhausted,
         absl::StrCat("out of memory: an array of shape [",
                      absl::StrJoin(marks, ","), "] is too large"),
         b_.Index(0), position_, shape);
  });
}

Value Frame::NewCell(Value contents) {
  Value cell = b_.Allocate(LLVMTypeOf(contents));
  LLVMBuildStore(b_.instructions(), contents, cell);
  return cell;
}

Value Frame::Contents(Value cell) {
  return LLVMBuildLoad2(b_.instructions(), LLVMGetAllocatedType(cell), cell,
                        "");
}

Frame::Cells Frame::NewFlexibleCells(Value buffer) {
  return {NewCell(buffer), NewCell(b_.Index(0)), NewCell(b_.Index(slots_++))};
}

Value Frame::AddressOf(ir::VariableId variable) {
  Value data = cells_[variable].data;
  return procedure_.variables[variable].home == Variable::kStack
             ? data
             : Contents(data);
}

void Frame::Rotate(absl::Span<const ir::VariableId> variables) {
  for (const auto field : {&Cells::data, &Cells::capacity, &Cells::slot}) {
    if (cells_[variables[0]].*field == nullptr) continue;
    Values contents;
    for (const ir::VariableId variable : variables)
      contents.push_back(Contents(cells_[variable].*field));
    for (size_t i = 0; i < variables.size(); ++i) {
      LLVMBuildStore(b_.instructions(), contents[(i + 1) % contents.size()],
                     cells_[variables[i]].*field);
    }
  }
}

Value Frame::BytesIn(const ir::Type& type) {
  return b_.Index(ir::NumElements(type.shape) * ir::SizeOf(type.dtype));
}

void Frame::Reserve(const flow::Reserve& reserve) {
  Grow(cells_[reserve.variable],
       BytesIn({dtype(reserve.variable), {reserve.elements}}), reserve.keeps);
}

Value Frame::ReserveRooms(Value bytes) {
  Grow(rooms_, bytes, /*keeps=*/false);
  return Contents(rooms_.data);
}

void Frame::Grow(const Cells& cells, Value bytes, bool keeps) {
  Value capacity = Contents(cells.capacity);
  Unless(b_.Compare(LLVMIntULE, bytes, capacity), [&] {
    Value data = CallHost(
        offsetof(YolkHost, grow),
        {host(), Contents(cells.slot), bytes,
         keeps ? Contents(cells.data) : null(), keeps ? capacity : b_.Index(0)},
        LLVMTypeOf(host()));
    LLVMAddCallSiteAttribute(
        data, LLVMAttributeReturnIndex,
        Attribute(LLVMGetModuleContext(module_), "noalias"));
    Unless(b_.Not(b_.Equal(data, null())), [&] { FailForMemory(bytes); });
    LLVMBuildStore(b_.instructions(), data, cells.data);
    b_.Store(cells.capacity,
             b_.Load(InHost(offsetof(YolkHost, capacity)), kIndex, 1, 1), 1);
  });
}

void Frame::FailForMemory(Value bytes) {
  Fail(absl::StatusCode::kResourceExhausted,
       "out of memory: this process cannot have another $0 bytes", bytes,
       position_);
}

Value Frame::AddressOf(const ir::Tensor& constant) {
  if (constant.type().bytes() > flow::kMaxSmallBytes) {
    return b_.Advance(b_.Argument(kConstants),
                      b_.Index(tables_.AddConstant(constant)), ir::DType::kU8);
  }
  Value& global = small_constants_[constant.data()];
  if (global == nullptr)
    global = tables_.AddGlobal("constant", constant.bytes());
  return global;
}

Value Frame::Allocate(ir::DType dtype, int64_t elements) {
  LLVMTypeRef element = b_.ScalarType(dtype);
  if (elements == 1) return b_.Allocate(element);
  Value array = b_.Allocate(LLVMArrayType2(element, elements));
  LLVMSetAlignment(array, std::min<int64_t>(std::bit_ceil<uint64_t>(elements) *
                                                ir::SizeOf(dtype),
                                            b_.cpu().vector_bytes));
  return array;
}

void Frame::Copy(Value to, Value from, ir::DType dtype, ir::Extent elements) {
  if (elements == 1) return b_.Store(to, b_.Load(from, dtype, 1, 1), 1);
  const int size = ir::SizeOf(dtype);
  LLVMBuildMemCpy(b_.instructions(), to, size, from, size,
                  b_.Index(elements * size));
}

// Arrays are shared among calls, so they take little of the stack.
Value Frame::ArrayOf(const Values& pointers) {
  const size_t length = std::bit_ceil(pointers.size());
  Value& array = pointer_arrays_[length];
  if (array == nullptr)
    array = b_.Allocate(LLVMArrayType2(LLVMTypeOf(host()), length));
  for (size_t i = 0; i < pointers.size(); ++i) {
    if (pointers[i] == nullptr) continue;
    LLVMBuildStore(b_.instructions(), pointers[i],
                   b_.Advance(array, b_.Index(i), kIndex));
  }
  return array;
}

void Frame::CallKernel(Value kernel, const Values& operands, Value extent) {
  Call(b_, LLVMVoidTypeInContext(LLVMGetModuleContext(module_)), kernel,
       {ArrayOf(operands), extent, /*origin=*/b_.Index(0),
        /*first=*/b_.Index(1)});
}

Value Frame::CallForeign(int64_t routine, const Values& operands) {
  return b_.Less(b_.Index(0), CallHost(offsetof(YolkHost, call_foreign),
                                       {b_.Index(routine), ArrayOf(operands)}));
}

Value Frame::CallHost(size_t field, Values arguments, LLVMTypeRef result) {
  return Call(b_, result != nullptr ? result : b_.ScalarType(kIndex),
              Field(b_, host(), field), std::move(arguments));
}

Value Frame::InHost(size_t field) {
  return b_.Advance(host(), b_.Index(field), ir::DType::kU8);
}

void Frame::SetInHost(size_t field, Value number) {
  b_.Store(InHost(field), number, 1);
}

void Frame::RunSteps(int64_t first, int64_t count, const Values& inputs,
                     const Values& outputs) {
  Values buffers = inputs;
  buffers.insert(buffers.end(), outputs.begin(), outputs.end());
  Value array = ArrayOf(buffers);
  Value outcome =
      CallHost(offsetof(YolkHost, run_steps),
               {host(), b_.Index(first), b_.Index(count), array,
                b_.Advance(array, b_.Index(inputs.size()), kIndex), arena()});
  Unless(b_.Equal(outcome, Outcome(b_, kYolkOk)), [&] {
    if (handler_ != nullptr) {
      Unless(b_.Not(b_.Equal(outcome, Outcome(b_, kYolkFailed))),
             [&] { Jump(handler_); });
    }
    Return(outcome);
  });
}

Value Frame::Holds(const std::vector<YolkTerm>& verdict, Value readings) {
  // A term's padding would make equal programs differ.
  std::vector<YolkTerm> terms(verdict.size());
  for (size_t i = 0; i < terms.size(); ++i) {
    auto& [kind, a, b, constant] = terms[i];
    std::tie(kind, a, b, constant) = std::tie(
        verdict[i].kind, verdict[i].a, verdict[i].b, verdict[i].constant);
  }
  return b_.Less(b_.Index(0),
                 CallHost(offsetof(YolkHost, holds),
                          {tables_.AddGlobal("verdict", BytesOf(terms)),
                           b_.Index(terms.size()), readings}));
}

void Frame::NoteFallback() {
  SetInHost(offsetof(YolkHost, fell_back), b_.Index(1));
}

void Frame::Spend(Value nanoseconds) {
  // LLVM's `memory(inaccessiblemem: readwrite)`: it touches no variable.
  constexpr int kOwnMemoryOnly = 3 << 2;
  Value left = b_.Load(time_left_, kIndex, 1, 1);
  b_.Store(time_left_, b_.Subtract(left, nanoseconds), 1);
  Unless(b_.Compare(LLVMIntUGT, left, nanoseconds), [&] {
    b_.Store(time_left_, b_.Index(flow::kNanosecondsPerPoll), 1);
    Value stops = CallHost(offsetof(YolkHost, is_interrupted), {});
    LLVMAddCallSiteAttribute(
        stops, static_cast<unsigned>(LLVMAttributeFunctionIndex),
        Attribute(LLVMGetModuleContext(module_), "memory", kOwnMemoryOnly));
    Unless(b_.Equal(stops, b_.Index(0)),
           [&] { Return(Outcome(b_, kYolkInterrupted)); });
  });
}

void Frame::Fail(absl::StatusCode code, absl::string_view message, Value number,
                 Position position, const ir::Shape& sizes) {
  static_assert(kYolkMaxFailureSizes >= ir::kMaxRank);
  if (handler_ != nullptr) return Jump(handler_);
  for (size_t i = 0; i < sizes.size(); ++i) {
    Value list = Field(b_, host(), offsetof(YolkHost, failure_sizes));
    b_.Store(b_.Advance(list, b_.Index(i), kIndex), b_.Index(sizes[i]), 1);
  }
  SetInHost(offsetof(YolkHost, site),
            b_.Index(tables_.AddFailureSite(code, message, position)));
  SetInHost(offsetof(YolkHost, number), number);
  Return(Outcome(b_, kYolkFailed));
}

Value Frame::CheckIndex(Value index, ir::Extent extent, bool wraps,
                        absl::string_view message, Position position,
                        const ir::Shape& sizes) {
  Value bound = b_.Index(extent);
  if (!SurelyAtMost(0, extent))
    bound = b_.Select(b_.Less(bound, b_.Index(0)), b_.Index(0), bound);
  const auto is_inside = [&](Value x) {
    return b_.Compare(LLVMIntULT, x, bound);
  };
  const auto fail = [&] {
    Fail(absl::StatusCode::kOutOfRange, message, index, position, sizes);
  };
  if (!wraps) {
    Unless(is_inside(index), fail);
    return index;
  }
  Value places[] = {index, nullptr};
  BasicBlock origins[] = {LLVMGetInsertBlock(b_.instructions()), nullptr};
  Unless(is_inside(index), [&] {
    places[1] = b_.Binary(LLVMAdd, index, bound);
    Unless(is_inside(places[1]), fail);
    origins[1] = LLVMGetInsertBlock(b_.instructions());
  });
  Value place = LLVMBuildPhi(b_.instructions(), LLVMTypeOf(index), "");
  LLVMAddIncoming(place, places, origins, std::size(places));
  return place;
}

void Frame::Try(absl::FunctionRef<void()> attempt, BasicBlock handler) {
  handler_ = handler;
  attempt();
  handler_ = nullptr;
}

}  // namespace yolk::codegen
