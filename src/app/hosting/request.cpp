#include "app/hosting/request.hpp"

#include <utility>

#include "app/hosting/commands.hpp"
#include "base/fail.hpp"
#include "pipeline/report_json.hpp"

namespace rowhaul::hosting {

std::unique_ptr<cli::Command> command_named(const std::string& name) {
    for (auto& command : cli::all_commands()) {
        if (command->usage().name == name) return std::move(command);
    }
    fail(ErrorKind::usage, "there is no command {}", name);
}

void set_options(const options::Options& known, const Request& request) {
    for (const options::Value& value : request.options) {
        const auto option = std::ranges::find(known, value.key, &options::Option::key);
        if (option == known.end()) fail(ErrorKind::usage, "there is no option {}", value.key);
        try {
            option->set(value);
        } catch (const Error& error) {
            fail(ErrorKind::usage, "{} {}", value.key, error.what());
        }
    }
}

std::string describe_options(const std::string& command) {
    const auto described = [](const options::Option& option) {
        constexpr std::array shapes{"flag", "single", "list", "pairs"};
        return Json{{"key", option.key},
                    {"flag", option.flag()},
                    {"shape", shapes.at(std::to_underlying(option.shape))},
                    {"form", option.form},
                    {"help", option.help},
                    {"is_path", option.is_path},
                    {"schema", Json::parse(option.schema)}};
    };
    return dump(collect(command_named(command)->usage().options, described));
}

}  // namespace rowhaul::hosting
