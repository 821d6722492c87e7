#include <unistd.h>

#include <map>
#include <mutex>

#include "base/fail.hpp"
#include "base/table_locks.hpp"
#include "base/units.hpp"
#include "base/url.hpp"
#include "base/utf8.hpp"
#include "connectors/files/export.hpp"
#include "formats/text/text_format.hpp"
#include "io/compressor.hpp"
#include "io/decoding.hpp"
#include "io/part_file.hpp"

namespace rowhaul::files {
namespace {

namespace fs = std::filesystem;

/// Gives a file's next bytes, decompressed; none at its end.
using NextBytes = std::function<std::string_view()>;

NextBytes read_file(const fs::path& path, Compression compression) {
    const auto file = std::make_shared<StoredFile>(path.string(), std::stop_token());
    if (compression_of(*file) != compression)
        fail("{} is not compressed as its name says; use another file", path.string());
    return [file, source = uncompressed(*file, {}),
            block = std::string(256 * kibibyte, '\0')]() mutable {
        return std::string_view(block.data(), source(block));
    };
}

/// Percent-encodes what would lead out of the folder, or hide the file.
std::string file_stem(const TableName& table) {
    const std::string name = table.schema == "public" ? table.name : table.dotted();
    std::string stem = percent_encoded(name, [](char c) {
        return static_cast<unsigned char>(c) >= ' ' && !std::string_view("/\\%\x7f").contains(c);
    });
    if (stem.starts_with('.')) stem.replace(0, 1, "%2E");
    return stem.empty() ? "%" : stem;
}

bool has_bytes(const fs::path& file) {
    std::error_code absent;
    return fs::file_size(file, absent) > 0 && !absent;
}

/// Enough for any header.
std::string read_head(const NextBytes& source) {
    std::string head;
    for (std::string_view bytes; head.size() < mebibyte && !(bytes = source()).empty();)
        head += bytes;
    return head;
}

/// Reads the rest of a file, which must all be UTF-8, like the rows that are to follow it.
bool ends_its_line(std::string unchecked, const NextBytes& source) {
    bool valid = true;
    for (std::string_view bytes; valid && !(bytes = source()).empty();) {
        unchecked += bytes;
        const std::string_view whole = utf8_prefix(unchecked, unchecked.size() - 1);
        valid = is_utf8(whole);
        unchecked.erase(0, whole.size());
    }
    if (!valid || !is_utf8(unchecked))
        fail("it is not in UTF-8; save it so, or use another file or --mode replace");
    return unchecked.empty() || unchecked.ends_with('\n');
}

class FileWriter : public Encoder {
public:
    FileWriter(const Export& target, const fs::path& file, PartFile& part,
               const WriteRequest& request)
        : part_(part),
          compressor_(open_compressor(target.address.compression,
                                      [&part](std::string_view bytes) { part.write(bytes); })) {
        const ByteSink sink = [this](std::string_view bytes) { compressor_->write(bytes); };
        if (request.job.mode != Mode::append || !has_bytes(file)) {
            encoder_ = target.format->open(request.columns, sink);
            return;
        }
        in_context("appending to " + file.string(), [&] {
            const NextBytes source = read_file(file, target.address.compression);
            const std::string head = read_head(source);
            const auto& format = dynamic_cast<const LineFormat&>(*target.format);
            encoder_ = head.empty() ? format.open(request.columns, sink)
                                    : format.extend(request.columns, head, sink);
            if (!ends_its_line(head, source)) sink(head.contains("\r\n") ? "\r\n" : "\n");
        });
    }

    void write(const Batch& batch) override { encoder_->write(batch); }

    void finish() override {
        encoder_->finish();
        compressor_->finish();
        part_.finish();
    }

private:
    PartFile& part_;
    std::unique_ptr<Compressor> compressor_;
    std::unique_ptr<Encoder> encoder_;
};

class FileTarget : public EncodedTarget {
public:
    FileTarget(const Export& target, const JobSpec& job)
        : EncodedTarget(target.format, job, resolved(target.address.path)),
          target_(target),
          path_(resolved(target_.address.path)),
          is_folder_(target_.address.form == FileAddress::Form::folder),
          folder_(is_folder_ ? path_ : path_.parent_path()),
          locks_(folder_ / "exports") {}
    FileTarget(const FileTarget&) = delete;
    ~FileTarget() override {
        parts_.clear();
        if (made_folder_) rmdir(folder_.c_str());
    }

