#include "backend/codegen/builder.h"

#include <bit>
#include <cstring>
#include <iterator>
#include <numeric>
#include <utility>

namespace yolk::codegen {
namespace {

constexpr unsigned kWholeFunction = LLVMAttributeFunctionIndex;

LLVMTypeRef KernelType(LLVMContextRef context) {
  LLVMTypeRef index = LLVMInt64TypeInContext(context);
  LLVMTypeRef parameters[] = {LLVMPointerTypeInContext(context, 0), index,
                              index, index};
  return LLVMFunctionType(LLVMVoidTypeInContext(context), parameters,
                          std::size(parameters), /*IsVarArg=*/0);
}

bool IsZero(Value value) { return LLVMIsConstant(value) && LLVMIsNull(value); }

}  // namespace

LLVMAttributeRef Attribute(LLVMContextRef context, const char* name,
                           uint64_t value) {
  return LLVMCreateEnumAttribute(
      context, LLVMGetEnumAttributeKindForName(name, std::strlen(name)), value);
}

Builder::Builder(LLVMModuleRef module, const std::string& name,
                 const plan::Cpu& cpu)
    : Builder(module, name, cpu, KernelType(LLVMGetModuleContext(module))) {
  will_be_optimized_ = false;
}

Builder::Builder(LLVMModuleRef module, const std::string& name,
                 const plan::Cpu& cpu, LLVMTypeRef type)
    : cpu_(cpu),
      module_(module),
      context_(LLVMGetModuleContext(module)),
      builder_(LLVMCreateBuilderInContext(context_)),
      function_(LLVMAddFunction(module, name.c_str(), type)) {
  LLVMSetLinkage(function_, LLVMInternalLinkage);
  LLVMAddAttributeAtIndex(function_, kWholeFunction,
                          Attribute(context_, "nounwind"));
  LLVMAddTargetDependentFunctionAttr(function_, "prefer-vector-width", "512");
  LLVMPositionBuilderAtEnd(builder_, NewBlock("entry"));
}

Builder::~Builder() { LLVMDisposeBuilder(builder_); }

Value Builder::Argument(int index) const {
  return arguments_.empty() ? LLVMGetParam(function_, index)
                            : arguments_[index];
}

Value Builder::Operand(int index) {
  return arguments_.empty() ? LoadPointer(Argument(0), index)
                            : operands_[index];
}

void Builder::Inline(Values operands, Value extent,
                     absl::FunctionRef<void()> kernel) {
  operands_ = std::move(operands);
  arguments_ = {nullptr, extent, /*origin=*/Index(0),
                /*first=*/Index(1)};
  std::map<ir::Symbol, Value> outer = symbols_;
  kernel();
  symbols_ = std::move(outer);
  arguments_.clear();
}

Value Builder::Allocate(LLVMTypeRef type) {
  BasicBlock here = LLVMGetInsertBlock(builder_);
  BasicBlock entry = LLVMGetEntryBasicBlock(function_);
  LLVMPositionBuilder(builder_, entry, LLVMGetFirstInstruction(entry));
  Value memory = LLVMBuildAlloca(builder_, type, "");
  LLVMPositionBuilderAtEnd(builder_, here);
  return memory;
}

Value Builder::Finish() {
  LLVMBuildRetVoid(builder_);
  return function_;
}

Value Builder::Index(ir::Extent value) const {
  if (value.is_constant())
    return LLVMConstInt(LLVMInt64TypeInContext(context_), value.constant(), 1);
  // The constant term comes last, where an address can absorb it.
  Value sum = nullptr;
  for (const auto& [factors, coefficient] : value.terms()) {
    Value term =
        coefficient == 1 && !factors.empty() ? nullptr : Index(coefficient);
    for (const ir::Symbol& symbol : factors) {
      Value factor = symbols_.at(symbol);
      term = term ? LLVMBuildMul(builder_, factor, term, "") : factor;
    }
    sum = sum ? LLVMBuildAdd(builder_, sum, term, "") : term;
  }
  return sum;
}

Value Builder::Add(Value a, Value b) {
  if (IsZero(a) || IsZero(b)) return IsZero(a) ? b : a;
  return LLVMBuildNSWAdd(builder_, a, b, "");
}

Value Builder::Subtract(Value a, Value b) {
  if (a == b) return Index(0);
  return IsZero(b) ? a : LLVMBuildNSWSub(builder_, a, b, "");
}

Value Builder::Scale(Value a, ir::Extent factor) {
  return factor == 1 || IsZero(a)
             ? a
             : LLVMBuildNSWMul(builder_, a, Index(factor), "");
}

Value Builder::Min(Value a, Value b) { return Select(Less(a, b), a, b); }

Value Builder::Divide(Value a, int64_t divisor) {
  return divisor == 1 ? a : LLVMBuildUDiv(builder_, a, Index(divisor), "");
}

Value Builder::Select(Value condition, Value a, Value b) {
  return a == b ? a : LLVMBuildSelect(builder_, condition, a, b, "");
}

Value Builder::RoundDown(Value a, int64_t multiple) {
  return Scale(Divide(a, multiple), multiple);
}

Value Builder::Less(Value a, Value b) {
  return LLVMBuildICmp(builder_, LLVMIntSLT, a, b, "");
}

Value Builder::Equal(Value a, Value b) {
  return a == b ? Bool(true) : LLVMBuildICmp(builder_, LLVMIntEQ, a, b, "");
}

Value Builder::And(Value a, Value b) {
  return LLVMBuildAnd(builder_, a, b, "");
}

Value Builder::Or(Value a, Value b) { return LLVMBuildOr(builder_, a, b, ""); }

Value Builder::Not(Value a) { return LLVMBuildNot(builder_, a, ""); }

Value Builder::All(Value conditions) {
  if (IsScalar(conditions)) return conditions;
  return CallIntrinsic("llvm.vector.reduce.and", {LLVMTypeOf(conditions)},
                       {conditions});
}

Value Builder::Bool(bool value) const {
  return LLVMConstInt(LLVMInt1TypeInContext(context_), value, 0);
}

Values Builder::Loop(Value begin, Value end, int64_t step,
                     const Values& carried,
                     absl::FunctionRef<Values(Value, const Values&)> body) {
  LLVMBasicBlockRef before = LLVMGetInsertBlock(builder_);
  LLVMBasicBlockRef header = NewBlock("loop");
  LLVMBuildBr(builder_, header);
  LLVMPositionBuilderAtEnd(builder_, header);
  Value index = Phi(begin, before);
  Values phis;
  phis.reserve(carried.size());
  for (Value value : carried) phis.push_back(Phi(value, before));

  Values results = body(index, phis);
  Value next = Add(index, Index(step));
  LLVMBasicBlockRef latch = LLVMGetInsertBlock(builder_);
  LLVMAddIncoming(index, &next, &latch, 1);
  for (size_t i = 0; i < phis.size(); ++i) {
    LLVMAddIncoming(phis[i], &results[i], &latch, 1);
  }
  LLVMBasicBlockRef after = NewBlock("done");
  LLVMBuildCondBr(builder_, Less(next, end), header, after);
  LLVMPositionBuilderAtEnd(builder_, after);
  return results;
}

Values Builder::If(Value condition, const Values& otherwise,
                   absl::FunctionRef<Values()> body) {
  if (LLVMIsConstant(condition)) return IsZero(condition) ? otherwise : body();
  LLVMBasicBlockRef before = LLVMGetInsertBlock(builder_);
  LLVMBasicBlockRef then = NewBlock("then");
  LLVMPositionBuilderAtEnd(builder_, then);
  Values results = body();
  LLVMBasicBlockRef last = LLVMGetInsertBlock(builder_);
  LLVMBasicBlockRef after = NewBlock("join");
  LLVMBuildBr(builder_, after);
  LLVMPositionBuilderAtEnd(builder_, before);
  LLVMBuildCondBr(builder_, condition, then, after);

  LLVMPositionBuilderAtEnd(builder_, after);
  for (size_t i = 0; i < results.size(); ++i) {
    Value phi = Phi(otherwise[i], before);
    LLVMAddIncoming(phi, &results[i], &last, 1);
    results[i] = phi;
  }
  return results;
}

Values Builder::IfElse(Value condition, absl::FunctionRef<Values()> body,
                       absl::FunctionRef<Values()> otherwise) {
  LLVMBasicBlockRef first = NewBlock("then"), second = NewBlock("else");
  LLVMBasicBlockRef after = NewBlock("join");
  LLVMBuildCondBr(builder_, condition, first, second);
  const auto emit = [&](LLVMBasicBlockRef& block,
                        absl::FunctionRef<Values()> branch) {
    LLVMPositionBuilderAtEnd(builder_, block);
    Values results = branch();
    block = LLVMGetInsertBlock(builder_);
    LLVMBuildBr(builder_, after);
    return results;
  };
  Values results = emit(first, body), others = emit(second, otherwise);

  LLVMPositionBuilderAtEnd(builder_, after);
  for (size_t i = 0; i < results.size(); ++i) {
    results[i] = Phi(results[i], first);
    LLVMAddIncoming(results[i], &others[i], &second, 1);
  }
  return results;
}

Value Builder::NewCounter() {
  Value counter = Allocate(LLVMTypeOf(Index(0)));
  Reset(counter);
  return counter;
}

Value Builder::Count(Value counter, int64_t step) {
  Value value = LLVMBuildLoad2(builder_, LLVMTypeOf(Index(0)), counter, "");
  LLVMBuildStore(builder_, Add(value, Index(step)), counter);
  return value;
}

void Builder::Reset(Value counter) {
  LLVMBuildStore(builder_, Index(0), counter);
}

Value Builder::LoadPointer(Value table, int index) {
  LLVMTypeRef pointer = LLVMTypeOf(table);
  Value offset = Index(index);
  return LLVMBuildLoad2(builder_, pointer,
                        LLVMBuildGEP2(builder_, pointer, table, &offset, 1, ""),
                        "");
}

Value Builder::Advance(Value pointer, Value elements, ir::DType dtype) {
  if (IsZero(elements)) return pointer;
  return LLVMBuildGEP2(builder_, ScalarType(dtype), pointer, &elements, 1, "");
}

Value Builder::Load(Value pointer, ir::DType dtype, int count, int lanes) {
  if (!std::has_single_bit<unsigned>(count) && !will_be_optimized_)
    return LoadMasked(pointer, dtype, FirstLanes(count, lanes));
  Value loaded =
      LLVMBuildLoad2(builder_, VectorType(dtype, count), pointer, "");
  LLVMSetAlignment(loaded, ir::SizeOf(dtype));
  if (count == lanes) return loaded;
  std::vector<int> mask(lanes, count);
  std::iota(mask.begin(), mask.begin() + count, 0);
  return Shuffle(loaded, SplatLike(0, loaded), mask);
}

Value Builder::LoadSplat(Value pointer, ir::DType dtype, int lanes) {
  Value one = LLVMBuildLoad2(builder_, ScalarType(dtype), pointer, "");
  Value poison = LLVMGetPoison(VectorType(dtype, lanes));
  return Shuffle(WithLane(poison, Int32(0), one), poison,
                 std::vector<int>(lanes, 0));
}

void Builder::Store(Value pointer, Value vector, int count) {
  const int lanes = LanesOf(vector);
  // Before AVX-512, a masked store can be far slower than several narrow ones.
  if (!std::has_single_bit<unsigned>(count) && cpu_.vector_bytes == 64 &&
      !will_be_optimized_) {
    return StoreMasked(pointer, vector, FirstLanes(count, lanes));
  }
  if (count < lanes) {
    std::vector<int> mask(count);
    std::iota(mask.begin(), mask.end(), 0);
    vector = Shuffle(vector, PoisonLike(vector), mask);
  }
  LLVMSetAlignment(LLVMBuildStore(builder_, vector, pointer),
                   ir::SizeOf(DTypeOf(vector)));
}

Value Builder::MaskOfFirst(Value count, int lanes) {
  Values numbers;
  for (int lane = 0; lane < lanes; ++lane) numbers.push_back(Int32(lane));
  Value narrow = LLVMBuildTrunc(builder_, count, LLVMTypeOf(Int32(0)), "");
  return Less(ConstantVector(std::move(numbers)), Repeat(narrow, lanes));
}

Value Builder::LoadMasked(Value pointer, ir::DType dtype, Value mask) {
  Value zero = Splat(0, dtype, LanesOf(mask));
  return CallIntrinsic("llvm.masked.load",
                       {LLVMTypeOf(zero), LLVMTypeOf(pointer)},
                       {pointer, mask, zero});
}

void Builder::StoreMasked(Value pointer, Value vector, Value mask) {
  CallIntrinsic("llvm.masked.store", {LLVMTypeOf(vector), LLVMTypeOf(pointer)},
                {vector, pointer, mask});
}

void Builder::Stream(Value pointer, Value vector) {
  constexpr absl::string_view kKind = "nontemporal";
  Value store = LLVMBuildStore(builder_, vector, pointer);
  LLVMSetAlignment(store, LanesOf(vector) * ir::SizeOf(DTypeOf(vector)));
  LLVMMetadataRef one = LLVMValueAsMetadata(Int32(1));
  LLVMSetMetadata(
      store, LLVMGetMDKindIDInContext(context_, kKind.data(), kKind.size()),
      LLVMMetadataAsValue(context_, LLVMMDNodeInContext2(context_, &one, 1)));
}

Value Builder::IsAligned(Value pointer, int bytes) {
  Value address = LLVMBuildPtrToInt(builder_, pointer,
                                    LLVMInt64TypeInContext(context_), "");
  return Equal(LLVMBuildAnd(builder_, address, Index(bytes - 1), ""), Index(0));
}

void Builder::Prefetch(Value pointer, Value offset_bytes, bool near) {
  pointer = LLVMBuildGEP2(builder_, LLVMInt8TypeInContext(context_), pointer,
                          &offset_bytes, 1, "");
  CallIntrinsic("llvm.prefetch", {LLVMTypeOf(pointer)},
                {pointer, /*write=*/Int32(0), /*locality=*/Int32(near ? 3 : 2),
                 /*data=*/Int32(1)});
}

bool Builder::IsScalar(Value vector) {
  return LLVMGetTypeKind(LLVMTypeOf(vector)) != LLVMVectorTypeKind;
}

int Builder::LanesOf(Value vector) {
  return IsScalar(vector) ? 1 : LLVMGetVectorSize(LLVMTypeOf(vector));
}

ir::DType Builder::DTypeOf(Value vector) {
  using enum ir::DType;
  LLVMTypeRef element = LLVMTypeOf(vector);
  if (!IsScalar(vector)) element = LLVMGetElementType(element);
  const LLVMTypeKind kind = LLVMGetTypeKind(element);
  if (kind != LLVMIntegerTypeKind)
    return kind == LLVMFloatTypeKind ? kF32 : kF64;
  const unsigned bits = LLVMGetIntTypeWidth(element);
  return bits == 8 ? kI8 : bits == 16 ? kI16 : bits == 32 ? kI32 : kI64;
}

Value Builder::Splat(double value, ir::DType dtype, int lanes) const {
  if (!ir::IsFloat(dtype))
    return Splat(ir::Tensor::Scalar(dtype, value), lanes);
  Values elements(lanes, LLVMConstReal(ScalarType(dtype), value));
  return ConstantVector(std::move(elements));
}

Value Builder::Splat(const ir::Tensor& scalar, int lanes) const {
  const ir::DType dtype = scalar.type().dtype;
  if (ir::IsFloat(dtype)) return Splat(scalar.Get(0), dtype, lanes);
  Values elements(lanes, LLVMConstInt(ScalarType(dtype), scalar.GetInteger(0),
                                      ir::IsSigned(dtype)));
  return ConstantVector(std::move(elements));
}

Value Builder::SplatLike(double value, Value vector) const {
  return Splat(value, DTypeOf(vector), LanesOf(vector));
}

Value Builder::Repeat(Value scalar, int lanes) {
  Value poison = PoisonLike(Splat(0, DTypeOf(scalar), lanes));
  return Resize(WithLane(poison, Int32(0), scalar), 1, lanes);
}

Value Builder::PoisonLike(Value vector) {
  return LLVMGetPoison(LLVMTypeOf(vector));
}

Value Builder::Freeze(Value vector) {
  if (LLVMIsConstant(vector) || IsScalar(vector)) return vector;
  return LLVMBuildFreeze(builder_, vector, "");
}

Value Builder::Shuffle(Value a, Value b, absl::Span<const int> mask) {
  if (will_be_optimized_ && mask.size() == 1) {
    const int lanes = LanesOf(a);
    if (mask[0] < 0) return PoisonLike(Lane(a, 0));
    return Lane(mask[0] < lanes ? a : b, mask[0] % lanes);
  }
  if (IsScalar(a)) {
    Value lone = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(a), 1));
    a = WithLane(lone, Int32(0), a);
    b = WithLane(lone, Int32(0), b);
  }
  Values indices;
  indices.reserve(mask.size());
  for (const int index : mask) {
    indices.push_back(index < 0 ? PoisonLike(Int32(0)) : Int32(index));
  }
  return LLVMBuildShuffleVector(
      builder_, a, b, LLVMConstVector(indices.data(), indices.size()), "");
}

