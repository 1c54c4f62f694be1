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
#include "driver/compile.h"
#include "driver/option_table.h"
#include "frontend/frontend.h"
#include "ir/type.h"
#include "optimizer/explain/explain.h"
#include "support/compiler_scope.h"
#include "support/diagnostic.h"
#include "support/interruptible_scope.h"
#include "support/source.h"
#include "support/status_macros.h"
#include "support/version.h"

// NOLINTBEGIN(readability-identifier-naming): these are C's names.
struct yolk_error {
  std::string message;
};

struct yolk_program {
  yolk::frontend::Module module;
  yolk::driver::Options options;
  std::vector<std::optional<yolk_type>> parameter_types;  // Into `module`.
};

struct yolk_executable {
  yolk::driver::Compiled compiled;
  std::vector<yolk_type> output_types;  // Into `compiled`. Results first.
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

yolk_type ToC(const ir::Type& type) {
  return {std::ranges::find(kDTypeCodes, type.dtype, &DTypeCode::dtype)->code,
          type.rank(), type.shape.data()};
}

absl::StatusOr<ir::Type> FromC(const yolk_type& type) {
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
  const ir::Dims shape(type.shape, type.shape + type.rank);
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
  for (const yolk_type& type : absl::MakeSpan(types, count)) {
    YOLK_ASSIGN_OR_RETURN(converted.emplace_back(), FromC(type));
  }
  return converted;
}

// The buffers of one call, checked against Executable::Call's contract.
class BufferChecker {
 public:
  absl::Status Add(const void* data, const ir::Type& type, bool is_output) {
    const auto begin = reinterpret_cast<uintptr_t>(data);
    const int64_t bytes = type.bytes();
    if (bytes == 0) return absl::OkStatus();
    if (data == nullptr) return IsNull(is_output ? "an output" : "an input");
    if (begin % ir::SizeOf(type.dtype) != 0) {
      return absl::InvalidArgumentError(
          "a buffer is not aligned for its element type");
    }
    ranges_.push_back({begin, begin + bytes, is_output});
    return absl::OkStatus();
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
  struct Range {
    uintptr_t begin;
    uintptr_t end;
    bool is_output;
  };
  absl::InlinedVector<Range, 64> ranges_;
};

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
  BufferChecker checker;
  for (size_t i = 0; i < inputs.size(); ++i) {
    YOLK_RETURN_IF_ERROR(
        checker.Add(inputs[i], signature.parameters[i].type, false));
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    YOLK_RETURN_IF_ERROR(checker.Add(reordered[i], signature.outputs[i], true));
  }
  YOLK_RETURN_IF_ERROR(checker.CheckOverlap());
  return executable.Call(inputs.data(), reordered.data());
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
  const driver::Signature& signature = made->compiled.executable.signature();
  std::vector<yolk_type>& outputs = made->output_types;
  std::ranges::transform(signature.outputs, std::back_inserter(outputs), ToC);
  std::ranges::rotate(outputs, outputs.begin() + signature.num_printed);
  return made.release();
}

absl::StatusOr<char*> Explain(const yolk_program* program,
                              const yolk_type* types, size_t count) {
  YOLK_ASSIGN_OR_RETURN(const std::vector<ir::Type> input_types,
                        InputTypes(program, types, count));
  YOLK_ASSIGN_OR_RETURN(const frontend::Lowered lowered,
                        frontend::Lower(program->module, input_types,
                                        {.unroll = program->options.unroll}));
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
  const std::optional<yolk_type>& type = program->parameter_types[index];
  return type ? &*type : nullptr;
}

yolk_error* yolk_compile(const yolk_program* program,
                         const yolk_type* input_types, size_t num_input_types,
                         yolk_executable** executable) {
  return capi::Produce(executable, [&] {
    return capi::Compile(program, input_types, num_input_types);
  });
}

void yolk_executable_free(yolk_executable* executable) { delete executable; }

size_t yolk_num_results(const yolk_executable* executable) {
  if (executable == nullptr) return 0;
  return executable->output_types.size() -
         executable->compiled.executable.signature().num_printed;
}

size_t yolk_num_outputs(const yolk_executable* executable) {
  return executable == nullptr ? 0 : executable->output_types.size();
}

const yolk_type* yolk_output_type(const yolk_executable* executable,
                                  size_t index) {
  if (index >= yolk_num_outputs(executable)) return nullptr;
  return &executable->output_types[index];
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
