#ifndef YOLK_CLI_LINE_READER_H_
#define YOLK_CLI_LINE_READER_H_

#include <cstdint>
#include <memory>
#include <string>

namespace yolk::cli {

// Standard input, a line at a time.
class LineReader {
 public:
  enum class Result : uint8_t { kLine, kInterrupted, kEnd };

  // On a terminal, it has prompts, editing and a history that outlasts the
  // process. Ctrl-C then abandons the line; between lines, it sets
  // `interrupted`, and a second one ends the process.
  static std::unique_ptr<LineReader> Open();

  virtual ~LineReader() = default;

  virtual bool interactive() const = 0;
  // Whether Ctrl-C was typed since the last line.
  virtual bool interrupted() const { return false; }
  // Sets `line`, without its newline, if the result is kLine.
  virtual Result Read(const char* prompt, std::string& line) = 0;
};

}  // namespace yolk::cli

#endif  // YOLK_CLI_LINE_READER_H_
