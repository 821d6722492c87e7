#include "connectors/files/dataset/target.hpp"

#include <ranges>

#include "base/fail_point.hpp"
#include "base/url.hpp"
#include "connectors/files/dataset/dataset.hpp"
#include "connectors/files/dataset/names.hpp"
#include "connectors/files/dataset/part_writer.hpp"
#include "formats/folder_columns.hpp"
#include "io/storage/object_writer.hpp"
#include "lake/stored_shards.hpp"
#include "pipeline/encoded/sent_rows.hpp"
#include "plan/helper_names.hpp"
#include "plan/job_rules.hpp"

namespace rowhaul::files {
namespace {

/// Then the folder is that table's own. Otherwise each table gets one within it.
bool names_one_table(const JobSpec& job) {
    return !job.query.empty() || !job.into.empty() || job.handed_source ||
           (job.tables.size() == 1 && job.tables[0].find_first_of("*?") == std::string::npos) ||
           (job.tables.empty() && parse_file_name(job.source).format &&
            parse_file_name(job.source).format != FileFormat::zip);
}

/// The datasets of one run, with their cursors.
class Datasets : public StateStore, public AppendOnlyTarget {
public:
    struct Entry {
        Dataset dataset;
        /// As they were once it was locked.
        Strings files;
        std::optional<CursorFile> cursor;
        std::optional<SentRows> sent;
    };

    Datasets(storage::Place folder, const JobSpec& given)
        : folder_(std::move(folder)), given_(given) {}

    Entry& of(const TableName& table) {
        const std::string own = file_stem(table) + "/";
        const std::scoped_lock lock(mutex_);
        // One table of several that were loaded here stays in its folder.
        if (!is_one_tables_)
            is_one_tables_ = names_one_table(given_) && !Dataset(folder_ / own).owner();
        return at(*is_one_tables_ ? "" : own);
    }

    /// Readers would take the folders of tables for more of its rows.
    void refuse_nesting() {
        if (names_one_table(given_)) return;
        if (const auto owner = at("").dataset.owner();
            owner && !at("").dataset.data_files().empty())
            fail("{} holds the one table {}; name it with --table, or use another folder",
                 folder_.address(), *owner);
    }

    std::vector<StateRow> rows(const std::string& kind,
                               const std::optional<std::string>&) override {
        Strings folders{folder_.key};
        extend(folders, folder_.store->list(folder_.key, false).folders);
        std::vector<StateRow> found;
        for (const std::string& key : kind == cursor_kind ? folders : Strings()) {
            const std::string name = key.substr(folder_.key.size());
            if (is_partition(name) || name == dataset_helpers) continue;
            for (CursorFile& file : at(name).dataset.cursors()) {
                file.cursor.schema = name;
                found.push_back(file.cursor);
            }
        }
        return found;
    }
    std::optional<StateRow> find(const std::string&, const std::string&,
                                 const std::string& id) override {
        for (Entry& entry : entries_ | std::views::values) {
            if (entry.cursor && entry.cursor->cursor.id == id) return entry.cursor->cursor;
        }
        return std::nullopt;
    }
    /// Only removes, as `rows` has given them. A cursor is stored with its parts.
    void write(const StateChanges& changes) override {
        for (const StateRow& row : changes.removed) at(row.schema).dataset.remove_cursor(row.id);
    }
    bool try_lock(const StateRow& row) override { return at(row.schema).dataset.try_lock(); }
    bool keeps_rows(const TablePlan& table) override {
        return table.mode == Mode::append && !of(table.target.name).files.empty();
    }

    void check_layout(const Export& target, const TablePlan& table) {
        const Entry& entry = of(table.target.name);
        require_same_layout(target, entry.dataset.folder(),
                            keeps_rows(table) ? entry.files : Strings(), table);
    }

