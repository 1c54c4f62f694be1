#include "backend/codegen/frame.h"

#include <llvm-c/Core.h>

#include <algorithm>
#include <bit>
#include <iterator>
#include <tuple>
#include <utility>
#include <variant>

#include "backend/runtime/program.h"
#include "backend/runtime/runtime.h"

namespace yolk::codegen {
namespace {

namespace flow = plan::flow;
using flow::Variable;

// The function takes each buffer as a parameter of its own, so that LLVM knows
// that no two overlap. These come first.
enum Parameter : uint8_t { kHost, kConstants, kArena, kFirstBuffer };

// The rest: the buffers that variables start with, and then the outputs that
// are none of those.
std::vector<Variable> BuffersOf(const flow::Procedure& procedure) {
  std::vector<Variable> buffers;
  std::vector<bool> is_lent(procedure.results.size());
  for (const Variable& variable : procedure.variables) {
    if (variable.home != Variable::kStack) buffers.push_back(variable);
    if (variable.home == Variable::kOutput) is_lent[variable.place] = true;
  }
  for (const auto [variable, output] : procedure.results) {
    if (is_lent[output]) continue;
    buffers.push_back({.type = procedure.variables[variable].type,
                       .home = Variable::kOutput,
                       .place = output});
  }
  return buffers;
}

// Finds the variables that may be read before they are assigned. It knows that
// only scalars are assigned whole, and forgets what a nested statement did.
class EarlyReads {
 public:
  explicit EarlyReads(const flow::Procedure& procedure)
      : procedure_(procedure),
        is_assigned_(procedure.variables.size()),
        is_read_early_(procedure.variables.size()) {}

  std::vector<bool> Find() && {
    for (const flow::Result& result : procedure_.results) Read(result.variable);
    Visit(procedure_.body);
    return std::move(is_read_early_);
  }

 private:
  void Read(ir::VariableId variable) {
    if (!is_assigned_[variable]) is_read_early_[variable] = true;
  }
  void Assign(ir::VariableId variable) {
    if (is_assigned_[variable] ||
        procedure_.variables[variable].type.elements() != 1) {
      return;
    }
    is_assigned_[variable] = true;
    assigned_.push_back(variable);
  }

  void Visit(const flow::Statements& statements) {
    const size_t before = assigned_.size();
    for (const flow::Statement& statement : statements)
      std::visit([&](const auto& kind) { Visit(kind); }, statement.kind);
    for (; assigned_.size() > before; assigned_.pop_back())
      is_assigned_[assigned_.back()] = false;
  }
  void Visit(const flow::Leaf& leaf) {
    for (const ir::Place& place : leaf.shifted) {
      for (const ir::Shift& shift : place.window->shifts) Read(shift.index);
    }
    for (const flow::Action& action : leaf.actions)
      std::visit([&](const auto& kind) { Visit(kind); }, action);
  }
  void Visit(const flow::Run& run) {
    for (const flow::Address& input : run.inputs) Read(input.variable);
    for (const flow::Address& output : run.outputs) Assign(output.variable);
  }
  void Visit(const flow::GuardedRun& guarded) { Visit(guarded.fallback); }
  void Visit(const flow::Copy& copy) {
    Read(copy.from.variable);
    Assign(copy.to.variable);
  }
  void Visit(const flow::If& branch) {
    Read(branch.condition);
    Visit(branch.then);
    Visit(branch.otherwise);
  }
  void Visit(const flow::Block& block) { Visit(block.body); }
  void Visit(const flow::Loop& loop) {
    if (const auto& range = loop.range) {
      for (const ir::Bound& bound : {range->start, range->stop, range->step}) {
        if (bound.variable) Read(*bound.variable);
      }
    }
    Visit(loop.body);
  }
  static void Visit(const auto& /*that_touches_no_small_variable*/) {}

  const flow::Procedure& procedure_;
  std::vector<bool> is_assigned_;
  std::vector<ir::VariableId> assigned_;  // The same ones, in order.
  std::vector<bool> is_read_early_;
};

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
    if (buffer.type.bytes() > 0) {
      describe(parameter, "dereferenceable", buffer.type.bytes());
      describe(parameter, "align", ir::SizeOf(buffer.type.dtype));
    }
    if (buffer.home == Variable::kOutput)
      outputs_[buffer.place] = b_.Argument(parameter);
    ++parameter;
  }

  parameter = kFirstBuffer;
  const std::vector<bool> is_read_early = EarlyReads(procedure).Find();
  for (const auto& [name, type, home, place] : procedure.variables) {
    if (home != Variable::kStack) {
      cells_.push_back(b_.Allocate(LLVMTypeOf(host())));
      LLVMBuildStore(b_.instructions(), b_.Argument(parameter++),
                     cells_.back());
      continue;
    }
    cells_.push_back(Allocate(type.dtype, type.elements()));
    // LLVM may drop the check of an index that it takes to be undefined. A
    // needless store here, though, costs it a search of the whole function.
    if (is_read_early[cells_.size() - 1]) {
      LLVMBuildMemSet(b_.instructions(), cells_.back(),
                      b_.Splat(0, ir::DType::kU8, 1), b_.Index(type.bytes()),
                      1);
    }
  }
  b_.Count(time_left_, flow::kNanosecondsPerPoll);
}