Value Builder::Blend(Value a, Value b, int count) {
  if (count == LanesOf(a)) return a;
  return LLVMBuildSelect(builder_, FirstLanes(count, LanesOf(a)), a, b, "");
}

Value Builder::Resize(Value vector, int count, int lanes) {
  if (count == lanes && LanesOf(vector) == lanes) return vector;
  std::vector<int> mask(lanes);
  for (int lane = 0; lane < lanes; ++lane) mask[lane] = lane % count;
  return Shuffle(vector, PoisonLike(vector), mask);
}

Value Builder::InWholeRegister(
    Values vectors, absl::FunctionRef<Value(const Values&)> operation) {
  const int count = LanesOf(vectors[0]);
  const int lanes = register_bytes() / ir::SizeOf(DTypeOf(vectors[0]));
  for (Value& vector : vectors) vector = Resize(vector, count, lanes);
  return Resize(operation(vectors), count, count);
}

Value Builder::Convert(Value vector, ir::DType dtype) {
  return LLVMBuildFPCast(builder_, vector, VectorType(dtype, LanesOf(vector)),
                         "");
}

Value Builder::Lane(Value vector, int lane) {
  if (IsScalar(vector)) return vector;
  return LLVMBuildExtractElement(builder_, vector, Int32(lane), "");
}

