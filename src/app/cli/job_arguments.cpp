#include "app/cli/job_arguments.hpp"

#include "app/project/file/references.hpp"
#include "app/project/job_maker.hpp"
#include "base/fail.hpp"

namespace rowhaul::cli {
namespace {

/// A command takes these only to refuse them with a reason, also where a connection sets them.
bool is_only_refused(const options::Option& option, options::Use use) {
    if (use == options::for_sync) return one_of(option.key, {"where", "params"});
    if (use == options::for_shards) return one_of(option.key, {"transform", "cursor"});
    return use == options::for_verify && option.key == "transform";
}

}  // namespace

project::Variables& used_variables() {
    thread_local project::Variables variables;
    return variables;
}

options::Option file_option(std::string& file) {
    return options::text("file", "FILE", "The project file. Default: rowhaul.yaml", file)
        .spelt("file", 'f');
}

Argument JobArguments::source() {
    return {"SOURCE",
            "postgres://user@host/db, mysql://..., mariadb://..., a file, or a connection's name",
            &typed_.source};
}

Argument JobArguments::target() {
    return {"TARGET", "An address of the same kinds", &typed_.target};
}

options::Options JobArguments::options() {
    options::Options all = options::job_options(typed_, use_);
    for (options::Option& option : all) {
        if (is_only_refused(option, use_)) option.help.clear();
        option.set = [this, key = option.key, set = option.set](const options::Value& value) {
            set(value);
            layer_.emplace_back(value).key = key;
        };
    }
    all.push_back(file());
    if (use_ == options::for_copy)
        all.push_back(
            options::pairs("set", "NAME=VALUE", "For a transform's ctx.settings", typed_.settings));
    return all;
}

/// A command with only addresses does not depend on a project file that happens to be there.
std::optional<project::Project> JobArguments::project_of_names() const {
    Strings names{typed_.source, typed_.target};
    std::erase_if(names, [](const std::string& name) {
        return name.empty() || project::looks_like_address(name);
    });
    if (file_.empty() && (names.empty() || !project::find_project_file(""))) return std::nullopt;
    project::Project project = project::read_project(file_);
    for (const std::string& name : names) {
        std::error_code ignored;
        if (project.connection(name) == nullptr && !typed_.extra.has("format") &&
            !std::filesystem::exists(name, ignored))
            throw project.mistake(0, project::unknown_connection(project, name));
    }
    return project;
}

JobSpec JobArguments::job() const {
    const auto project = project_of_names();
    if (!project) return typed_;
    try {
        return project::JobMaker(*project, typed_.settings, used_variables())
            .job_between(typed_.source, typed_.target, use_, layer_);
    } catch (const options::BadValue& error) {
        throw project->mistake(error.line(), error.what());
    }
}

options::Options GoalArguments::options() {
    options::Options all{
        options::flag("until_caught_up", "Stop at the position that the source had at the start",
                      catches_up_),
        options::flag(
            "finish",
            "Cut over: catch up, add foreign keys and unique indexes, advance identities, clean up",
            finishes_),
        options::flag("drop", "Only remove the slot, publication and state", drops_)};
    for (options::Option& option : all) option.group = "How far a sync goes";
    return all;
}

SyncGoal GoalArguments::chosen() const {
    if (drops_ && (catches_up_ || finishes_))
        fail(ErrorKind::usage, "--drop goes with neither --until-caught-up nor --finish");
    return drops_        ? SyncGoal::drop
           : finishes_   ? SyncGoal::finish
           : catches_up_ ? SyncGoal::catch_up
                         : SyncGoal::follow;
}

}  // namespace rowhaul::cli
