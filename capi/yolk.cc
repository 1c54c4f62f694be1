#include "capi/yolk.h"

#include <algorithm>
#include <cstring>
#include <exception>
#include <iterator>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "driver/buffers.h"
#include "driver/compile.h"
#include "driver/option_table.h"
#include "frontend/frontend.h"
#include "ir/sizes.h"
#include "ir/type.h"
#include "optimizer/explain/explain.h"
#include "support/compiler_scope.h"
#include "support/diagnostic.h"
#include "support/interruptible_scope.h"
#include "support/source.h"
#include "support/status_macros.h"
#include "support/version.h"

namespace yolk::capi {

// A yolk_type, and the extents that it points to. Moving it does not move
// those.
struct OwnedType {
  std::vector<int64_t> shape;
  yolk_type type;
};

}  // namespace yolk::capi

// NOLINTBEGIN(readability-identifier-naming): these are C's names.
struct yolk_error {
  std::string message;
};

struct yolk_program {
  yolk::frontend::Module module;
  yolk::driver::Options options;
  std::vector<std::optional<yolk::capi::OwnedType>> parameter_types;
};

struct yolk_executable {
  const yolk::driver::Signature& signature() const {
    return compiled.executable.signature();
  }

  yolk::driver::Compiled compiled;
  std::vector<yolk::capi::OwnedType> output_types;  // Results first.
};
// NOLINTEND(readability-identifier-naming)

namespace yolk::capi {
namespace {

// Needs no memory: its message fits inside a std::string.
yolk_error* OutOfMemory() {
  static yolk_error error = {"out of memory"};
  return &error;
}

// No exception may cross into C. Allocation is all that throws.
template <typename Body>
yolk_error* Guarded(Body body) noexcept {
  try {
    const absl::Status status = body();
    return status.ok() ? nullptr
                       : new yolk_error{std::string(status.message())};
  } catch (const std::exception&) {
    return OutOfMemory();
  }
}

absl::Status IsNull(absl::string_view argument) {
  return absl::InvalidArgumentError(absl::StrCat(argument, " is NULL"));
}

// Hands what `make` returns to the caller, or null.
template <typename T, typename Make>
yolk_error* Produce(T** result, Make make) noexcept {
  return Guarded([&]() -> absl::Status {
    if (result == nullptr) return IsNull("the last argument");
    *result = nullptr;
    const CompilerScope scope;
    YOLK_ASSIGN_OR_RETURN(*result, make());
    return absl::OkStatus();
  });
}

struct DTypeCode {
  int32_t code;
  ir::DType dtype;
};

constexpr DTypeCode kDTypeCodes[] = {
    {YOLK_F32, ir::DType::kF32},   {YOLK_F64, ir::DType::kF64},
    {YOLK_BOOL, ir::DType::kBool}, {YOLK_I8, ir::DType::kI8},
    {YOLK_I16, ir::DType::kI16},   {YOLK_I32, ir::DType::kI32},
    {YOLK_I64, ir::DType::kI64},   {YOLK_U8, ir::DType::kU8},
    {YOLK_U16, ir::DType::kU16},   {YOLK_U32, ir::DType::kU32},
    {YOLK_U64, ir::DType::kU64},
};
static_assert(std::size(kDTypeCodes) == std::size(ir::kDTypeTable));
static_assert(YOLK_MAX_RANK == ir::kMaxRank);

int64_t ToC(ir::Extent extent) {
  return extent.is_constant() ? extent.constant() : int64_t{YOLK_ANY_EXTENT};
}

OwnedType ToC(const ir::Type& type) {
  OwnedType owned;
  for (const ir::Extent extent : type.shape) owned.shape.push_back(ToC(extent));
  owned.type = {
      std::ranges::find(kDTypeCodes, type.dtype, &DTypeCode::dtype)->code,
      type.rank(), owned.shape.data()};
  return owned;
}

absl::StatusOr<ir::Type> FromC(const yolk_type& type,
                               const frontend::Parameter& parameter) {
  const auto* row =
      std::ranges::find(kDTypeCodes, type.dtype, &DTypeCode::code);
  if (row == std::end(kDTypeCodes)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "dtype ", type.dtype,
        " is not YOLK_F32 or YOLK_F64, or another type of yolk.h"));
  }
  if (type.rank < 0 || type.rank > ir::kMaxRank) {
    return absl::InvalidArgumentError(absl::StrCat(
        "rank ", type.rank, " is outside the limits of 0 and ", ir::kMaxRank));
  }
  if (type.rank > 0 && type.shape == nullptr) return IsNull("a shape");
  ir::Shape shape(type.shape, type.shape + type.rank);
  if (parameter.type && parameter.type->rank() == type.rank) {
    for (int axis = 0; axis < type.rank; ++axis) {
      const ir::Extent declared = parameter.type->shape[axis];
      if (shape[axis] == int64_t{YOLK_ANY_EXTENT} && !declared.is_constant())
        shape[axis] = declared;
    }
  }
  YOLK_RETURN_IF_ERROR(ir::CheckShape(shape));
  return ir::Type{row->dtype, shape};
}