Value Builder::Positions(Value pointer, ir::Extent stride, int lanes) {
  Values steps;
  for (int lane = 0; lane < lanes; ++lane) steps.push_back(Index(lane));
  Value ramp = ConstantVector(steps);
  Value address =
      LLVMBuildPtrToInt(builder_, pointer, LLVMTypeOf(steps[0]), "");
  return Binary(LLVMAdd, Repeat(Divide(address, sizeof(int64_t)), lanes),
                Binary(LLVMMul, ramp, Repeat(Index(stride), lanes)));
}

Value Builder::Binary(LLVMOpcode opcode, Value a, Value b) {
  return LLVMBuildBinOp(builder_, opcode, a, b, "");
}

Value Builder::Cast(LLVMOpcode opcode, Value vector, ir::DType dtype) {
  return LLVMBuildCast(builder_, opcode, vector,
                       VectorType(dtype, LanesOf(vector)), "");
}

Value Builder::Compare(LLVMIntPredicate predicate, Value a, Value b) {
  return LLVMBuildICmp(builder_, predicate, a, b, "");
}

Value Builder::Compare(LLVMRealPredicate predicate, Value a, Value b) {
  return LLVMBuildFCmp(builder_, predicate, a, b, "");
}

Value Builder::Intrinsic(const char* name, const Values& arguments) {
  return CallIntrinsic(name, {LLVMTypeOf(arguments[0])}, arguments);
}

