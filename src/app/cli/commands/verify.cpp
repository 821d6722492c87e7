#include "rowhaul/verify.hpp"
#include "app/cli/job_arguments.hpp"
#include "commands/verify/verify.hpp"

namespace rowhaul::cli {
namespace {

constexpr auto verify_examples = R"(Examples:
  rowhaul verify $SHOP $WAREHOUSE
  rowhaul verify $SHOP $WAREHOUSE -t orders --where 'id > 1000' --repair

Exit codes: 0 equal or repaired, 3 different, and otherwise as for copy.)";

class VerifyCommand : public Command {
public:
    Usage usage() override {
        options::Options all{
            options::flag("repair", "Insert the missing rows and update the changed ones",
                          checks_.repair),
            options::flag("delete_extra", "With --repair, also delete the extra ones",
                          checks_.delete_extra),
            options::count("max_listed", "Rows listed for each table and kind. Default: 100", 0,
                           1'000'000, checks_.max_listed)};
        for (options::Option& option : all) option.group = "Differences";
        for (options::Option& option : arguments_.options()) {
            if (option.key == "mode")
                option.help = "As for the copy: upsert counts the last row of a repeated key";
            if (option.key == "on_duplicate")
                option.help = "As for the copy: which row of a repeated key counts";
            all.push_back(std::move(option));
        }
        return {.name = "verify",
                .help = "Compare tables or a query with their copy, and repair it",
                .examples = verify_examples,
                .arguments = {arguments_.source(), arguments_.target()},
                .options = all};
    }

    int run(const Call& call) override {
        const JobSpec job = arguments_.job();
        return with_progress(
            call, [&](Observer& observer) { return verify(job, checks_, observer, call.cancel); });
    }

private:
    JobArguments arguments_{options::for_verify};
    VerifyOptions checks_;
};

}  // namespace

std::unique_ptr<Command> verify_command() {
    return std::make_unique<VerifyCommand>();
}

}  // namespace rowhaul::cli