    Guarantees guarantees() const override { return {.atomicity = Guarantees::Atomicity::run}; }
    std::string place_of(const TableName& table) override { return location_of(table); }
    std::string kind() const override { return target_.kind(); }

    std::string location_of(const TableName& table) const override {
        const FileType type{*target_.address.format, target_.address.compression};
        return is_folder_ ? folder_ / (file_stem(table) + extension_of(type)) : path_;
    }

    void check_tables(std::span<const TableName> tables) const override {
        std::error_code ignored;
        if (!fs::is_directory(path_.parent_path(), ignored))
            fail("the folder {} does not exist; create it first", path_.parent_path().string());
        if (!is_folder_ && tables.size() != 1) {
            fail(
                "a file takes one table, and {} are chosen; choose one with --table, or export to "
                "a folder/ with --format {}",
                tables.size(), kind());
        }
        // The folder may be, or be copied to, where letter case does not count.
        std::map<std::string, TableName> holders;
        for (const TableName& table : tables) {
            const auto [holder, free] = holders.try_emplace(lower(location_of(table)), table);
            if (free) continue;
            fail(
                "tables {} and {} would share the file {}; export one of them by itself, with "
                "--table and --into",
                holder->second.dotted(), table.dotted(), location_of(table));
        }
    }

    void check_mode(const TableName& table, Mode mode) const override {
        const std::string file = location_of(table);
        std::error_code ignored;
        if (!fs::exists(file, ignored)) return;
        if (!fs::is_regular_file(file, ignored)) fail("{} is not a plain file", file);
        if (mode == Mode::fresh && has_bytes(file)) {
            fail("{} already exists; use --mode replace{}, or another name", file,
                 dynamic_cast<const LineFormat*>(target_.format.get()) != nullptr ? " or append"
                                                                                  : "");
        }
        if (access(file.c_str(), W_OK) != 0)
            fail(ErrorKind::permission, "this user may not write to {}", file);
    }

    bool has_rows(const TableName& table) const override {
        if (!has_bytes(location_of(table))) return false;
        const std::string head =
            read_head(read_file(location_of(table), target_.address.compression));
        return target_.address.format == FileFormat::jsonl ? !trim(head).empty()
                                                           : has_second_line(head);
    }

    bool try_lock(const TableName& table) override {
        std::error_code failure;
        if (is_folder_) made_folder_ |= fs::create_directory(folder_, failure);
        if (failure) fail("cannot make the folder {}: {}", folder_.string(), failure.message());
        return locks_.try_lock(fs::path(location_of(table)).filename());
    }

    std::unique_ptr<Encoder> open(const WriteRequest& request) override {
        const fs::path file = location_of(request.table);
        auto part = std::make_unique<PartFile>(file, request.job.mode.value());
        // Again: the file may have appeared while earlier tables were written.
        check_mode(request.table, request.job.mode.value());
        auto writer = std::make_unique<FileWriter>(target_, file, *part, request);
        const std::scoped_lock lock(mutex_);
        parts_[request.table] = std::move(part);
        return writer;
    }

    std::string receipt(const TableName& table) const override {
        return parts_.at(table)->identity();
    }
    std::string receipt_in_place(const TableName& table) const override {
        return identity_of(location_of(table));
    }

    void publish() override {
        PartFile::publish(collect(parts_, [](const auto& entry) { return entry.second.get(); }));
        made_folder_ = false;
    }

private:
    static bool has_second_line(std::string_view head) {
        const auto end = head.find('\n');
        return end != std::string_view::npos && end + 1 < head.size();
    }

    Export target_;
    fs::path path_;
    bool is_folder_;
    fs::path folder_;
    bool made_folder_ = false;
    TableLocks locks_;
    std::mutex mutex_;
    std::map<TableName, std::unique_ptr<PartFile>> parts_;
};

}  // namespace

std::shared_ptr<EncodedTarget> open_file_target(const Export& target, const JobSpec& job) {
    return std::make_shared<FileTarget>(target, job);
}

}  // namespace rowhaul::files