Value Builder::FAdd(Value a, Value b) {
  return LLVMBuildFAdd(builder_, a, b, "");
}

Value Builder::FSubtract(Value a, Value b) {
  return LLVMBuildFSub(builder_, a, b, "");
}

Value Builder::FMultiply(Value a, Value b) {
  return LLVMBuildFMul(builder_, a, b, "");
}

Value Builder::FDivide(Value a, Value b) {
  return LLVMBuildFDiv(builder_, a, b, "");
}

Value Builder::FNegate(Value a) { return LLVMBuildFNeg(builder_, a, ""); }

Value Builder::Abs(Value a) { return Intrinsic("llvm.fabs", {a}); }

Value Builder::Sqrt(Value a) { return Intrinsic("llvm.sqrt", {a}); }

Value Builder::MultiplyAdd(Value a, Value b, Value addend) {
  return Intrinsic("llvm.fmuladd", {a, b, addend});
}

Value Builder::Greater(Value a, Value b) { return Select(FLess(b, a), a, b); }

Value Builder::Lesser(Value a, Value b) { return Select(FLess(a, b), a, b); }

Value Builder::IfNan(Value test, Value otherwise) {
  Value nan = LLVMBuildFCmp(builder_, LLVMRealUNO, test, test, "");
  if (IsZero(nan)) return otherwise;
  return LLVMBuildSelect(builder_, nan, test, otherwise, "");
}