    void skip_sent_rows(Run& run, TableRun& table, const std::string& cursor_id) override {
        Entry& entry = of(table.plan.target.name);
        const auto own_job = run.input().tables[table.number].own_job;
        if (!entry.cursor && keeps_rows(table.plan) && !job_of_table(given_, own_job).mode)
            fail(
                "{} has rows, but no cursor for this load; give the table a folder of its own, "
                "empty this one, or add all rows to it with --mode append",
                entry.dataset.folder().address());
        if (run.job.dry_run) return;
        entry.sent.emplace(run, table,
                           table.cursor->earlier() ? std::move(*entry.cursor) : CursorFile(),
                           entry.dataset.archive(cursor_id));
    }

private:
    Entry& at(const std::string& name) {
        const std::scoped_lock lock(mutex_);
        return entries_.try_emplace(name, Dataset(folder_ / name)).first->second;
    }

    const storage::Place folder_;
    const JobSpec given_;
    std::recursive_mutex mutex_;
    std::optional<bool> is_one_tables_;
    std::map<std::string, Entry> entries_;
};

class DatasetLoad : public Load {
public:
    /// Gives a table's parts, if shards have written them.
    using Written = std::function<std::vector<storage::Upload>(const TableRun&)>;

    DatasetLoad(Run& run, const Export& target, Datasets& datasets, Written written = {})
        : run_(run), datasets_(datasets), written_(std::move(written)) {
        for (const TableRun& table : run.tables)
            table.doing("", [&] {
                datasets.check_layout(target, table.plan);
                parts_.emplace_back(target, entry_of(table).dataset.folder(), table.plan);
            });
    }

    void write() override {
        if (!written_)
            lake::write_tables(run_,
                               [&](TableRun& table) { return parts_[table.number].writing(); });
        for (const TableRun& table : run_.tables) {
            if (auto& sent = entry_of(table).sent) sent->close(table);
            // So that a reader still finds the columns.
            if (table.kept_rows() == 0 && !datasets_.keeps_rows(table.plan))
                parts_[table.number].add_empty();
        }
    }

    void commit(const StateChanges& state) override {
        fail_point("before-publish");
        Strings done;
        run_.sessions.shielded([&] {
            for (const TableRun& table : run_.tables) {
                bool may_count = false;
                try {
                    table.doing("", [&] { commit(table, state, may_count); });
                } catch (const Error& error) {
                    // A cursor knows what it has sent.
                    run_.retry.has_effects |= (may_count || !done.empty()) && !is_repeatable();
                    fail(error.kind(), "{}{}{}", error.what(),
                         may_count ? "; its rows may be in, which the next load settles" : "",
                         done.empty() ? "" : "; the new rows are in for " + join(done, ", "));
                }
                done.push_back(shown(table.plan.target.name));
            }
        });
    }

private:
    Datasets::Entry& entry_of(const TableRun& table) {
        return datasets_.of(table.plan.target.name);
    }

    bool is_repeatable() const {
        return !written_ && std::ranges::all_of(run_.tables, [](const TableRun& table) {
            return table.cursor || table.plan.mode == Mode::replace;
        });
    }

    void commit(const TableRun& table, const StateChanges& state, bool& may_count) {
        Datasets::Entry& entry = entry_of(table);
        Dataset& dataset = entry.dataset;
        auto& own = parts_[table.number].uploads;
        Dataset::Change change{table.plan.target.name.name, written_ ? run_.input().command : "",
                               own, table.plan.mode == Mode::replace ? entry.files : Strings()};
        if (written_) extend(change.added, written_(table));
        if (entry.sent) {
            change.cursor = {
                *std::ranges::find(state.stored, table.plan.target.name, &StateRow::table)};
            entry.sent->move_to(*change.cursor);
        }
        const storage::Place helpers = dataset.helpers();
        const bool starts_anew = !datasets_.keeps_rows(table.plan);
        for (const auto& object : helpers.store->list(helpers.key, true).objects) {
            const std::string name = object.key.substr(helpers.key.size());
            const bool is_old_cursor =
                starts_anew && (name.ends_with(".cursor") || name.ends_with(".sent")) &&
                !(change.cursor && name.starts_with(change.cursor->cursor.id));
            if (is_old_cursor || name.starts_with("shards/")) change.removed.push_back(object.key);
        }
        const std::string failure = dataset.commit(change, may_count);
        own.clear();
        if (!failure.empty())
            run_.note("the rows are delivered, but tidying up stopped: " + failure);
        // Those of shards that were killed.
        if (written_) storage::quietly([&] { dataset.abort_uploads(); });
    }

