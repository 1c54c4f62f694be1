#include "cli/line_reader.h"

#include <histedit.h>
#include <unistd.h>

#include <atomic>
#include <clocale>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <tuple>

#include "absl/strings/ascii.h"
#include "support/file.h"
#include "support/source.h"

namespace yolk::cli {
namespace {

constexpr int kHistoryLines = 1000;

// Reads a saved session, in whatever encoding and line ends it has.
class SavedReader final : public LineReader {
 public:
  // Null unless standard input is a file that a Source can hold.
  static std::unique_ptr<LineReader> Open() {
    absl::StatusOr<InputFile> file = InputFile::StandardInput();
    if (!file.ok() || !file->size() || *file->size() > kMaxSourceBytes) {
      return nullptr;
    }
    const std::string bytes = file->ReadRest(kMaxSourceBytes).value_or("");
    const absl::StatusOr<Source> source = Source::Decode("", bytes);
    // The session reports what is wrong with the text when it meets it.
    return std::make_unique<SavedReader>(source.ok() ? source->text() : bytes);
  }

  explicit SavedReader(absl::string_view text) : lines_(std::string(text)) {}

  bool interactive() const override { return false; }

  Result Read(const char*, std::string& line) override {
    return std::getline(lines_, line) ? Result::kLine : Result::kEnd;
  }

 private:
  std::istringstream lines_;
};

// Reads a pipe, whose writer may wait for the answer to each line.
class PlainReader final : public LineReader {
 public:
  bool interactive() const override { return false; }

  // Stops short in a line that no Source could hold, for the caller to refuse.
  Result Read(const char*, std::string& line) override {
    line.clear();
    while (std::ssize(line) <= kMaxSourceBytes) {
      const int c = getchar_unlocked();
      if (c == EOF && line.empty()) return Result::kEnd;
      if (c == EOF || c == '\n') break;
      line += static_cast<char>(c);
    }
    return Result::kLine;
  }
};

std::atomic<bool> reading = false;
std::atomic<bool> has_ctrl_c = false;

// Only a loop can be stopped halfway, and a slip should not lose a session.
void OnInterrupt(int signal) {
  const bool again = has_ctrl_c.exchange(true);
  if (reading) return;
  if (again) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
    return;
  }
  constexpr char kHint[] =
      "\nStopping at the next turn of a loop. Another Ctrl-C ends the "
      "session.\n";
  std::ignore = write(STDERR_FILENO, kHint, sizeof kHint - 1);
}

// Empty if the user has no home.
std::filesystem::path HistoryPath() {
  const auto directory = [](const char* variable) {
    const char* value = std::getenv(variable);
    return std::filesystem::path(value != nullptr && *value == '/' ? value
                                                                   : "");
  };
  std::filesystem::path state = directory("XDG_STATE_HOME");
  if (state.empty() && !directory("HOME").empty()) {
    state = directory("HOME") / ".local/state";
  }
  return state.empty() ? state : state / "yolk/history";
}

class EditingReader final : public LineReader {
 public:
  EditingReader() {
    std::setlocale(LC_CTYPE, "");  // Before libedit starts, for UTF-8.
    editor_.reset(el_init("yolk", stdin, stdout, stderr));
    el_set(editor_.get(), EL_CLIENTDATA, this);
    el_set(editor_.get(), EL_PROMPT, &Prompt);
    el_set(editor_.get(), EL_EDITOR, "emacs");
    el_set(editor_.get(), EL_SIGNAL, 1);
    el_set(editor_.get(), EL_HIST, history, history_.get());
    el_set(editor_.get(), EL_BIND, "^R", "em-inc-search-prev", nullptr);
    el_set(editor_.get(), EL_BIND, "^W", "ed-delete-prev-word", nullptr);
    el_set(editor_.get(), EL_BIND, "^I", "ed-insert", nullptr);  // As pasted.
    el_source(editor_.get(), nullptr);

    ToHistory(H_SETSIZE, kHistoryLines);
    ToHistory(H_SETUNIQUE, 1);
    std::error_code ignored;
    const std::filesystem::path folder = history_path_.parent_path();
    std::filesystem::create_directories(folder, ignored);
    std::filesystem::permissions(folder, std::filesystem::perms::owner_all,
                                 ignored);
    ToHistory(H_LOAD, history_path_.c_str());

    struct sigaction action = {};
    action.sa_handler = OnInterrupt;
    sigaction(SIGINT, &action, nullptr);
  }

  bool interactive() const override { return true; }
  bool interrupted() const override { return has_ctrl_c; }

  Result Read(const char* prompt, std::string& line) override {
    prompt_ = prompt;
    has_ctrl_c = false;
    reading = true;
    int length = 0;
    const char* text = el_gets(editor_.get(), &length);
    reading = false;
    // A Ctrl-C that libedit missed must not count as the first of two.
    const bool abandoned = has_ctrl_c.exchange(false);
    if (text == nullptr) return abandoned ? Result::kInterrupted : Result::kEnd;
    line = std::string(absl::StripTrailingAsciiWhitespace(text));
    if (!line.empty()) {
      ToHistory(H_ENTER, line.c_str());
      ToHistory(H_SAVE, history_path_.c_str());
    }
    return Result::kLine;
  }

 private:
  static const char* Prompt(EditLine* editor) {
    EditingReader* self = nullptr;
    el_get(editor, EL_CLIENTDATA, &self);
    return self->prompt_;
  }

  // The history is a convenience, so its failures pass in silence.
  template <typename Argument>
  void ToHistory(int request, Argument argument) {
    HistEvent event;
    history(history_.get(), &event, request, argument);
  }

  const std::filesystem::path history_path_ = HistoryPath();
  std::unique_ptr<History, decltype(&history_end)> history_{history_init(),
                                                            history_end};
  std::unique_ptr<EditLine, decltype(&el_end)> editor_{nullptr, el_end};
  const char* prompt_ = "";
};

}  // namespace

std::unique_ptr<LineReader> LineReader::Open() {
  if (isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0) {
    return std::make_unique<EditingReader>();
  }
  if (auto saved = SavedReader::Open()) return saved;
  return std::make_unique<PlainReader>();
}

}  // namespace yolk::cli