absl::Status CheckCount(absl::string_view noun, size_t given, size_t wanted) {
  if (given == wanted) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("expected ", Count(wanted, noun), ", not ", given));
}

absl::StatusOr<std::vector<ir::Type>> InputTypes(const yolk_program* program,
                                                 const yolk_type* types,
                                                 size_t count) {
  if (program == nullptr) return IsNull("program");
  std::vector<ir::Type> converted;
  if (count == 0) return converted;
  if (types == nullptr) return IsNull("input_types");
  YOLK_RETURN_IF_ERROR(
      CheckCount("input type", count, yolk_num_parameters(program)));
  for (size_t i = 0; i < count; ++i) {
    YOLK_ASSIGN_OR_RETURN(converted.emplace_back(),
                          FromC(types[i], program->module.parameters()[i]));
  }
  return converted;
}

// The buffers of one call, checked against Executable::Call's contract.
class BufferChecker {
 public:
  // Requires that the sizes decide the shape.
  absl::Status Add(const void* data, const ir::Type& type,
                   const ir::Sizes& sizes, bool is_output) {
    return Add(data,
               sizes.empty() ? type.bytes() : WithSizes(type, sizes).bytes(),
               ir::SizeOf(type.dtype), is_output);
  }
  template <typename T>
  absl::Status AddOne(const void* data, bool is_output) {
    return Add(data, sizeof(T), alignof(T), is_output);
  }

