// How a command declares its options. Only options.cpp sees CLI11, which is slow to compile. Values reach values.h as
// text, since CLI11 would read "-1" as a large seed and "010" as eight.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/output/exit_status.h"
#include "interpreter/rules.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace lockstep::cli {

class Option {
 public:
  explicit Option(CLI::Option* option) : option_(option) {}
  Option required() const;
  Option exactly_one() const;
  Option needs(Option other) const;
  Option excludes(Option other) const;

 private:
  CLI::Option* option_;
};

// Each method declares one option, which fills the given field.
class Options {
 public:
  Options(CLI::App& command, std::span<const std::string> command_line)
      : command_(command), command_line_(command_line) {}

  std::span<const std::string> command_line() const { return command_line_; }  // With the program's name first.

  Option value(const std::string& name, const std::string& placeholder, const std::string& help,
               const std::function<void(const std::string&)>& take);
  Option text(const std::string& name, const std::string& placeholder, std::string& field, const std::string& help);
  Option number(const std::string& name, std::optional<uint64_t>& field, uint64_t least, const std::string& help);
  Option flag(const std::string& name, bool& field, const std::string& help);
  // These two can be repeated. In a list, commas part several values.
  void list(const std::string& name, const std::string& placeholder, std::vector<std::string>& field,
            const std::string& help);
  void paths(const std::string& name, const std::string& placeholder, std::vector<std::string>& field,
             const std::string& help);
  // Likewise, with a call for each value.
  void each(const std::string& name, const std::string& placeholder, const std::string& help,
            const std::function<void(const std::string&)>& take);
  Option files(std::vector<std::string>& field, const std::string& help, const std::string& name = "FILE");

  // Options that mean the same in every command that has them.
  void json(bool& field);
  void plant(std::vector<std::string>& field);
  void jobs(std::optional<unsigned>& field);
  void timeout(double& field);
  void time(std::optional<double>& field, const std::string& help);
  void simd(std::optional<uint32_t>& field);
  void rules(std::optional<Rules>& field);
  void tool(std::string& field);
  void trace(bool& field);

 private:
  CLI::App& command_;
  std::span<const std::string> command_line_;
};

// A command whose options have been declared. It may `reject` its input or call it `unsupported`.
using Action = std::function<ExitStatus()>;

struct Subcommand {
  std::string_view name, summary;
  Action (*prepare)(Options& options);
};

// Gives the command that the words ask for, ready to run. If they ask for help or the version, it prints that.
Action parse_command_line(std::span<const std::string> words, std::span<const Subcommand> commands,
                          std::string_view footer);

}  // namespace lockstep::cli
