#include "driver/compile.h"

#include <atomic>
#include <memory>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "backend/codegen/codegen.h"
#include "backend/plan/cost/cost.h"
#include "backend/plan/planner.h"
#include "backend/plan/schedule/in_place.h"
#include "driver/cache_entry.h"
#include "driver/cache_key.h"
#include "driver/checked.h"
#include "driver/disk_cache.h"
#include "driver/interpreted.h"
#include "driver/memory_cache.h"
#include "driver/planning.h"
#include "driver/tuning.h"
#include "ir/failure.h"
#include "ir/serialize.h"
#include "optimizer/guard/guards.h"
#include "optimizer/procedure.h"
#include "support/cancellation.h"
#include "support/compiler_scope.h"
#include "support/diagnostic.h"
#include "support/memory.h"
#include "support/status_macros.h"
#include "support/stopwatch.h"

namespace yolk::driver {
namespace {

using LowerFunction = absl::FunctionRef<absl::StatusOr<frontend::Lowered>()>;

// Less than it takes to wake another thread.
constexpr double kMostBriefSeconds = 1e-5;

class JitRunner : public Runner {
 public:
  JitRunner(std::shared_ptr<const codegen::LoadedObject> code,
            const CacheEntry& entry)
      : code_(std::move(code)),
        in_place_(entry.in_place),
        is_brief_(entry.is_brief) {}

  absl::Status Call(const void* const* inputs,
                    void* const* outputs) const override {
    return code_->Call(inputs, outputs, &fallbacks_);
  }
  int64_t fallbacks() const override {
    return std::atomic_ref(fallbacks_).load(std::memory_order_relaxed);
  }
  bool IsBrief() const override { return is_brief_; }
  bool MayOverwrite(int output, int input) const override {
    return in_place_.Allows(output, input);
  }

 private:
  std::shared_ptr<const codegen::LoadedObject> code_;
  plan::InPlace in_place_;
  bool is_brief_;
  mutable int64_t fallbacks_ = 0;
};

// Turns the program's own errors into diagnostics that point into its source.
class LocatingRunner : public Runner {
 public:
  LocatingRunner(Executable executable, Source source)
      : executable_(std::move(executable)), source_(std::move(source)) {}

  absl::Status Call(const void* const* inputs,
                    void* const* outputs) const override {
    absl::Status status = executable_.Call(inputs, outputs);
    if (status.ok()) return status;
    const std::optional<Position> position = ir::PositionOfFailure(status);
    if (!position) return status;
    return {status.code(),
            FormatDiagnostic(source_, *position, Severity::kError,
                             status.message())};
  }
  int64_t fallbacks() const override { return executable_.fallbacks(); }
  bool IsBrief() const override { return executable_.IsBrief(); }
  bool MayOverwrite(int output, int input) const override {
    return executable_.MayOverwrite(output, input);
  }

