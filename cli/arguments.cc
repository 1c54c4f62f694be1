#include "cli/arguments.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "backend/plan/target.h"
#include "driver/option_table.h"
#include "support/diagnostic.h"
#include "support/status_macros.h"
#include "support/version.h"

namespace yolk::cli {
namespace {

struct CommandInfo {
  Command command;
  absl::string_view name;
  absl::string_view operands;
  absl::string_view summary;
  absl::string_view examples;
};

constexpr CommandInfo kCommands[] = {
    {Command::kRun, "run", "FILE [INPUTS]",
     "Optimize, compile and run a program",
     "  yolk run model.toy X=x.npy w=w.npy --out=results.npz\n"
     "  yolk run model.toy inputs.npz --strict\n"
     "  yolk run model.toy --random-inputs --stats\n"},
    {Command::kOpt, "opt", "FILE [INPUTS]", "Print the optimized program",
     "  yolk opt model.toy\n"
     "  yolk opt model.toy --emit=plan\n"
     "  yolk opt model.toy --emit=dot | dot -Tsvg > egraph.svg\n"},
    {Command::kExplain, "explain", "FILE [INPUTS]",
     "Show what the optimizer changes, and by which rules",
     "  yolk explain model.toy\n"
     "  yolk explain model.toy --strict\n"},
    {Command::kBench, "bench", "FILE [INPUTS]",
     "Time a program under each optimizer",
     "  yolk bench model.toy\n"
     "  yolk bench model.toy inputs.npz --optimizer=egraph --threads=1 "
     "--json\n"},
    {Command::kBuild, "build", "FILE [INPUTS] -o NAME.so",
     "Compile to a library and a C header",
     "  yolk build model.toy -o model.so\n"
     "  yolk build model.toy -o model.o --cpu=x86-64-v3 --library=none\n"},
    {Command::kRules, "rules", "[FILE]", "List or test the rewrite rules",
     "  yolk rules\n"
     "  yolk rules --check mine.rules\n"},
    {Command::kRepl, "repl", "", "Evaluate Toy as you type it",
     "  yolk repl\n"
     "  echo '[1, 2] @ [3, 4];' | yolk repl\n"},
};

constexpr CommandInfo kToyc = {Command::kToyc};

std::string Overview() {
  std::string text =
      "yolk optimizes tensor programs written in Toy, and compiles them to "
      "machine code.\n\nUsage: yolk COMMAND [OPTIONS]\n\nCommands:\n";
  for (const CommandInfo& info : kCommands) {
    absl::StrAppendFormat(&text, "  %-9s%s\n", info.name, info.summary);
  }
  return text +
         "\nIn place of the MLIR tutorial's toyc:\n"
         "  yolk [FILE] [-emit=ast|mlir|llvm|jit] [-opt] "
         "[-mlir-print-debuginfo]\n"
         "\nExamples:\n"
         "  yolk run model.toy X=x.npy --out=results.npz\n"
         "  yolk explain model.toy\n"
         "  yolk bench model.toy\n"
         "\n'yolk COMMAND --help' lists a command's options, and 'yolk "
         "--version' the version.\n";
}

// Reads the words of one command into `arguments`.
class CommandParser {
 public:
  CommandParser(const CommandInfo& info, Arguments& arguments)
      : info_(info), arguments_(arguments) {
    arguments_.command = info.command;
    arguments_.options = driver::DefaultOptions();
    app_.allow_extras();
    app_.option_defaults()->multi_option_policy(
        CLI::MultiOptionPolicy::TakeLast);
    app_.set_help_flag("-h,--help", "Print this text");
    AddOwnOptions();
    if (info.command == Command::kToyc) return;
    const bool compiles = info.command != Command::kRules;
    for (const driver::OptionInfo& option : driver::OptionTable()) {
      if (option.name == "rules") {
        AddRuleFiles(option);
      } else if (compiles) {
        AddShared(option);
      }
    }
    if (compiles) AddReportOptions();
  }