  absl::Status CheckOverlap() {
    std::ranges::sort(ranges_, {}, &Range::begin);
    uintptr_t end_of_any = 0;
    uintptr_t end_of_outputs = 0;
    for (const Range& range : ranges_) {
      if (range.begin < (range.is_output ? end_of_any : end_of_outputs)) {
        return absl::InvalidArgumentError("an output overlaps another buffer");
      }
      end_of_any = std::max(end_of_any, range.end);
      if (range.is_output) end_of_outputs = range.end;
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Add(const void* data, int64_t bytes, int64_t alignment,
                   bool is_output) {
    const auto begin = reinterpret_cast<uintptr_t>(data);
    if (bytes == 0) return absl::OkStatus();
    if (data == nullptr) return IsNull(is_output ? "an output" : "an input");
    if (begin % alignment != 0) {
      return absl::InvalidArgumentError(
          "a buffer is not aligned for its element type");
    }
    ranges_.push_back({begin, begin + bytes, is_output});
    return absl::OkStatus();
  }

  struct Range {
    uintptr_t begin;
    uintptr_t end;
    bool is_output;
  };
  absl::InlinedVector<Range, 64> ranges_;
};

// `outputs` are in the driver's order.
absl::Status CheckBuffers(const driver::Signature& signature,
                          absl::Span<const void* const> inputs,
                          absl::Span<void* const> outputs) {
  BufferChecker checker;
  for (const ir::SizeBinding& size : signature.sizes) {
    YOLK_RETURN_IF_ERROR(checker.AddOne<int64_t>(inputs[size.variable], false));
  }
  YOLK_ASSIGN_OR_RETURN(const ir::Sizes sizes,
                        signature.SizesOf(inputs.data()));
  for (size_t i = 0; i < inputs.size(); ++i) {
    YOLK_RETURN_IF_ERROR(
        checker.Add(inputs[i], signature.parameters[i].type, sizes, false));
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    YOLK_RETURN_IF_ERROR(
        signature.IsLate(i)
            ? checker.AddOne<yolk_array>(outputs[i], true)
            : checker.Add(outputs[i], signature.outputs[i], sizes, true));
  }
  return checker.CheckOverlap();
}

absl::Status Call(const driver::Executable& executable,
                  absl::Span<const void* const> inputs,
                  absl::Span<void* const> outputs) {
  const driver::Signature& signature = executable.signature();
  YOLK_RETURN_IF_ERROR(
      CheckCount("input", inputs.size(), signature.parameters.size()));
  YOLK_RETURN_IF_ERROR(
      CheckCount("output", outputs.size(), signature.outputs.size()));
  // The driver has what is printed first.
  absl::InlinedVector<void*, 32> reordered(outputs.size());
  std::ranges::rotate_copy(outputs, outputs.end() - signature.num_printed,
                           reordered.begin());
  YOLK_RETURN_IF_ERROR(CheckBuffers(signature, inputs, reordered));

  std::vector<std::pair<yolk_array*, driver::LateOutput>> late;
  for (size_t i = 0; i < reordered.size(); ++i) {
    if (!signature.IsLate(i)) continue;
    late.emplace_back(static_cast<yolk_array*>(reordered[i]),
                      driver::LateOutput(signature.outputs[i]));
    reordered[i] = late.back().second.buffer();
  }
  absl::Status status = executable.Call(inputs.data(), reordered.data());
  for (auto& [array, output] : late) {
    if (status.ok()) std::ranges::copy(output.shape(), array->shape);
    array->data = output.Release().release();
  }
  return status;
}

// The driver's number for the output that C knows as `index`.
int OutputAt(const driver::Signature& signature, size_t index) {
  return (index + signature.num_printed) % signature.outputs.size();
}

// In Toy, sizes are the last parameters.
int ParameterOfSize(const driver::Signature& signature, size_t index) {
  return signature.parameters.size() - signature.sizes.size() + index;
}

absl::Status OutputShape(const driver::Signature& signature, size_t index,
                         absl::Span<const int64_t> sizes, int64_t* shape) {
  if (index >= signature.outputs.size()) {
    return absl::InvalidArgumentError(
        absl::StrCat("there is no output ", index));
  }
  YOLK_RETURN_IF_ERROR(
      CheckCount("size", sizes.size(), signature.sizes.size()));
  std::vector<const void*> inputs(signature.parameters.size());
  for (size_t i = 0; i < sizes.size(); ++i)
    inputs[ParameterOfSize(signature, i)] = &sizes[i];
  YOLK_ASSIGN_OR_RETURN(const ir::Sizes values,
                        signature.SizesOf(inputs.data()));
  const ir::Type& type = signature.outputs[OutputAt(signature, index)];
  if (shape == nullptr && type.rank() > 0) return IsNull("shape");
  for (const ir::Extent extent : type.shape)
    *shape++ = ToC(extent.With(values));
  return absl::OkStatus();
}

absl::StatusOr<yolk_program*> Parse(const char* name, absl::string_view text,
                                    const char* const* option_words) {
  std::vector<std::string> words;
  while (option_words != nullptr && *option_words != nullptr) {
    words.emplace_back(*option_words++);
  }
  YOLK_ASSIGN_OR_RETURN(driver::Options options, driver::ParseOptions(words));
  YOLK_ASSIGN_OR_RETURN(
      Source source, Source::Decode(name == nullptr ? "<source>" : name, text));
  options.optimizer.file_name = source.name();
  YOLK_ASSIGN_OR_RETURN(frontend::Module module,
                        frontend::Parse(std::move(source)));
  auto program =
      std::make_unique<yolk_program>(std::move(module), std::move(options));
  for (const frontend::Parameter& parameter : program->module.parameters()) {
    program->parameter_types.push_back(
        parameter.type ? std::optional(ToC(*parameter.type)) : std::nullopt);
  }
  return program.release();
}

absl::StatusOr<yolk_executable*> Compile(const yolk_program* program,
                                         const yolk_type* types, size_t count) {
  YOLK_ASSIGN_OR_RETURN(const std::vector<ir::Type> input_types,
                        InputTypes(program, types, count));
  YOLK_ASSIGN_OR_RETURN(
      driver::Compiled compiled,
      driver::Compile(program->module, program->options, input_types));
  auto made = std::make_unique<yolk_executable>(std::move(compiled));
  const driver::Signature& signature = made->signature();
  for (size_t i = 0; i < signature.outputs.size(); ++i)
    made->output_types.push_back(
        ToC(signature.outputs[OutputAt(signature, i)]));
  return made.release();
}

absl::StatusOr<char*> Explain(const yolk_program* program,
                              const yolk_type* types, size_t count) {
  YOLK_ASSIGN_OR_RETURN(const std::vector<ir::Type> input_types,
                        InputTypes(program, types, count));
  YOLK_ASSIGN_OR_RETURN(const frontend::Lowered lowered,
                        frontend::Lower(program->module, input_types,
                                        program->options.lowering()));
  YOLK_ASSIGN_OR_RETURN(
      const std::string text,
      optimizer::Explain(lowered.procedure, program->options.optimizer));
  char* copy = strdup(text.c_str());
  if (copy == nullptr) return absl::ResourceExhaustedError("out of memory");
  return copy;
}

}  // namespace
}  // namespace yolk::capi

namespace capi = yolk::capi;

const char* yolk_version() { return yolk::kVersion; }

const char* yolk_error_message(const yolk_error* error) {
  return error == nullptr ? "" : error->message.c_str();
}

void yolk_error_free(yolk_error* error) {
  if (error != capi::OutOfMemory()) delete error;
}