    Run& run_;
    Datasets& datasets_;
    const Written written_;
    std::deque<NewParts> parts_;
};

class DatasetShards : public lake::StoredShards {
public:
    DatasetShards(Export target, Datasets& datasets)
        : target_(std::move(target)), datasets_(datasets) {}

    std::unique_ptr<Load> begin_publishing(Run& run) override {
        return std::make_unique<DatasetLoad>(run, target_, datasets_, [&](const TableRun& table) {
            return uploads_in(table, files_of(run, table));
        });
    }

private:
    const storage::Place& place_of(const TableRun& table) const {
        return datasets_.of(table.plan.target.name).dataset.folder();
    }

    std::vector<storage::Upload> uploads_in(const TableRun& table, const Json& files) const {
        return collect(files, [&](const Json& file) {
            return storage::Upload{place_of(table).key + file.at("name").get<std::string>(),
                                   file.at("id"), file.at("handle"), file.at("parts")};
        });
    }

    std::optional<storage::Place> folder_of(Run& run, const TableName& table) override {
        return datasets_.of(table).dataset.helpers() / formatted("shards/{}/", run.input().command);
    }

    Json write_chunk(Run& run, const ChunkTask& task, const std::shared_ptr<Source>& source,
                     const Screen& screen) override {
        const storage::Place& folder = place_of(*task.table);
        NewParts parts(target_, folder, task.table->plan);
        lake::TableWriting writing = parts.writing();
        writing.screen = screen;
        lake::write_chunks(run, {&task, 1}, {source}, writing);
        return collect(std::exchange(parts.uploads, {}), [&](const storage::Upload& upload) {
            return Json{{"name", upload.key.substr(folder.key.size())},
                        {"id", upload.id},
                        {"handle", upload.handle},
                        {"parts", upload.parts}};
        });
    }

    void discard(Run&, const TableRun& table, const Json& files) override {
        for (const storage::Upload& upload : uploads_in(table, files))
            place_of(table).store->abort(upload);
    }

    const Export target_;
    Datasets& datasets_;
};

class DatasetTarget : public Target {
public:
    DatasetTarget(const Export& target, const JobSpec& given)
        : target_(target),
          rules_(format_rules(target.format)),
          datasets_(std::make_shared<Datasets>(
              storage::open_place(without_slashes(resolved(target.address.path)) + "/",
                                  stop_.get_token()),
              given)) {
        offer(std::shared_ptr<AppendOnlyTarget>(datasets_));
        offer(std::make_shared<DatasetShards>(target, *datasets_));
    }

    void interrupt() noexcept override { stop_.request_stop(); }
    const TargetRules& types() const override { return *rules_; }
    Guarantees guarantees() const override { return {.atomicity = Guarantees::Atomicity::table}; }
    std::string place_of(const TableName& table) override {
        return datasets_->of(table).dataset.folder().address();
    }
    Type resolve_type(const std::string& native) override { return export_type(native); }
    bool try_lock(const TableName& table) override {
        return datasets_->of(table).dataset.try_lock();
    }
    StateStore& state() override { return *datasets_; }

    void claim(Run& run) override {
        check_apart(collect(run.input().tables, &TableInput::target_name),
                    [&](const TableName& table) { return place_of(table); });
        datasets_->refuse_nesting();
        const SourceEndpoint& source = *run.sessions.ends().source;
        for (const TableInput& table : run.input().tables) {
            const std::string place = place_of(table.target_name);
            if (source.name() + "/" == place)
                fail("source and target are the same folder, {}", place);
            Datasets::Entry& entry = datasets_->of(table.target_name);
            if (!run.job.dry_run) {
                if (!entry.dataset.try_lock())
                    fail(ErrorKind::busy, "another load is writing to {}; nothing was done", place);
                entry.dataset.clear_leftovers(run.job.is_sharded ? run.input().command : "");
            }
            entry.files = entry.dataset.data_files();
            const JobSpec job = job_of_table(run.job, table.own_job);
            check_files(entry, table.target_name, *job.mode);
            if (job.cursor.empty()) continue;
            entry.cursor = entry.dataset.load_cursor(
                cursor_id(job, source.name_in_state(), table.source.name, table.target_name));
        }
    }