  absl::Status Parse(std::vector<std::string> words) {
    // CLI11 would give `--out=` the next word for its value.
    for (const std::string& word : words) {
      if (absl::StartsWith(word, "--") && word.find('=') == word.size() - 1) {
        return absl::InvalidArgumentError(Quote(word) + " needs a value");
      }
    }
    std::reverse(words.begin(), words.end());
    try {
      app_.parse(words);
    } catch (const CLI::CallForHelp&) {
      arguments_ = {.help = Help()};
      return absl::OkStatus();
    } catch (const CLI::ParseError& error) {
      return absl::InvalidArgumentError(error.what());
    }
    YOLK_RETURN_IF_ERROR(TakeOperands());
    if (info_.command == Command::kBuild && arguments_.output.empty()) {
      return absl::InvalidArgumentError(
          "'build' needs -o NAME.so or -o NAME.o");
    }
    return absl::OkStatus();
  }

 private:
  template <typename T>
  using Choices = std::vector<std::pair<absl::string_view, T>>;

  // An option whose value `take` accepts or refuses.
  CLI::Option* AddValue(const std::string& name, const std::string& value,
                        const std::string& help,
                        std::function<absl::Status(const std::string&)> take) {
    const auto callback =
        [name, take = std::move(take)](const CLI::results_t& texts) {
          for (const std::string& text : texts) {
            const absl::Status status = take(text);
            if (!status.ok()) {
              // A shared option's message has its name already.
              const std::string message(status.message());
              throw absl::StartsWith(message, "option ")
                  ? CLI::ValidationError(message)
                  : CLI::ValidationError(name, message);
            }
          }
          return true;
        };
    return app_.add_option(name, callback, help)->type_name(value);
  }

  template <typename T>
  CLI::Option* AddChoice(const std::string& name, T& target,
                         const std::string& help, const Choices<T>& choices) {
    std::vector<absl::string_view> names;
    for (const auto& [word, value] : choices) names.push_back(word);
    const std::string list = absl::StrJoin(names, "|");
    return AddValue(name, list, help, [=, &target](const std::string& text) {
      for (const auto& [word, value] : choices) {
        if (word != text) continue;
        target = value;
        return absl::OkStatus();
      }
      return absl::InvalidArgumentError(absl::StrCat(
          Quote(text), " is not one of ", list, DidYouMean(text, names)));
    });
  }

  void AddOutput(const std::string& value, const std::string& help) {
    AddValue("-o,--out", value, help, [this](const std::string& path) {
      arguments_.output = path;
      return path.empty() ? absl::InvalidArgumentError("the path is empty")
                          : absl::OkStatus();
    });
  }

  void AddCpu() {
    AddValue("--cpu", "NAME",
             "Compile for this processor, such as x86-64-v3 [native]",
             [this](const std::string& name) -> absl::Status {
               YOLK_ASSIGN_OR_RETURN(arguments_.options.optimizer.target.cpu,
                                     plan::Cpu::Named(name));
               return absl::OkStatus();
             });
  }

  void AddOwnOptions() {
    using enum Emit;
    switch (info_.command) {
      case Command::kRun:
        AddOutput("PATH", "Write the results to an .npz or .npy file");
        break;
      case Command::kOpt:
        AddChoice("--emit", arguments_.emit, "What to print [toy]",
                  {{"toy", kToy},
                   {"plan", kPlan},
                   {"llvm", kLlvm},
                   {"asm", kAsm},
                   {"dot", kDot},
                   {"json", kJson},
                   {"ast", kAst},
                   {"mlir", kMlir}});
        AddOutput("PATH", "Write to this file instead of standard output");
        AddCpu();
        break;
      case Command::kBench:
        app_.add_flag("--json", arguments_.json,
                      "Print JSON instead of a table");
        break;
      case Command::kBuild:
        AddOutput("NAME.so|NAME.o", "The library; NAME.h goes beside it");
        AddCpu();
        break;
      case Command::kRules:
        app_.add_flag("--check", arguments_.check,
                      "Test each rule against the interpreter");
        break;
      case Command::kToyc:
        AddToycOptions();
        break;
      default:
        break;
    }
    if (takes_inputs()) {
      app_.add_flag("--random-inputs", arguments_.random_inputs,
                    "Fill the inputs that are not given with random numbers");
    }
  }