yolk_error* yolk_parse(const char* name, const char* source, size_t source_size,
                       const char* const* options, yolk_program** program) {
  return capi::Produce(program, [&]() -> absl::StatusOr<yolk_program*> {
    if (source == nullptr) return capi::IsNull("source");
    return capi::Parse(name, {source, source_size}, options);
  });
}

void yolk_program_free(yolk_program* program) { delete program; }

size_t yolk_num_parameters(const yolk_program* program) {
  return program == nullptr ? 0 : program->parameter_types.size();
}

const char* yolk_parameter_name(const yolk_program* program, size_t index) {
  if (index >= yolk_num_parameters(program)) return nullptr;
  return program->module.parameters()[index].name.c_str();
}

const yolk_type* yolk_parameter_type(const yolk_program* program,
                                     size_t index) {
  if (index >= yolk_num_parameters(program)) return nullptr;
  const auto& declared = program->parameter_types[index];
  return declared ? &declared->type : nullptr;
}

yolk_error* yolk_compile(const yolk_program* program,
                         const yolk_type* input_types, size_t num_input_types,
                         yolk_executable** executable) {
  return capi::Produce(executable, [&] {
    return capi::Compile(program, input_types, num_input_types);
  });
}

void yolk_executable_free(yolk_executable* executable) { delete executable; }

size_t yolk_num_sizes(const yolk_executable* executable) {
  return executable == nullptr ? 0 : executable->signature().sizes.size();
}

const char* yolk_size_name(const yolk_executable* executable, size_t index) {
  if (index >= yolk_num_sizes(executable)) return nullptr;
  const yolk::driver::Signature& signature = executable->signature();
  return signature.parameters[capi::ParameterOfSize(signature, index)]
      .name.c_str();
}

size_t yolk_num_results(const yolk_executable* executable) {
  if (executable == nullptr) return 0;
  return executable->output_types.size() - executable->signature().num_printed;
}

size_t yolk_num_outputs(const yolk_executable* executable) {
  return executable == nullptr ? 0 : executable->output_types.size();
}

const yolk_type* yolk_output_type(const yolk_executable* executable,
                                  size_t index) {
  if (index >= yolk_num_outputs(executable)) return nullptr;
  return &executable->output_types[index].type;
}

yolk_error* yolk_output_shape(const yolk_executable* executable, size_t index,
                              const int64_t* sizes, size_t num_sizes,
                              int64_t* shape) {
  return capi::Guarded([&] {
    if (executable == nullptr) return capi::IsNull("executable");
    if (sizes == nullptr && num_sizes > 0) return capi::IsNull("sizes");
    return capi::OutputShape(executable->signature(), index, {sizes, num_sizes},
                             shape);
  });
}

int yolk_output_is_late(const yolk_executable* executable, size_t index) {
  if (index >= yolk_num_outputs(executable)) return 0;
  const yolk::driver::Signature& signature = executable->signature();
  return signature.IsLate(capi::OutputAt(signature, index)) ? 1 : 0;
}

const char* yolk_warning(const yolk_executable* executable, size_t index) {
  if (executable == nullptr) return nullptr;
  const std::vector<std::string>& all = executable->compiled.report.warnings;
  return index < all.size() ? all[index].c_str() : nullptr;
}

yolk_error* yolk_call(const yolk_executable* executable,
                      const void* const* inputs, size_t num_inputs,
                      void* const* outputs, size_t num_outputs) {
  return capi::Guarded([&] {
    if (executable == nullptr) return capi::IsNull("executable");
    if (inputs == nullptr && num_inputs > 0) return capi::IsNull("inputs");
    if (outputs == nullptr && num_outputs > 0) return capi::IsNull("outputs");
    return capi::Call(executable->compiled.executable, {inputs, num_inputs},
                      {outputs, num_outputs});
  });
}

yolk_error* yolk_call_until(const yolk_executable* executable,
                            const void* const* inputs, size_t num_inputs,
                            void* const* outputs, size_t num_outputs,
                            int (*should_stop)(void* context), void* context) {
  const auto ask = [&] {
    return should_stop != nullptr && should_stop(context) != 0;
  };
  const yolk::InterruptibleScope scope(ask);
  return yolk_call(executable, inputs, num_inputs, outputs, num_outputs);
}

int64_t yolk_num_fallbacks(const yolk_executable* executable) {
  return executable == nullptr ? 0
                               : executable->compiled.executable.fallbacks();
}

yolk_error* yolk_explain(const yolk_program* program,
                         const yolk_type* input_types, size_t num_input_types,
                         char** text) {
  return capi::Produce(text, [&] {
    return capi::Explain(program, input_types, num_input_types);
  });
}