 private:
  Executable executable_;
  Source source_;
};

absl::Status CheckFits(const Signature& signature, int64_t temporary_bytes) {
  return CheckMemory("a run of the program",
                     signature.LeastBufferBytes() + temporary_bytes);
}

// Fills in the optimizer's part of `report`.
auto Optimize(const auto& program, const Options& options, Report& report)
    -> decltype(optimizer::Optimize(program, options.optimizer)) {
  YOLK_RETURN_IF_ERROR(CheckFits(Signature::Of(program), 0));
  const Stopwatch stopwatch;
  YOLK_ASSIGN_OR_RETURN(auto optimized,
                        optimizer::Optimize(program, options.optimizer));
  report.optimize_seconds = stopwatch.seconds();
  report.stats = std::move(optimized.stats);
  return optimized;
}

// What a call runs first.
const ir::Program& Primary(const optimizer::Optimized& optimized) {
  return optimized.guarded ? optimized.guarded->program : optimized.program;
}

// An entry that is complete but for what Generate adds: the code and its costs.
CacheEntry Describe(const optimizer::Optimized& optimized) {
  CacheEntry entry = {.signature = Signature::Of(Primary(optimized))};
  if (const auto& guarded = optimized.guarded) {
    entry.verdict = guarded->verdict;
    entry.fallback = ir::Serialize(guarded->fallback);
  }
  return entry;
}

// Requires that `entry` has its costs.
absl::Status AddObject(const auto& plan, CacheEntry& entry) {
  YOLK_RETURN_IF_ERROR(CheckFits(entry.signature, entry.temporary_bytes));
  YOLK_RETURN_IF_ERROR(CancellableScope::Check());
  YOLK_ASSIGN_OR_RETURN(entry.object, codegen::EmitObject(plan));
  return absl::OkStatus();
}

absl::Status Generate(const ir::Program& program,
                      const optimizer::Options& options, CacheEntry& entry) {
  const plan::Plan plan = plan::MakePlan(program, options.target);
  const plan::Cost cost = plan::Predict(plan);
  entry.predicted_seconds = cost.seconds + entry.verdict.Seconds();
  entry.is_brief = cost.seconds < kMostBriefSeconds;
  entry.flops = cost.flops;
  entry.temporary_bytes = cost.temporary_bytes;
  entry.in_place = plan::InPlace::Of(plan, program.parameters.size(),
                                     program.outputs.size());
  return AddObject(plan, entry);
}

absl::Status Generate(const optimizer::OptimizedProcedure& optimized,
                      const optimizer::Options& options, CacheEntry& entry) {
  const plan::flow::Procedure plan = MakePlan(optimized, options.target);
  entry.predicted_seconds = plan.seconds;
  entry.flops = plan.flops;
  entry.temporary_bytes = plan.arena_bytes;
  entry.in_place = plan::InPlace::Never(entry.signature.parameters.size(),
                                        entry.signature.outputs.size());
  return AddObject(plan, entry);
}

// An entry whose code can be called.
struct Loaded {
  std::shared_ptr<const CacheEntry> entry;
  std::shared_ptr<const codegen::LoadedObject> object;
};

absl::StatusOr<Loaded> Load(CacheEntry entry) {
  YOLK_RETURN_IF_ERROR(CheckFits(entry.signature, entry.temporary_bytes));
  YOLK_ASSIGN_OR_RETURN(std::unique_ptr<codegen::LoadedObject> object,
                        codegen::LoadedObject::Load(entry.object));
  return Loaded{std::make_shared<const CacheEntry>(std::move(entry)),
                std::move(object)};
}

// Puts `code` under its guards, and completes `report`.
Compiled Finish(Executable code,
                const std::shared_ptr<const CacheEntry>& shared,
                const Options& options, Report report) {
  const CacheEntry& entry = *shared;
  report.warnings = entry.warnings;
  report.predicted_seconds = entry.predicted_seconds;
  report.flops = entry.flops;
  report.temporary_bytes = entry.temporary_bytes;
  if (entry.fallback.empty()) return {std::move(code), std::move(report)};

  const Options as_it_is = {
      .optimizer = {.strategy = optimizer::Strategy::kNone,
                    .target = options.optimizer.target,
                    .math = optimizer::Math::kStrict},
      .engine = options.engine,
      .cache = options.cache};
  FallbackCompiler fallback = [entry = shared,
                               as_it_is]() -> absl::StatusOr<Executable> {
    YOLK_ASSIGN_OR_RETURN(const ir::Program program,
                          ir::Deserialize(entry->fallback));
    YOLK_ASSIGN_OR_RETURN(Compiled compiled, Compile(program, as_it_is));
    return std::move(compiled.executable);
  };
  return {Checked(std::move(code), entry.verdict, std::move(fallback)),
          std::move(report)};
}

// Each executable has a runner of its own, which counts its fallbacks.
Compiled Finish(const Loaded& loaded, const Options& options, Report report) {
  const auto& [entry, object] = loaded;
  return Finish({entry->signature, std::make_shared<JitRunner>(object, *entry)},
                entry, options, std::move(report));
}

// One program's place in memory and on disk.
class CacheSlot {
 public:
  explicit CacheSlot(std::string key) : key_(std::move(key)) {}