  void AddToycOptions() {
    using enum Emit;
    optimizer::Strategy& strategy = arguments_.options.optimizer.strategy;
    strategy = optimizer::Strategy::kNone;
    arguments_.emit = kMlir;
    AddChoice("--emit", arguments_.emit, "",
              {{"ast", kAst}, {"mlir", kMlir}, {"llvm", kLlvm}, {"jit", kJit}});
    app_.add_flag_callback("--opt",
                           [&] { strategy = optimizer::Strategy::kEGraph; });
    app_.add_flag("--mlir-print-debuginfo", arguments_.locations);
    AddValue("-x", "toy", "", [](const std::string& language) {
      return language == "toy"
                 ? absl::OkStatus()
                 : absl::InvalidArgumentError("yolk reads only Toy");
    });
  }

  // Only the paths are kept. The files are read later, since a bad one is not a
  // mistake of usage, and "-" must mean standard input.
  void AddRuleFiles(const driver::OptionInfo& option) {
    AddValue("--rules", option.values, std::string(option.help),
             [this](const std::string& path) {
               arguments_.rule_files.push_back(path);
               return absl::OkStatus();
             })
        ->take_all();
  }

  void AddShared(const driver::OptionInfo& option) {
    const auto set = [&option, this](const std::string& value) {
      arguments_.names_optimizer |= option.name == "optimizer";
      return option.set(value, arguments_.options);
    };
    const std::string first = option.values.substr(0, option.values.find('|'));
    std::string help(option.help);
    if (option.is_switch()) {
      const bool is_on = first == "true";
      app_.add_flag_callback(
          absl::StrCat(is_on ? "--no-" : "--", option.name),
          [=] { set(is_on ? "false" : "true").IgnoreError(); }, help);
      return;
    }
    if (first != option.values) absl::StrAppend(&help, " [", first, "]");
    if (option.name == "optimizer" && info_.command == Command::kBench) {
      help = "Time only this optimizer";
    }
    AddValue(absl::StrCat("--", option.name), option.values, help, set);
  }

  void AddReportOptions() {
    optimizer::Options& options = arguments_.options.optimizer;
    app_.add_flag("--stats", arguments_.stats,
                  "Report what the optimizer did, in numbers");
    app_.add_flag("--trace")
        ->description("Report each rule tried; --trace=RULE,RULE only those")
        ->take_all()
        ->each([&, this](const std::string& names) {
          arguments_.trace = true;
          if (names == "true") return;  // CLI11's value for a bare flag.
          for (const auto name :
               absl::StrSplit(names, ',', absl::SkipEmpty())) {
            options.traced_rules.emplace_back(name);
          }
        });
  }

  bool takes_inputs() const {
    return absl::StrContains(info_.operands, "INPUTS");
  }

  // Sorts the words that are no known option into the file and the inputs.
  absl::Status TakeOperands() {
    std::vector<std::string> operands;
    bool options_ended = false;
    for (const std::string& word : app_.remaining()) {
      if (options_ended || word.size() < 2 || word[0] != '-') {
        operands.push_back(word);
      } else if (word == "--") {
        options_ended = true;
      } else {
        return UnknownOption(word);
      }
    }
    if (takes_inputs() && operands.empty()) {
      return absl::InvalidArgumentError(Quote(info_.name) +
                                        " needs a FILE of Toy source");
    }
    const size_t most = info_.command == Command::kRepl ? 0 : 1;
    if (!takes_inputs() && operands.size() > most) {
      return absl::InvalidArgumentError("unexpected argument " +
                                        Quote(operands[most]));
    }
    if (operands.empty()) {
      if (info_.command == Command::kToyc) arguments_.file = "-";
      return absl::OkStatus();
    }
    arguments_.file = operands[0];
    arguments_.inputs.assign(operands.begin() + 1, operands.end());
    if (info_.command == Command::kRules)
      arguments_.rule_files.push_back(operands[0]);
    return absl::OkStatus();
  }

