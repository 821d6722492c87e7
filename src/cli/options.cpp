#include "cli/options.hpp"

#include "core/format.hpp"
#include "core/strings.hpp"
#include "core/units.hpp"

namespace rowhaul::cli {
namespace {

/// An option with one value. `read` returns false if it is not of the `expected` form.
CLI::Option* add_value(CLI::App& command, const std::string& name, const std::string& form,
                       const std::string& help, const std::string& expected,
                       const std::function<bool(const std::string&)>& read) {
    return command
        .add_option_function<std::string>(
            name,
            [=](const std::string& text) {
                if (!read(text))
                    throw CLI::ValidationError(
                        formatted("{} takes {}, not '{}'", name, expected, text));
            },
            help)
        ->type_name(form);
}

CLI::Option* add_text(CLI::App& command, const std::string& name, const std::string& form,
                      const std::string& help, std::string& value) {
    // An empty shell variable must not turn a filter off.
    return add_value(command, name, form, help, "a value",
                     [&value](const std::string& text) { return !(value = text).empty(); });
}

template <class Enum, class Value>
void add_choice(CLI::App& command, const std::string& name, const Strings& words,
                const std::string& help, Value& value) {
    add_value(command, name, join(words, "|"), help, "one of " + join(words, ", "),
              [words, &value](const std::string& text) {
                  const auto word = std::ranges::find(words, lower(text));
                  if (word != words.end()) value = static_cast<Enum>(word - words.begin());
                  return word != words.end();
              });
}

template <class Count>
CLI::Option* add_count(CLI::App& command, const std::string& name, const std::string& help,
                       std::int64_t least, std::int64_t most, Count& value) {
    const std::string expected =
        formatted("a whole number from {} to {}", least, format_count(most));
    return add_value(command, name, "N", help, expected, [=, &value](const std::string& text) {
        const auto number = to_integer(replace_all(text, "_", ""));
        value = number.value_or(0);
        return number >= least && number <= most;
    });
}

CLI::Option* add_repeatable(CLI::App& command, const std::string& name, const std::string& form,
                            const std::string& help,
                            const std::function<void(const std::string&)>& read) {
    return command
        .add_option_function<Strings>(
            name, [=](const Strings& texts) { std::ranges::for_each(texts, read); }, help)
        ->type_name(form)
        ->expected(1)
        ->allow_extra_args(false)
        ->take_all();
}

void add_pairs(CLI::App& command, const std::string& name, const std::string& form,
               const std::string& help, std::map<std::string, std::string>& pairs) {
    add_repeatable(command, name, form, help, [=, &pairs](const std::string& text) {
        const auto equals = text.find('=');
        if (equals == std::string::npos)
            throw CLI::ValidationError(formatted("write {} {}", name, form));
        const std::string key(trim(text.substr(0, equals)));
        if (!pairs.emplace(key, text.substr(equals + 1)).second)
            throw CLI::ValidationError(formatted("{} {} is given twice", name, key));
    });
}

void add_names(CLI::App& command, const std::string& name, const std::string& help,
               Strings& names) {
    add_repeatable(command, name, "A,B", help, [&names](const std::string& text) {
        for (const std::string& part : text.empty() ? Strings(1) : split(text, ','))
            names.emplace_back(trim(part));
    });
}

}  // namespace

void add_selection_options(CLI::App& command, Job& job) {
    command
        .add_option("SOURCE", job.source,
                    "postgres://user@host/db, mysql://..., mariadb://..., or a file.db")
        ->required()
        ->type_name("");
    command.add_option("TARGET", job.target, "An address of the same kinds")
        ->required()
        ->type_name("");
    command.option_defaults()->group("Rows");
    add_repeatable(command, "-t,--table", "NAME",
                   "A table, schema.table or glob; repeatable. Default: all",
                   [&job](const std::string& name) { job.tables.push_back(name); });
    add_repeatable(command, "--exclude", "NAME", "Leave these tables out",
                   [&job](const std::string& name) { job.exclude.push_back(name); });
    add_text(command, "--query", "SQL", "A query's rows in place of tables; needs --into",
             job.query);
    add_pairs(command, "--param", "NAME=VALUE", "Binds :NAME in --query or --where", job.params);
    add_names(command, "--columns", "Only these columns", job.columns);
    add_text(command, "--where", "SQL", "Only rows that meet this condition", job.where);
    command.option_defaults()->group("Target");
    add_text(command, "--into", "TABLE", "The target table's name", job.into);
    add_text(command, "--into-schema", "NAME", "The target tables' schema", job.into_schema);
    add_names(command, "--key", "What identifies a row. Default: the primary key", job.key);
    add_choice<NameStyle>(command, "--names", {"keep", "lower", "snake"},
                          "How names are spelt. Default: keep", job.names);
    add_pairs(command, "--cast", "FROM=TYPE",
              "A new column's type; FROM is table.column or a source type", job.casts);
    add_text(command, "--work-schema", "NAME", "Where rowhaul's own tables go", job.work_schema);
}

void add_mode_options(CLI::App& command, Job& job) {
    command.option_defaults()->group("Loading");
    add_choice<Mode>(command, "--mode", {"new", "append", "upsert", "replace"},
                     "Default: new, which fills only absent or empty tables", job.mode);
    add_choice<DuplicateRule>(command, "--on-duplicate", {"error", "skip", "overwrite"},
                              "For a key that is there already. Default: error", job.on_duplicate);
}

void add_loading_options(CLI::App& command, Job& job) {
    add_text(command, "--cursor", "COLUMN", "Load only rows that are new by this column",
             job.cursor);
    add_text(command, "--lookback", "SPAN",
             "How far each run reads back. Default: 15m, or 10000 values", job.lookback);
    command.add_flag("--add-columns", job.add_columns, "Add columns that the target lacks");
    add_count(command, "--max-rejects", "Set aside this many refused rows, and load the rest", 0,
              1'000'000'000'000, job.max_rejects);
    add_text(command, "--rejects", "FILE", "Where refused rows go, as JSON Lines", job.rejects);
    add_choice<CommitScope>(command, "--commit", {"load", "batch"},
                            "batch gives up all-or-nothing for short transactions", job.commit);
    command.add_flag("--dry-run", job.dry_run, "Print the plan and change nothing");
}

void add_verify_options(CLI::App& command, VerifyOptions& options) {
    command.option_defaults()->group("Differences");
    command.add_flag("--repair", options.repair,
                     "Insert the missing rows and update the changed ones");
    command.add_flag("--delete-extra", options.delete_extra,
                     "With --repair, also delete the extra ones");
    add_count(command, "--max-listed", "Rows listed for each table and kind. Default: 100", 0,
              1'000'000, options.max_listed);
}

void add_resource_options(CLI::App& command, Job& job) {
    command.option_defaults()->group("Speed");
    add_choice<WriteStrategy>(command, "--write", {"auto", "batch", "bulk"},
                              "Default: bulk, unless the table has rows", job.write);
    add_count(command, "--jobs", "Readers, and writers, at once. Default: the cores, up to 8", 1,
              256, job.jobs);
    add_value(command, "--memory", "SIZE", "For buffered rows. Default: 64MiB",
              "a size of at least 64KiB, such as 256MiB", [&job](const std::string& text) {
                  return (job.memory = parse_size(text).value_or(0)) >= 64 * kibibyte;
              });
    add_text(command, "--split-by", "COLUMN",
             "Read a table or query in parallel ranges of this column", job.split_by);
    command.add_flag("--lock-source", job.lock_source,
                     "Stop MySQL's writers for an instant, to read in parallel");
    add_count(command, "--read-batch-rows", "Default: 5000", 1, 100'000'000, job.read_batch_rows);
    add_count(command, "--write-batch-rows", "Rows in one statement. Default: 1000", 1, 100'000'000,
              job.write_batch_rows);
    add_value(command, "--timeout", "SPAN", "Cancel after this long",
              "a span such as 90s, 15m or 2h", [&job](const std::string& text) {
                  return (job.timeout = parse_span(text)) > std::chrono::milliseconds(0);
              });
    add_count(command, "--chunk-rows", "", 1, 1'000'000'000, job.chunk_rows)->group("");
}

}  // namespace rowhaul::cli
