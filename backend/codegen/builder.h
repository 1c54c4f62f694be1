// The few kinds of LLVM instruction that kernels are made of.

#ifndef YOLK_BACKEND_CODEGEN_BUILDER_H_
#define YOLK_BACKEND_CODEGEN_BUILDER_H_

#include <llvm-c/Core.h>

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "backend/plan/target.h"
#include "ir/tensor.h"
#include "ir/type.h"

namespace yolk::codegen {

using Value = LLVMValueRef;
using Values = std::vector<Value>;

using BasicBlock = LLVMBasicBlockRef;

// One of LLVM's attributes, such as "noalias".
LLVMAttributeRef Attribute(LLVMContextRef context, const char* name,
                           uint64_t value = 0);

// Appends to one function. Operations on constants are folded. Floating-point
// operations have no fast-math flags.
class Builder {
 public:
  // For a function that has the type of a YolkKernel.
  Builder(LLVMModuleRef module, const std::string& name, const plan::Cpu& cpu);
  // For a function of `type` that will go through LLVM's optimizer. A vector of
  // one lane is a plain scalar there, and no access to memory is masked.
  Builder(LLVMModuleRef module, const std::string& name, const plan::Cpu& cpu,
          LLVMTypeRef type);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();

  const plan::Cpu& cpu() const { return cpu_; }
  // A vector may take two registers. EmitLibm cuts it up for what needs one.
  int register_bytes() const {
    return cpu_.vector_bytes / (cpu_.splits_vectors ? 2 : 1);
  }
  Value Argument(int index) const;
  Value Operand(int index);  // One of a YolkKernel's pointers.
  // Has `kernel` emit the body of a YolkKernel here, for one whole strip. The
  // symbols that it binds are its own.
  void Inline(Values operands, Value extent, absl::FunctionRef<void()> kernel);
  // Returns the function, which gives no value.
  Value Finish();

  // For code that is no kernel.
  Value function() const { return function_; }
  LLVMBuilderRef instructions() const { return builder_; }
  LLVMTypeRef ScalarType(ir::DType dtype) const;
  BasicBlock NewBlock(const char* name);
  Value Allocate(LLVMTypeRef type);  // On the stack, for the whole call.
  Value CallIntrinsic(const char* name, std::vector<LLVMTypeRef> overloads,
                      Values arguments);

  // Signed 64-bit integers, and conditions.
  Value Index(ir::Extent value) const;  // Requires its symbols to be bound.
  void Bind(const ir::Symbol& symbol, Value value) { symbols_[symbol] = value; }
  Value Add(Value a, Value b);
  Value Subtract(Value a, Value b);
  Value Scale(Value a, ir::Extent factor);
  Value Min(Value a, Value b);
  Value Divide(Value a, int64_t divisor);  // Requires a >= 0.
  Value Select(Value condition, Value a, Value b);
  Value RoundDown(Value a, int64_t multiple);  // Requires a >= 0.
  Value Less(Value a, Value b);
  Value Equal(Value a, Value b);
  Value And(Value a, Value b);
  Value Or(Value a, Value b);
  Value Not(Value a);
  Value All(Value conditions);  // Of a vector's lanes.
  Value Bool(bool value) const;

  // Threads `carried` through `body` for begin, begin + step, ... below `end`.
  // Requires begin < end.
  Values Loop(Value begin, Value end, int64_t step, const Values& carried,
              absl::FunctionRef<Values(Value, const Values&)> body);
  // What `body` gives if `condition` holds, or else `otherwise`.
  Values If(Value condition, const Values& otherwise,
            absl::FunctionRef<Values()> body);
  Values IfElse(Value condition, absl::FunctionRef<Values()> body,
                absl::FunctionRef<Values()> otherwise);

  // An integer that is zero here.
  Value NewCounter();
  // Returns the value that it had.
  Value Count(Value counter, int64_t step);
  void Reset(Value counter);

  // Memory. Only the first `count` lanes are touched; the others load as zero.
  Value LoadPointer(Value table, int index);
  Value Advance(Value pointer, Value elements, ir::DType dtype);
  Value Load(Value pointer, ir::DType dtype, int count, int lanes);
  Value LoadSplat(Value pointer, ir::DType dtype, int lanes);
  void Store(Value pointer, Value vector, int count);
  // The same where only the call knows the count, which `mask` gives.
  Value MaskOfFirst(Value count, int lanes);
  Value LoadMasked(Value pointer, ir::DType dtype, Value mask);
  void StoreMasked(Value pointer, Value vector, Value mask);
  // A whole vector, past the caches. Requires alignment to its size.
  void Stream(Value pointer, Value vector);
  Value IsAligned(Value pointer, int bytes);
  // Into L1 if `near`, or else L2. Any address is safe.
  void Prefetch(Value pointer, Value offset_bytes, bool near);

