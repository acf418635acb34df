#include "cli/options/options.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "cli/options/values.h"
#include "fuzz/checker.h"
#include "reports/version.h"

namespace lockstep::cli {
namespace {

// The man page and the completion are made from the help, whose layout CLI11 changes from release to release.
class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_help(const CLI::App* app, std::string name, CLI::AppFormatMode) const override {
    std::string usage = name + " [OPTIONS]", positionals, options, commands;
    for (const CLI::Option* option : app->get_options()) {
      const bool is_positional = !option->nonpositional();
      if (is_positional) usage += ' ' + make_option_usage(option);
      (is_positional ? positionals : options) +=
          entry(make_option_name(option, is_positional) + make_option_opts(option), option->get_description());
    }
    for (const CLI::App* command : app->get_subcommands({}))
      commands += entry(command->get_name(), command->get_description());

    std::string help =
        fmt::format("{}\nUsage: {}{}\n", app->get_description(), usage, commands.empty() ? "" : " [SUBCOMMAND]");
    if (!positionals.empty()) help += "\nPositionals:\n" + positionals;
    help += "\nOptions:\n" + options;
    if (!commands.empty()) help += "\nSubcommands:\n" + commands;
    const std::string footer = app->get_footer();
    return fmt::format("{}\n{}{}", help, footer, footer.empty() ? "" : "\n");
  }

 private:
  static std::string entry(const std::string& name, const std::string& help) {
    constexpr size_t width = 30;
    if (name.size() + 2 <= width) return fmt::format("  {:{}}{}\n", name, width, help);
    return fmt::format("  {}\n  {:{}}{}\n", name, "", width, help);
  }
};

}  // namespace

Option Option::required() const { return Option(option_->required()); }
Option Option::exactly_one() const { return Option(option_->expected(1)); }
Option Option::needs(Option other) const { return Option(option_->needs(other.option_)); }
Option Option::excludes(Option other) const { return Option(option_->excludes(other.option_)); }

Option Options::value(const std::string& name, const std::string& placeholder, const std::string& help,
                      const std::function<void(const std::string&)>& take) {
  return Option(command_.add_option_function<std::string>(name, take, help)->type_name(placeholder));
}

Option Options::text(const std::string& name, const std::string& placeholder, std::string& field,
                     const std::string& help) {
  return value(name, placeholder, help, [&field, name](const std::string& given) {
    if (given.empty()) reject(fmt::format("{} needs a value that is not empty", name));
    field = given;
  });
}

Option Options::number(const std::string& name, std::optional<uint64_t>& field, uint64_t least,
                       const std::string& help) {
  return value(name, "N", help,
               [&field, name, least](const std::string& given) { field = parse_number(name, given, least); });
}

Option Options::flag(const std::string& name, bool& field, const std::string& help) {
  const auto set = [&field] { field = true; };
  return Option(command_.add_flag_callback(name, set, help));
}

void Options::each(const std::string& name, const std::string& placeholder, const std::string& help,
                   const std::function<void(const std::string&)>& take) {
  const auto take_all = [take](const CLI::results_t& values) {
    for (const std::string& given : values) take(given);
    return true;
  };
  command_.add_option(name, take_all, help)->type_name(placeholder)->take_all();
}

void Options::list(const std::string& name, const std::string& placeholder, std::vector<std::string>& field,
                   const std::string& help) {
  each(name, placeholder, help, [&field](const std::string& given) {
    for (std::string& part : split_at_commas(given)) field.push_back(std::move(part));
  });
}

void Options::paths(const std::string& name, const std::string& placeholder, std::vector<std::string>& field,
                    const std::string& help) {
  each(name, placeholder, help, [&field](const std::string& given) { field.push_back(given); });
}

Option Options::files(std::vector<std::string>& field, const std::string& help, const std::string& name) {
  return Option(command_.add_option(name, field, help)->type_name("")->required());
}

void Options::json(bool& field) { flag("--json", field, "Print one JSON object a line"); }

void Options::plant(std::vector<std::string>& field) {
  list("--plant", "BUG,...", field, "Switch on planted bugs; `lockstep bugs` lists them");
}

void Options::jobs(std::optional<unsigned>& field) {
  constexpr unsigned most = 1024;
  value("-j,--jobs", "N", "Worker processes (default: one for each core)",
        [&field](const std::string& given) { field = static_cast<unsigned>(parse_number("--jobs", given, 1, most)); });
}

void Options::timeout(double& field) {
  value("--timeout", "TIME", fmt::format("CPU time after which a stage hangs (default: {}s)", default_timeout),
        [&field](const std::string& given) { field = parse_duration("--timeout", given); });
}

void Options::time(std::optional<double>& field, const std::string& help) {
  value("--time", "TIME", help, [&field](const std::string& given) { field = parse_duration("--time", given); });
}

void Options::simd(std::optional<uint32_t>& field) {
  value("--simd", "8|16|32", "SIMD width (default: the file's, or the back end's choice)",
        [&field](const std::string& given) { field = 8U << parse_choice("SIMD width", given, {"8", "16", "32"}); });
}

void Options::rules(std::optional<Rules>& field) {
  value("--rules", "ieee|vulkan|opencl", "Whose promises are tested (default: the file's, or the target's)",
        [&field](const std::string& given) {
          field = static_cast<Rules>(parse_choice("rules", given, {rules_names.begin(), rules_names.end()}));
        });
}

void Options::tool(std::string& field) {
  text("--tool", "PATH", field,
       "Your own build of it: a binary, or a driver's library or ICD file. @newest: the one from ci/newest");
}

void Options::trace(bool& field) {
  flag("--trace", field, "Print each instruction with its mask and results, to standard error");
}

Action parse_command_line(std::span<const std::string> words, std::span<const Subcommand> commands,
                          std::string_view footer) {
  CLI::App app("A differential fuzzer for shader compilers: it runs every stage and blames the first wrong one.",
               "lockstep");
  app.set_version_flag("--version", fmt::format("lockstep {}", version));
  app.formatter(std::make_shared<HelpFormatter>());
  app.require_subcommand(0, 1);
  Names names;
  std::vector<Action> actions;
  for (const Subcommand& command : commands) {
    Options options(*app.add_subcommand(std::string(command.name), std::string(command.summary)), words);
    actions.push_back(command.prepare(options));
    names.push_back(command.name);
  }
  app.footer(std::string(footer));  // After the commands, which would inherit it.

  if (words.size() > 1 && !words[1].starts_with('-')) parse_choice("command", words[1], names);
  try {
    app.parse(std::vector<std::string>(words.rbegin(), std::prev(words.rend())));  // CLI11 takes them last first.
  } catch (const CLI::Success& request) {                                          // For help or the version.
    app.exit(request);
    return [] { return ExitStatus::nothing_found; };
  } catch (const CLI::ParseError& error) {
    const std::string command = app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + ' ';
    reject(fmt::format("{}; see `lockstep {}--help`", error.what(), command));
  }
  for (size_t i = 0; i < commands.size(); ++i) {
    if (app.got_subcommand(std::string(names[i]))) return actions[i];
  }
  fmt::print(stderr, "{}", app.help());
  return [] { return ExitStatus::bad_input; };
}

}  // namespace lockstep::cli