  absl::Status UnknownOption(const std::string& word) const {
    std::vector<std::string> known;
    for (const CLI::Option* option : app_.get_options()) {
      known.push_back(option->get_name());
    }
    const std::string name = word.substr(0, word.find('='));
    return absl::InvalidArgumentError(absl::StrCat(
        "unknown option ", Quote(name),
        DidYouMean(
            name, std::vector<absl::string_view>(known.begin(), known.end()))));
  }

  std::string Help() const {
    if (info_.command == Command::kToyc) return Overview();
    std::string text =
        absl::StrCat(info_.summary, ".\n\nUsage: yolk ", info_.name,
                     " [OPTIONS] ", info_.operands, "\n\n");
    if (takes_inputs()) {
      text +=
          "FILE is Toy source, or - for standard input. INPUTS give arrays for "
          "main's\nparameters: NAME=PATH.npy for one, or an .npz that holds "
          "them "
          "by name.\n\n";
    }
    text += "Options:\n";
    for (const CLI::Option* option : app_.get_options()) {
      std::string form =
          option->get_name(/*positional=*/false, /*all_options=*/true);
      if (option->get_expected_min() > 0) form += "=" + option->get_type_name();
      constexpr size_t kWidth = 22;
      if (form.size() >= kWidth) form += "\n" + std::string(kWidth + 2, ' ');
      absl::StrAppendFormat(&text, "  %-*s%s\n", kWidth, form,
                            option->get_description());
    }
    return absl::StrCat(text, "\nExamples:\n", info_.examples);
  }

  const CommandInfo& info_;
  Arguments& arguments_;
  CLI::App app_;
};

const CommandInfo* FindCommand(absl::string_view name) {
  for (const CommandInfo& info : kCommands) {
    if (info.name == name) return &info;
  }
  return nullptr;
}

// With no command word, the line is toyc's, unless it looks like a slip.
absl::Status CheckToycLine(const std::vector<std::string>& words) {
  if (words.empty()) return absl::OkStatus();
  std::error_code ignored;
  if (words[0].find_first_of("./-") == std::string::npos &&
      !std::filesystem::exists(words[0], ignored)) {
    std::vector<absl::string_view> names;
    for (const CommandInfo& info : kCommands) names.push_back(info.name);
    return absl::InvalidArgumentError(absl::StrCat(
        "unknown command ", Quote(words[0]), DidYouMean(words[0], names)));
  }
  for (const std::string& word : words) {
    if (FindCommand(word) == nullptr) continue;
    return absl::InvalidArgumentError("the command " + Quote(word) +
                                      " must come first");
  }
  return absl::OkStatus();
}

absl::Status ParseToycLine(std::vector<std::string> words,
                           Arguments& arguments) {
  YOLK_RETURN_IF_ERROR(CheckToycLine(words));
  // LLVM's long options take one dash or two.
  for (std::string& word : words) {
    if (absl::StartsWith(word, "-x=") || absl::StartsWith(word, "--x=")) {
      word = "-x" + word.substr(word.find('=') + 1);
    } else if (word.size() > 2 && word[0] == '-' && word[1] != '-') {
      word.insert(0, "-");
    }
  }
  return CommandParser(kToyc, arguments).Parse(std::move(words));
}

}  // namespace

absl::StatusOr<Arguments> ParseArguments(std::vector<std::string> words) {
  if (!words.empty() && words[0] == "--version") {
    return Arguments{.help = absl::StrCat("yolk ", kVersion, "\n")};
  }
  if (!words.empty() && words[0] == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  const CommandInfo* info = words.empty() ? nullptr : FindCommand(words[0]);
  Arguments arguments;
  const absl::Status status =
      info == nullptr ? ParseToycLine(std::move(words), arguments)
                      : CommandParser(*info, arguments)
                            .Parse({words.begin() + 1, words.end()});
  if (status.ok()) return arguments;
  return absl::InvalidArgumentError(
      absl::StrCat(status.message(), "\nTry 'yolk ", info ? info->name : "",
                   info ? " " : "", "--help'."));
}

}  // namespace yolk::cli