  // Vectors. A boolean takes a byte, and LLVM's integers have no sign, so
  // DTypeOf gives the signed type for any that is no float.
  static bool IsScalar(Value vector);
  static int LanesOf(Value vector);
  static ir::DType DTypeOf(Value vector);
  Value Splat(double value, ir::DType dtype, int lanes) const;
  Value Splat(const ir::Tensor& scalar, int lanes) const;
  Value SplatLike(double value, Value vector) const;
  Value Repeat(Value scalar, int lanes);
  static Value PoisonLike(Value vector);
  // Gives each poison lane some value, so that a branch may depend on it.
  Value Freeze(Value vector);
  // Lane i is lane mask[i] of `a` followed by `b`, or poison if that is -1.
  Value Shuffle(Value a, Value b, absl::Span<const int> mask);
  // The first `count` lanes of `a`, and the other lanes of `b`.
  Value Blend(Value a, Value b, int count);
  // Changes the number of lanes, repeating the first `count` to fill them.
  Value Resize(Value vector, int count, int lanes);
  // Pads vectors of one type to a register for `operation`, and cuts its result
  // back. Requires that they fit in one.
  Value InWholeRegister(Values vectors,
                        absl::FunctionRef<Value(const Values&)> operation);
  Value Convert(Value vector, ir::DType dtype);  // From a float to a float.
  Value Lane(Value vector, int lane);
  // In i64: what `pointer`, into the buffer of positions, stands for, and so on
  // in steps of `stride`.
  Value Positions(Value pointer, ir::Extent stride, int lanes);

  // LLVM's instructions as they are, on vectors.
  Value Binary(LLVMOpcode opcode, Value a, Value b);
  Value Cast(LLVMOpcode opcode, Value vector, ir::DType dtype);
  Value Compare(LLVMIntPredicate predicate, Value a, Value b);
  Value Compare(LLVMRealPredicate predicate, Value a, Value b);
  // One that is overloaded on the type of its first argument.
  Value Intrinsic(const char* name, const Values& arguments);

  Value FAdd(Value a, Value b);
  Value FSubtract(Value a, Value b);
  Value FMultiply(Value a, Value b);
  Value FDivide(Value a, Value b);
  Value FNegate(Value a);
  Value Abs(Value a);
  Value Sqrt(Value a);
  // Fused, if the CPU can.
  Value MultiplyAdd(Value a, Value b, Value addend);
  // Both give `b` if either operand is NaN.
  Value Greater(Value a, Value b);
  Value Lesser(Value a, Value b);
  Value IfNan(Value test, Value otherwise);  // `test` where it is NaN.
  Value CopySign(Value magnitude, Value sign);
  Value FLess(Value a, Value b);  // False for NaN. It gives what Select takes.
  // These treat each lane's bits as an unsigned integer.
  Value AddBits(Value a, Value b);
  Value SubtractBits(Value a, Value b);
  Value ShiftBitsLeft(Value a, int bits);
  Value ShiftBitsRight(Value a, int bits);
  // a * 2^floor(n). Requires AVX-512.
  Value ScaleByPowerOfTwo(Value a, Value n);
  // The entries that the lowest four bits of f64 lanes pick. Requires AVX-512.
  Value LookUp(const std::array<double, 16>& table, Value bits);
  // A function without side effects that returns the type of its first
  // argument.
  Value Call(const std::string& name, Values arguments);
  // The same for a scalar function, on each of the first `count` lanes.
  Value CallEach(const std::string& name, const Values& arguments, int count);
  // The same on the lanes where `conditions` holds, which should be few. The
  // others are those of `otherwise`.
  Value CallWhere(Value conditions, const std::string& name,
                  const Values& arguments, Value otherwise);

 private:
  LLVMTypeRef VectorType(ir::DType dtype, int lanes) const;
  Value ConstantVector(Values elements) const;
  Value WithLane(Value vector, Value lane, Value element);
  Value OnBits(LLVMOpcode opcode, Value a, Value b);
  Value BitsLike(int value, Value vector) const;
  Value Int32(int value) const;
  Value FirstLanes(int count, int lanes) const;
  Value Phi(Value value, LLVMBasicBlockRef from);

  const plan::Cpu& cpu_;
  LLVMModuleRef module_;
  LLVMContextRef context_;
  LLVMBuilderRef builder_;
  Value function_;
  bool will_be_optimized_ = true;
  // Those of the kernel that is being inlined, if any.
  Values operands_;
  Values arguments_;
  std::map<ir::Symbol, Value> symbols_;
};

}  // namespace yolk::codegen

#endif  // YOLK_BACKEND_CODEGEN_BUILDER_H_