Value Builder::CopySign(Value magnitude, Value sign) {
  return CallIntrinsic("llvm.copysign", {LLVMTypeOf(sign)}, {magnitude, sign});
}

Value Builder::FLess(Value a, Value b) {
  return LLVMBuildFCmp(builder_, LLVMRealOLT, a, b, "");
}

Value Builder::AddBits(Value a, Value b) { return OnBits(LLVMAdd, a, b); }

Value Builder::SubtractBits(Value a, Value b) { return OnBits(LLVMSub, a, b); }

Value Builder::ShiftBitsLeft(Value a, int bits) {
  return OnBits(LLVMShl, a, BitsLike(bits, a));
}

Value Builder::ShiftBitsRight(Value a, int bits) {
  return OnBits(LLVMLShr, a, BitsLike(bits, a));
}

Value Builder::ScaleByPowerOfTwo(Value a, Value n) {
  constexpr int kCurrentRounding = 4;
  const bool f32 = DTypeOf(a) == ir::DType::kF32;
  const char* name = f32 ? "llvm.x86.avx512.mask.scalef.ps.512"
                         : "llvm.x86.avx512.mask.scalef.pd.512";
  return InWholeRegister({a, n}, [&](const Values& x) {
    Value all = LLVMConstAllOnes(LLVMIntTypeInContext(context_, LanesOf(x[0])));
    return CallIntrinsic(name, {},
                         {x[0], x[1], x[0], all, Int32(kCurrentRounding)});
  });
}

