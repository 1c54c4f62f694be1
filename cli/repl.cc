#include "cli/repl.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "cli/line_reader.h"
#include "cli/print_tensor.h"
#include "driver/inputs.h"
#include "frontend/session.h"
#include "support/diagnostic.h"
#include "support/interruptible_scope.h"
#include "support/status_macros.h"

namespace yolk::cli {
namespace {

using LoweredStatement = frontend::Session::LoweredStatement;

constexpr absl::string_view kHelp =
    R"(Type Toy. An entry may span lines, and ends at its ';' or '}'.
  def twice(x) { return x + x; }   define a function, or replace it
  var a<2,2> = [1, 2, 3, 4];       set a variable; 'struct' and 'extern' work too
  twice(a) @ a;                    show a value
  while max(a) < 9 { a = 2 * a; }  assign; 'for' and 'if' work too

  :load FILE        take in the definitions of a file
  :explain [EXPR]   show what the optimizer does to an expression
  :time [EXPR]      time an expression under each optimizer
  :help             show this text
  :quit             leave, as Ctrl-D does

With no EXPR, they take the last statement, or the 'main' that was just loaded.
)";

absl::StatusOr<Source> ToSource(absl::string_view text) {
  return Source::Decode("<repl>", text);
}

// The lines of an entry that is not finished yet.
class Entry {
 public:
  const std::string& text() const { return text_; }
  bool empty() const { return text_.empty(); }

  // Returns whether the entry is worth parsing now. Inside braces it is not, so
  // that a mistake in a function does not set its later lines running; nor is a
  // long one after every line, which would take quadratic time.
  bool Add(absl::string_view line) {
    constexpr size_t kShort = 4096;
    absl::StrAppend(&text_, line, "\n");
    const absl::string_view code = line.substr(0, line.find('#'));
    open_braces_ += std::count(code.begin(), code.end(), '{') -
                    std::count(code.begin(), code.end(), '}');
    ends_in_brace_ =
        absl::EndsWith(absl::StripTrailingAsciiWhitespace(code), "}");
    return open_braces_ <= 0 &&
           (text_.size() < kShort || code.find_first_of(";}") != code.npos);
  }

  bool MayTakeElse() const {
    if (!ends_in_brace_) return false;
    const absl::StatusOr<Source> source = ToSource(text_);
    return source.ok() && frontend::Session::MayTakeElse(*source);
  }

 private:
  std::string text_;
  int64_t open_braces_ = 0;
  bool ends_in_brace_ = false;
};

// A spare ';' is harmless, and a comment would swallow one on its line.
std::string WithSemicolon(absl::string_view text) {
  text = absl::StripTrailingAsciiWhitespace(text);
  return absl::StrCat(text, absl::StrContains(text, '#') ? "\n;" : ";");
}

class Repl {
 public:
  explicit Repl(const Invocation& invocation)
      : invocation_(invocation), console_(invocation.console()) {}

  absl::Status Run() && {
    const bool interactive = reader_->interactive();
    if (interactive) Note(console_.Print("yolk: type Toy, or :help.\n"));
    const auto is_interrupted = [this] { return reader_->interrupted(); };
    const InterruptibleScope scope(is_interrupted);
    std::string line;
    while (!done_ && !console_.broken()) {
      switch (reader_->Read(entry_.empty() ? "yolk> " : "  ... ", line)) {
        case LineReader::Result::kLine:
          Note(TakeLine(line));
          break;
        case LineReader::Result::kInterrupted:
          entry_ = {};
          Note(console_.Print("\n"));
          break;
        case LineReader::Result::kEnd:
          if (interactive) Note(console_.Print("\n"));
          Note(FinishEntry());
          done_ = true;
      }
    }
    return failed_ && !interactive ? absl::CancelledError("reported already")
                                   : absl::OkStatus();
  }

 private:
  void Note(const absl::Status& status) {
    if (status.ok()) return;
    console_.Report(status);
    if (absl::IsCancelled(status) && reader_->interrupted()) {
      console_.Log("Stopped. No variable has changed.\n").IgnoreError();
    }
    failed_ = true;
  }

  absl::Status TakeLine(absl::string_view line) {
    if (std::ssize(entry_.text()) + std::ssize(line) > kMaxSourceBytes) {
      done_ = true;
      return ToSource(absl::StrCat(entry_.text(), line)).status();
    }
    const absl::string_view trimmed = absl::StripAsciiWhitespace(line);
    if (absl::StartsWith(trimmed, ":")) {
      Note(FinishEntry());
      return RunCommand(trimmed);
    }
    if (awaits_else_) {
      if (trimmed.empty() || trimmed[0] == '#') {
        entry_.Add(line);
        return absl::OkStatus();
      }
      if (!absl::StartsWith(trimmed, "else")) Note(FinishEntry());
      awaits_else_ = false;
    }
    if (!entry_.Add(line)) return absl::OkStatus();
    // An empty line gets a person out of an entry that lacks its ';'.
    if (trimmed.empty() && reader_->interactive()) return FinishEntry();
    // A person sees an `if` run at once. In a script, its `else` may be to
    // come.
    awaits_else_ = !reader_->interactive() && entry_.MayTakeElse();
    if (awaits_else_) return absl::OkStatus();
    absl::Status status = Execute(entry_.text());
    if (absl::IsOutOfRange(status)) return absl::OkStatus();
    entry_ = {};
    return status;
  }

