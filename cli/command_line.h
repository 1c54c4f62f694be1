// The whole of the `yolk` command, for each program that offers it.

#ifndef YOLK_CLI_COMMAND_LINE_H_
#define YOLK_CLI_COMMAND_LINE_H_

#include <string>
#include <vector>

namespace yolk::cli {

// Takes the words after the command's name, and returns the exit status. It
// owns the process: it sets signal handlers and environment variables for good,
// and expects SIGINT to have the action that the process started with.
int RunCommandLine(const std::vector<std::string>& words);

}  // namespace yolk::cli

#endif  // YOLK_CLI_COMMAND_LINE_H_