Value Builder::LookUp(const std::array<double, 16>& table, Value bits) {
  constexpr int kLanes = 8;
  Values entries;
  for (const double entry : table)
    entries.push_back(LLVMConstReal(ScalarType(ir::DType::kF64), entry));
  return InWholeRegister({bits}, [&](const Values& x) {
    return CallIntrinsic("llvm.x86.avx512.vpermi2var.pd.512", {},
                         {LLVMConstVector(entries.data(), kLanes),
                          Cast(LLVMBitCast, x[0], ir::DType::kI64),
                          LLVMConstVector(entries.data() + kLanes, kLanes)});
  });
}

Value Builder::Call(const std::string& name, Values arguments) {
  std::vector<LLVMTypeRef> types(arguments.size(), LLVMTypeOf(arguments[0]));
  LLVMTypeRef type = LLVMFunctionType(types[0], types.data(), types.size(), 0);
  Value callee = LLVMGetNamedFunction(module_, name.c_str());
  if (callee == nullptr) {
    callee = LLVMAddFunction(module_, name.c_str(), type);
    // LLVM's own versions of these might round differently from libm's.
    for (const char* attribute :
         {"nounwind", "nobuiltin", "willreturn", /*none*/ "memory"}) {
      LLVMAddAttributeAtIndex(callee, kWholeFunction,
                              Attribute(context_, attribute));
    }
  }
  return LLVMBuildCall2(builder_, type, callee, arguments.data(),
                        arguments.size(), "");
}

Value Builder::CallEach(const std::string& name, const Values& arguments,
                        int count) {
  Value results = SplatLike(0, arguments[0]);
  for (int lane = 0; lane < count; ++lane) {
    Values scalars;
    for (Value vector : arguments) {
      scalars.push_back(Lane(vector, lane));
    }
    results = WithLane(results, Int32(lane), Call(name, std::move(scalars)));
  }
  return results;
}