    void explain(const TablePlan& table, TableReport& entry) override {
        // A transform's columns are not known yet.
        if (table.job.transform.empty())
            in_context("table " + shown(table.target.name),
                       [&] { datasets_->check_layout(target_, table); });
        entry.target = place_of(table.target.name);
        entry.created = datasets_->of(table.target.name).files.empty();
        entry.write = target_.kind();
        entry.write_reason = "to " + entry.target;
    }

    std::unique_ptr<Load> begin(Run& run) override {
        return std::make_unique<DatasetLoad>(run, target_, *datasets_);
    }

private:
    void check_files(const Datasets::Entry& entry, const TableName& table, Mode mode) const {
        const storage::Place& folder = entry.dataset.folder();
        if (const auto owner = entry.files.empty() ? std::nullopt : entry.dataset.owner();
            owner && *owner != table.name)
            fail(
                "{} holds table {}; give each table a folder of its own, or load into that one "
                "with --into",
                folder.address(), *owner);
        if (mode == Mode::fresh && !entry.files.empty())
            fail("{} already has files; use --mode replace or append, or another folder",
                 folder.address());
        for (const std::string& key : mode == Mode::replace ? entry.files : Strings()) {
            if (is_part_name(key) || key == folder.key + file_stem(table) + target_.extension())
                continue;
            fail(
                "{}{} is no part that rowhaul has written, so it is not replaced; remove it, or "
                "give the table a folder of its own",
                folder.store->root(), key);
        }
    }

    const Export target_;
    std::stop_source stop_;
    std::shared_ptr<const TargetRules> rules_;
    std::shared_ptr<Datasets> datasets_;
};

class FolderEndpoint : public TargetEndpoint {
public:
    FolderEndpoint(Export target, const OpenRequest& request, std::shared_ptr<TargetEndpoint> plain)
        : target_(std::move(target)),
          job_(request.job),
          is_for_state_(request.is_for_state),
          plain_(std::move(plain)) {}

    std::string name() const override { return plain_->name(); }
    JobSpec complete(JobSpec job) const override { return plain_->complete(std::move(job)); }

    std::shared_ptr<Target> open_target() override {
        auto target = std::make_shared<DatasetTarget>(target_, job_);
        const bool is_wanted = is_for_state_ ? !target->state().rows(cursor_kind, {}).empty()
                                             : needs_datasets(target_.address, job_) || has_parts();
        return is_wanted ? target : plain_->open_target();
    }

private:
    /// A folder that holds a table as parts goes on doing so.
    bool has_parts() const {
        if (!names_one_table(job_)) return false;
        const auto [store, key] =
            storage::open_place(without_slashes(resolved(target_.address.path)) + "/", {});
        try {
            const storage::Contents contents = store->list(key, false);
            return std::ranges::any_of(contents.objects, is_part_name, &storage::Object::key) ||
                   std::ranges::contains(contents.folders, key + dataset_helpers);
        } catch (const Error& error) {
            // A user who may not list the folder can still export.
            if (error.kind() != ErrorKind::permission) throw;
            return false;
        }
    }

    const Export target_;
    const JobSpec job_;
    const bool is_for_state_;
    std::shared_ptr<TargetEndpoint> plain_;
};

}  // namespace

bool needs_datasets(const FileAddress& address, const JobSpec& job) {
    const bool files_grow = can_grow(address) && !storage::is_remote(address.path);
    return address.form == FileAddress::Form::folder &&
           (job.is_sharded || any_job(job, [&](const JobSpec& each) {
                return !each.partition_by.empty() ||
                       (!files_grow && (each.mode == Mode::append || !each.cursor.empty()));
            }));
}

std::shared_ptr<TargetEndpoint> folder_endpoint(const Export& target, const OpenRequest& request,
                                                std::shared_ptr<TargetEndpoint> plain) {
    return std::make_shared<FolderEndpoint>(target, request, std::move(plain));
}

}  // namespace rowhaul::files