Value Frame::Finish() {
  for (const auto [variable, output] : procedure_.results) {
    const Variable& result = procedure_.variables[variable];
    Value from = AddressOf(variable);
    Value to = outputs_[output];
    b_.If(result.home == Variable::kStack ? b_.Bool(true)
                                          : b_.Not(b_.Equal(from, to)),
          {}, [&] {
            Copy(to, from, result.type.dtype, result.type.elements());
            return Values();
          });
  }
  LLVMBuildRet(b_.instructions(), b_.Index(kYolkOk));
  return EmitEntry();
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
  LLVMBuildRet(b.instructions(), Call(b, b.ScalarType(ir::DType::kI64),
                                      b_.function(), std::move(arguments)));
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

Value Frame::AddressOf(ir::VariableId variable) {
  return procedure_.variables[variable].home == Variable::kStack
             ? cells_[variable]
             : b_.LoadPointer(cells_[variable], 0);
}

void Frame::Rotate(absl::Span<const ir::VariableId> variables) {
  Values buffers;
  for (const ir::VariableId variable : variables)
    buffers.push_back(AddressOf(variable));
  for (size_t i = 0; i < variables.size(); ++i) {
    LLVMBuildStore(b_.instructions(), buffers[(i + 1) % buffers.size()],
                   cells_[variables[i]]);
  }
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

void Frame::Copy(Value to, Value from, ir::DType dtype, int64_t elements) {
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
    LLVMBuildStore(b_.instructions(), pointers[i],
                   b_.Advance(array, b_.Index(i), ir::DType::kI64));
  }
  return array;
}

void Frame::CallKernel(Value kernel, const Values& operands, int64_t extent) {
  Call(b_, LLVMVoidTypeInContext(LLVMGetModuleContext(module_)), kernel,
       {ArrayOf(operands), b_.Index(extent), /*origin=*/b_.Index(0),
        /*first=*/b_.Index(1)});
}

Value Frame::CallHost(size_t field, Values arguments) {
  return Call(b_, b_.ScalarType(ir::DType::kI64), Field(b_, host(), field),
              std::move(arguments));
}

void Frame::SetInHost(size_t field, Value number) {
  b_.Store(b_.Advance(host(), b_.Index(field), ir::DType::kU8), number, 1);
}

void Frame::RunSteps(int64_t first, int64_t count, const Values& inputs,
                     const Values& outputs) {
  Values buffers = inputs;
  buffers.insert(buffers.end(), outputs.begin(), outputs.end());
  Value array = ArrayOf(buffers);
  Value outcome = CallHost(
      offsetof(YolkHost, run_steps),
      {host(), b_.Index(first), b_.Index(count), array,
       b_.Advance(array, b_.Index(inputs.size()), ir::DType::kI64), arena()});
  Unless(b_.Equal(outcome, b_.Index(kYolkOk)), [&] {
    if (handler_ != nullptr) {
      Unless(b_.Not(b_.Equal(outcome, b_.Index(kYolkFailed))),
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
  Value left = b_.Load(time_left_, ir::DType::kI64, 1, 1);
  b_.Store(time_left_, b_.Subtract(left, nanoseconds), 1);
  Unless(b_.Compare(LLVMIntUGT, left, nanoseconds), [&] {
    b_.Store(time_left_, b_.Index(flow::kNanosecondsPerPoll), 1);
    Value stops = CallHost(offsetof(YolkHost, is_interrupted), {});
    LLVMAddCallSiteAttribute(
        stops, static_cast<unsigned>(LLVMAttributeFunctionIndex),
        Attribute(LLVMGetModuleContext(module_), "memory", kOwnMemoryOnly));
    Unless(b_.Equal(stops, b_.Index(0)),
           [&] { Return(b_.Index(kYolkInterrupted)); });
  });
}

void Frame::Fail(absl::StatusCode code, absl::string_view message, Value number,
                 Position position) {
  if (handler_ != nullptr) return Jump(handler_);
  SetInHost(offsetof(YolkHost, site),
            b_.Index(tables_.AddFailureSite(code, message, position)));
  SetInHost(offsetof(YolkHost, number), number);
  Return(b_.Index(kYolkFailed));
}

Value Frame::CheckIndex(Value index, int64_t extent, bool wraps,
                        absl::string_view message, Position position) {
  const auto is_inside = [&](Value x) {
    return b_.Compare(LLVMIntULT, x, b_.Index(extent));
  };
  const auto fail = [&] {
    Fail(absl::StatusCode::kOutOfRange, message, index, position);
  };
  if (!wraps) {
    Unless(is_inside(index), fail);
    return index;
  }
  Value places[] = {index, nullptr};
  BasicBlock origins[] = {LLVMGetInsertBlock(b_.instructions()), nullptr};
  Unless(is_inside(index), [&] {
    places[1] = b_.Binary(LLVMAdd, index, b_.Index(extent));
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