Value Builder::CallWhere(Value conditions, const std::string& name,
                         const Values& arguments, Value otherwise) {
  if (IsScalar(conditions)) {
    return If(conditions, {otherwise},
              [&] { return Values{Call(name, arguments)}; })[0];
  }
  LLVMTypeRef mask = LLVMIntTypeInContext(context_, LanesOf(conditions));
  Value bits =
      LLVMBuildZExt(builder_, LLVMBuildBitCast(builder_, conditions, mask, ""),
                    LLVMTypeOf(Index(0)), "");
  const auto call_lowest = [&](Value, const Values& state) -> Values {
    Value results = state[0], pending = state[1];
    Value lane = Intrinsic("llvm.cttz", {pending, Bool(true)});
    Values scalars;
    for (Value vector : arguments)
      scalars.push_back(LLVMBuildExtractElement(builder_, vector, lane, ""));
    return {WithLane(results, lane, Call(name, std::move(scalars))),
            And(pending, Subtract(pending, Index(1)))};
  };
  return If(Less(Index(0), bits), {otherwise}, [&]() -> Values {
    Value count = Intrinsic("llvm.ctpop", {bits});
    return {Loop(Index(0), count, 1, {otherwise, bits}, call_lowest)[0]};
  })[0];
}

LLVMTypeRef Builder::ScalarType(ir::DType dtype) const {
  if (!ir::IsFloat(dtype))
    return LLVMIntTypeInContext(context_, 8 * ir::SizeOf(dtype));
  return dtype == ir::DType::kF32 ? LLVMFloatTypeInContext(context_)
                                  : LLVMDoubleTypeInContext(context_);
}

LLVMTypeRef Builder::VectorType(ir::DType dtype, int lanes) const {
  return will_be_optimized_ && lanes == 1
             ? ScalarType(dtype)
             : LLVMVectorType(ScalarType(dtype), lanes);
}

Value Builder::ConstantVector(Values elements) const {
  return will_be_optimized_ && elements.size() == 1
             ? elements[0]
             : LLVMConstVector(elements.data(), elements.size());
}

Value Builder::WithLane(Value vector, Value lane, Value element) {
  if (IsScalar(vector)) return element;
  return LLVMBuildInsertElement(builder_, vector, element, lane, "");
}

Value Builder::OnBits(LLVMOpcode opcode, Value a, Value b) {
  LLVMTypeRef words = LLVMTypeOf(BitsLike(0, a));
  Value x = LLVMBuildBitCast(builder_, a, words, "");
  Value y = LLVMBuildBitCast(builder_, b, words, "");
  return LLVMBuildBitCast(builder_, LLVMBuildBinOp(builder_, opcode, x, y, ""),
                          LLVMTypeOf(a), "");
}

Value Builder::BitsLike(int value, Value vector) const {
  LLVMTypeRef word =
      LLVMIntTypeInContext(context_, 8 * ir::SizeOf(DTypeOf(vector)));
  Values words(LanesOf(vector), LLVMConstInt(word, value, 0));
  return ConstantVector(std::move(words));
}

Value Builder::Int32(int value) const {
  return LLVMConstInt(LLVMInt32TypeInContext(context_), value, 0);
}

Value Builder::FirstLanes(int count, int lanes) const {
  Values bits(lanes, Bool(false));
  std::fill_n(bits.begin(), count, Bool(true));
  return ConstantVector(std::move(bits));
}

Value Builder::CallIntrinsic(const char* name,
                             std::vector<LLVMTypeRef> overloads,
                             Values arguments) {
  Value callee = LLVMGetIntrinsicDeclaration(
      module_, LLVMLookupIntrinsicID(name, std::strlen(name)), overloads.data(),
      overloads.size());
  return LLVMBuildCall2(builder_, LLVMGlobalGetValueType(callee), callee,
                        arguments.data(), arguments.size(), "");
}

BasicBlock Builder::NewBlock(const char* name) {
  return LLVMAppendBasicBlockInContext(context_, function_, name);
}

Value Builder::Phi(Value value, LLVMBasicBlockRef from) {
  Value phi = LLVMBuildPhi(builder_, LLVMTypeOf(value), "");
  LLVMAddIncoming(phi, &value, &from, 1);
  return phi;
}

}  // namespace yolk::codegen