  // Runs the entry as it stands, but for a missing final ';'.
  absl::Status FinishEntry() {
    const Entry entry = std::exchange(entry_, {});
    awaits_else_ = false;
    return Execute(WithSemicolon(entry.text()));
  }

  absl::Status Execute(absl::string_view text) {
    YOLK_ASSIGN_OR_RETURN(Source source, ToSource(text));
    return Execute(std::move(source));
  }

  absl::Status Execute(Source source) {
    return session_.Execute(std::move(source),
                            [this](const LoweredStatement& statement) {
                              return Evaluate(statement);
                            });
  }

  absl::StatusOr<std::vector<ir::Tensor>> Evaluate(
      const LoweredStatement& statement) {
    const ir::Procedure& procedure = statement.lowered.procedure;
    console_.Warn(statement.lowered.warnings);
    subject_ = statement;
    YOLK_ASSIGN_OR_RETURN(
        const driver::Executable executable,
        invocation_.Compile([&](const driver::Options& options) {
          return driver::Compile(procedure, options);
        }));
    YOLK_ASSIGN_OR_RETURN(std::vector<ir::Tensor> outputs,
                          invocation_.Run(executable, statement.inputs));
    const auto all = absl::MakeConstSpan(outputs);
    YOLK_RETURN_IF_ERROR(
        PrintInFull(console_, all.first(procedure.num_printed)));
    if (!statement.declares) {
      YOLK_RETURN_IF_ERROR(PrintResults(console_,
                                        all.subspan(procedure.num_printed),
                                        Notation::kExponentIfSmall));
    }
    return outputs;
  }

  absl::Status RunCommand(absl::string_view line) {
    const absl::string_view name = line.substr(0, line.find_first_of(" \t;"));
    absl::string_view rest =
        absl::StripAsciiWhitespace(line.substr(name.size()));
    absl::ConsumeSuffix(&rest, ";");
    if (name == ":load") return Load(rest);
    if (name == ":explain") return Explain(rest);
    if (name == ":time") return Time(rest);
    if (name == ":help") return console_.Print(kHelp);
    if (name == ":quit" || name == ":q") {
      done_ = true;
      return absl::OkStatus();
    }
    const std::string hint =
        DidYouMean(name, {":load", ":explain", ":time", ":help", ":quit"});
    return absl::InvalidArgumentError(absl::StrCat(
        "unknown command ", Quote(name), hint.empty() ? "; try :help" : hint));
  }

  absl::Status Load(absl::string_view path) {
    if (absl::ConsumePrefix(&path, "\"")) absl::ConsumeSuffix(&path, "\"");
    if (path.empty() || path == "-") {
      return absl::InvalidArgumentError(":load needs the path of a file");
    }
    YOLK_ASSIGN_OR_RETURN(const Source source, ReadSource(std::string(path)));
    YOLK_RETURN_IF_ERROR(Execute(source));
    // A file need not be a whole program.
    if (absl::StatusOr<LoweredStatement> main = MainOf(source); main.ok()) {
      subject_ = *std::move(main);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<LoweredStatement> MainOf(const Source& source) const {
    YOLK_ASSIGN_OR_RETURN(const frontend::Module module,
                          frontend::Parse(source));
    YOLK_ASSIGN_OR_RETURN(
        frontend::Lowered lowered,
        frontend::Lower(module, {}, invocation_.options().lowering()));
    YOLK_ASSIGN_OR_RETURN(driver::Inputs inputs,
                          driver::BindInputs(module, {}, /*random=*/true));
    return LoweredStatement{std::move(lowered), std::move(inputs.tensors)};
  }

  // Makes `expression`, if there is one, the subject of a command.
  absl::Status ChooseSubject(absl::string_view expression) {
    if (!expression.empty()) {
      YOLK_ASSIGN_OR_RETURN(Source source, ToSource(WithSemicolon(expression)));
      YOLK_ASSIGN_OR_RETURN(subject_, session_.Prepare(std::move(source)));
    }
    return subject_
               ? absl::OkStatus()
               : absl::InvalidArgumentError("give the command an expression");
  }

  absl::Status Explain(absl::string_view expression) {
    YOLK_RETURN_IF_ERROR(ChooseSubject(expression));
    YOLK_ASSIGN_OR_RETURN(const std::string text,
                          invocation_.Explain(subject_->lowered.procedure));
    return console_.Print(text);
  }

  absl::Status Time(absl::string_view expression) {
    YOLK_RETURN_IF_ERROR(ChooseSubject(expression));
    return invocation_.Bench(
        [this](const driver::Options& options) {
          return driver::Compile(subject_->lowered.procedure, options);
        },
        subject_->inputs);
  }

  const Invocation& invocation_;
  Console& console_;
  const std::unique_ptr<LineReader> reader_ = LineReader::Open();
  frontend::Session session_{invocation_.options().unroll};
  Entry entry_;
  std::optional<LoweredStatement> subject_;  // Of :explain and :time.
  bool awaits_else_ = false;
  bool failed_ = false;
  bool done_ = false;
};

}  // namespace

absl::Status RunRepl(const Invocation& invocation) {
  return Repl(invocation).Run();
}

}  // namespace yolk::cli