  std::optional<Loaded> Find() const {
    if (std::optional<Loaded> found = Memory().Find(key_)) return found;
    if (!disk_) return std::nullopt;
    std::optional<CacheEntry> entry =
        Deserialize(disk_->Load(key_).value_or(""));
    if (!entry) return std::nullopt;
    absl::StatusOr<Loaded> loaded = Load(*std::move(entry));
    if (!loaded.ok()) return std::nullopt;
    Remember(*loaded);
    return *std::move(loaded);
  }

  void Fill(const Loaded& loaded) const {
    Remember(loaded);
    if (disk_) disk_->Store(key_, Serialize(*loaded.entry));
  }

 private:
  static MemoryCache<Loaded>& Memory() {
    static auto& cache = *new MemoryCache<Loaded>(
        /*max_entries=*/64, /*max_bytes=*/int64_t{256} << 20);
    return cache;
  }

  // Loaded code keeps its temporaries.
  void Remember(const Loaded& loaded) const {
    const CacheEntry& entry = *loaded.entry;
    Memory().Insert(key_, loaded,
                    2 * std::ssize(entry.object) + std::ssize(entry.fallback) +
                        entry.temporary_bytes);
  }

  std::string key_;
  std::optional<DiskCache> disk_ = DiskCache::OfUser();
};

// Loads a complete entry, and keeps it in `slot`.
absl::StatusOr<Compiled> Install(CacheEntry entry, const Options& options,
                                 Report report,
                                 const std::optional<CacheSlot>& slot) {
  YOLK_ASSIGN_OR_RETURN(const Loaded loaded, Load(std::move(entry)));
  if (slot) slot->Fill(loaded);
  return Finish(loaded, options, std::move(report));
}

absl::StatusOr<Compiled> CompileAnew(const ir::Program& program,
                                     std::vector<std::string> warnings,
                                     Options options,
                                     const std::optional<CacheSlot>& slot) {
  if (options.tune && options.engine == Engine::kJit) {
    YOLK_ASSIGN_OR_RETURN(options.optimizer, Tune(program, options.optimizer));
  }
  Report report;
  YOLK_ASSIGN_OR_RETURN(const optimizer::Optimized optimized,
                        Optimize(program, options, report));
  CacheEntry entry = Describe(optimized);
  entry.warnings = std::move(warnings);
  if (options.engine == Engine::kInterpreter) {
    return Finish(Interpreted(Primary(optimized)),
                  std::make_shared<const CacheEntry>(std::move(entry)), options,
                  std::move(report));
  }
  YOLK_RETURN_IF_ERROR(Generate(Primary(optimized), options.optimizer, entry));
  return Install(std::move(entry), options, std::move(report), slot);
}

absl::StatusOr<Compiled> CompileAnew(const ir::Procedure& procedure,
                                     std::vector<std::string> warnings,
                                     const Options& options,
                                     const std::optional<CacheSlot>& slot) {
  if (const ir::Program* program = procedure.AsProgram())
    return CompileAnew(*program, std::move(warnings), options, slot);
  Report report;
  YOLK_ASSIGN_OR_RETURN(optimizer::OptimizedProcedure optimized,
                        Optimize(procedure, options, report));
  if (options.engine == Engine::kInterpreter) {
    report.warnings = std::move(warnings);
    return Compiled{Interpreted(std::move(optimized)), std::move(report)};
  }
  CacheEntry entry = {Signature::Of(procedure), std::move(warnings)};
  YOLK_RETURN_IF_ERROR(Generate(optimized, options.optimizer, entry));
  return Install(std::move(entry), options, std::move(report), slot);
}

std::optional<Compiled> Find(const std::optional<CacheSlot>& slot,
                             const Options& options) {
  const std::optional<Loaded> found = slot ? slot->Find() : std::nullopt;
  if (!found) return std::nullopt;
  return Finish(*found, options, {.cached = true});
}

// The slot under the key that `make_key` gives, if the cache is in use.
std::optional<CacheSlot> SlotFor(
    const Options& options,
    absl::FunctionRef<std::optional<std::string>()> make_key) {
  if (!options.cache || options.engine != Engine::kJit) return std::nullopt;
  std::optional<std::string> key = make_key();
  if (!key) return std::nullopt;
  if (options.tune) key->append("tuned");
  return CacheSlot(*std::move(key));
}

absl::StatusOr<Compiled> FindOrCompile(const Source& source,
                                       const Options& options,
                                       absl::Span<const ir::Type> input_types,
                                       LowerFunction lower) {
  const std::optional<CacheSlot> slot = SlotFor(options, [&] {
    std::optional<std::string> key =
        CacheKey(source, options.optimizer, input_types);
    if (key) {
      absl::StrAppend(&*key, "unroll ", options.unroll, "\nsymbolic ",
                      options.symbolic, "\n");
    }
    return key;
  });
  std::optional<Compiled> compiled = Find(slot, options);
  if (!compiled) {
    YOLK_ASSIGN_OR_RETURN(frontend::Lowered lowered, lower());
    YOLK_ASSIGN_OR_RETURN(
        compiled, CompileAnew(lowered.procedure, std::move(lowered.warnings),
                              options, slot));
  }
  compiled->executable = Located(compiled->executable, source);
  return *std::move(compiled);
}

// Runs `compile` shielded from the host, and reports how long it took.
absl::StatusOr<Compiled> Timed(
    absl::FunctionRef<absl::StatusOr<Compiled>()> compile) {
  const CompilerScope scope;
  const Stopwatch stopwatch;
  absl::StatusOr<Compiled> compiled = compile();
  if (compiled.ok()) compiled->report.compile_seconds = stopwatch.seconds();
  return compiled;
}

// For a program or a procedure that has no source text.
absl::StatusOr<Compiled> FindOrCompile(const auto& program,
                                       const Options& options) {
  return Timed([&]() -> absl::StatusOr<Compiled> {
    const std::optional<CacheSlot> slot =
        SlotFor(options, [&] { return CacheKey(program, options.optimizer); });
    std::optional<Compiled> found = Find(slot, options);
    if (found) return *std::move(found);
    return CompileAnew(program, {}, options, slot);
  });
}

}  // namespace

absl::StatusOr<Compiled> Compile(const Source& source, const Options& options,
                                 absl::Span<const ir::Type> input_types) {
  const auto lower = [&]() -> absl::StatusOr<frontend::Lowered> {
    YOLK_ASSIGN_OR_RETURN(const frontend::Module module,
                          frontend::Parse(source));
    return frontend::Lower(module, input_types, options.lowering());
  };
  return Timed(
      [&] { return FindOrCompile(source, options, input_types, lower); });
}

absl::StatusOr<Compiled> Compile(const frontend::Module& module,
                                 const Options& options,
                                 absl::Span<const ir::Type> input_types) {
  const auto lower = [&] {
    return frontend::Lower(module, input_types, options.lowering());
  };
  return Timed([&] {
    return FindOrCompile(module.source(), options, input_types, lower);
  });
}

absl::StatusOr<Compiled> Compile(const ir::Program& program,
                                 const Options& options) {
  return FindOrCompile(program, options);
}

absl::StatusOr<Compiled> Compile(const ir::Procedure& procedure,
                                 const Options& options) {
  const ir::Program* program = procedure.AsProgram();
  return program != nullptr ? FindOrCompile(*program, options)
                            : FindOrCompile(procedure, options);
}

Executable Located(const Executable& executable, Source source) {
  return {executable.signature(),
          std::make_shared<LocatingRunner>(executable, std::move(source))};
}

}  // namespace yolk::driver
