#include "connectors/duckdb/file.hpp"

#include <unistd.h>
#include <thread>

#include "base/units.hpp"
#include "connectors/duckdb/errors.hpp"
#include "connectors/duckdb/row_feed.hpp"

namespace rowhaul::duckdb {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// DuckDB's lock does not keep out a second copy of the library in one process.
void require_closed_here(const fs::path& path) {
    std::error_code ignored;
    for (const auto& descriptor : fs::directory_iterator("/proc/self/fd", ignored)) {
        if (!fs::equivalent(descriptor, path, ignored)) continue;
        fail(ErrorKind::busy,
             "this process has {} open, and a second DuckDB in it could damage the file; close "
             "that connection first",
             path.string());
    }
}

}  // namespace

OwnedConnection Instance::connect() const {
    CConnection* connection = nullptr;
    if (api().connect(database.get(), &connection) != State::success)
        fail(ErrorKind::transient, "DuckDB gave no connection");
    return OwnedConnection(connection);
}

void Instance::count_feeders(int change) {
    const std::scoped_lock lock(counting);
    const bool had_any = std::exchange(feeders, feeders + change) > 0;
    CConnection* made = nullptr;
    if (had_any == (feeders > 0) || settings.contains("threads") ||
        api().connect(database.get(), &made) != State::success)
        return;
    api().query(OwnedConnection(made).get(), had_any ? "RESET threads" : "SET threads = 1",
                nullptr);
}

File::File(fs::path path)
    : path_(std::move(path)),
      memory_limit_(128 * mebibyte * std::max(std::thread::hardware_concurrency(), 2U)) {}

std::shared_ptr<File> File::at(const fs::path& path) {
    static std::mutex mutex;
    static std::map<fs::path, std::weak_ptr<File>> files;
    const std::scoped_lock lock(mutex);
    std::erase_if(files, [](const auto& each) { return each.second.expired(); });
    auto file = files[path].lock();
    if (!file) files[path] = file = std::make_shared<File>(path);
    return file;
}

std::unique_ptr<Instance> File::start(const std::string& path, const Settings& settings,
                                      bool is_read_only) const {
    std::map<std::string, std::string> all = settings.native;
    // Otherwise whoever may give a query could read any file of this user's.
    all.try_emplace("enable_external_access", "false");
    all.try_emplace("autoinstall_known_extensions", "false");
    all.try_emplace("memory_limit", formatted("{}B", memory_limit_.load()));
    all.try_emplace("write_buffer_row_group_count", "1");
    if (is_read_only) all["access_mode"] = "read_only";

    CConfig* made = nullptr;
    api().create_config(&made);
    const Owned<CConfig, &Api::destroy_config> config(made);
    for (const auto& [name, value] : all) {
        if (api().set_config(made, name.c_str(), value.c_str()) != State::success)
            fail(ErrorKind::usage, "DuckDB does not take that value for {}", name);
    }
    CDatabase* database = nullptr;
    char* message = nullptr;
    api().open_ext(path.c_str(), &database, made, &message);
    const std::unique_ptr<char, void (*)(void*)> owned_message(message, api().free);
    if (database == nullptr) {
        const Error error = error_from(message != nullptr ? message : "DuckDB could not open it");
        throw Error(std::string_view(error.what()).contains("Conflicting lock") ? ErrorKind::busy
                                                                                : error.kind(),
                    error.what());
    }
    auto instance =
        std::make_unique<Instance>(nullptr, OwnedDatabase(database), is_read_only, settings.native);
    register_row_feed(instance->connect().get());
    return instance;
}

std::shared_ptr<Instance> File::open_blank(const Settings& settings) const {
    return start(":memory:", settings, false);
}

std::shared_ptr<Instance> File::try_open(const Settings& settings) {
    const std::scoped_lock lock(opening_);
    const bool is_read_only = writers == 0;
    if (auto shared = instance_.lock();
        shared && shared->is_read_only <= is_read_only && shared->settings == settings.native)
        return shared;
    if (is_open_) return nullptr;
    require_closed_here(path_);
    std::unique_ptr<Instance> instance;
    try {
        instance = start(path_, settings, is_read_only);
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::busy) throw;
        return nullptr;
    }
    instance->mark = std::make_unique<TableLocks>(path_);
    instance->mark->try_lock("");
    is_open_ = true;
    const std::shared_ptr<Instance> shared(instance.release(),
                                           [file = shared_from_this()](Instance* closing) mutable {
                                               delete closing;
                                               // `instance_` keeps this function, which must thus
                                               // not keep the file.
                                               std::exchange(file, nullptr)->is_open_ = false;
                                           });
    instance_ = shared;
    return shared;
}

std::shared_ptr<Instance> File::open(const Settings& settings,
                                     const std::atomic<bool>& interrupted) {
    const auto started = std::chrono::steady_clock::now();
    auto rowhaul_seen = started;
    for (auto pause = 1ms; !interrupted; pause = std::min(2 * pause, 50ms)) {
        if (auto instance = try_open(settings)) return instance;
        const auto now = std::chrono::steady_clock::now();
        const bool is_rowhaul = !TableLocks(path_).try_lock("");
        if (is_rowhaul) rowhaul_seen = now;
        if (now - started >= settings.wait || now - rowhaul_seen >= Settings().wait) {
            fail(ErrorKind::busy,
                 "{} has {} open, and DuckDB lets one process at a time have a file that is "
                 "written; {}",
                 is_rowhaul ? "another rowhaul" : "another program", path_.string(),
                 is_rowhaul ? "try again when it has ended" : "close it there");
        }
        std::this_thread::sleep_for(pause);
    }
    fail(ErrorKind::cancelled, "interrupted");
}

bool File::raise_memory_limit(const Instance& instance) {
    const std::uint64_t most = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE) / 4 * 3;
    if (instance.settings.contains("memory_limit") || memory_limit_ >= most) return false;
    memory_limit_ = std::min(memory_limit_ * 3 / 2, most);
    // If it fails, the next instance has the limit.
    api().query(instance.connect().get(),
                formatted("SET memory_limit = '{}B'", memory_limit_.load()).c_str(), nullptr);
    return true;
}

void File::note_transaction(const void* connection, bool is_open) {
    const std::scoped_lock lock(noting_);
    is_open ? void(transactions_[connection] = std::chrono::system_clock::now())
            : void(transactions_.erase(connection));
}

std::vector<OpenTransaction> File::open_transactions() const {
    const std::scoped_lock lock(noting_);
    return collect(transactions_, [](const auto& each) {
        const auto age = std::chrono::system_clock::now() - each.second;
        return OpenTransaction{std::to_string(each.second.time_since_epoch().count()),
                               std::chrono::ceil<std::chrono::microseconds>(age).count(), true};
    });
}

}  // namespace rowhaul::duckdb
