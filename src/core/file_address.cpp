#include "core/file_address.hpp"

#include <array>
#include <filesystem>

#include "core/fail.hpp"
#include "core/strings.hpp"

namespace rowhaul {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 7> format_names{
    "csv", "tsv", "spreadsheet-csv", "jsonl", "json", "parquet", "arrow"};

std::optional<FileFormat> format_named(std::string_view name) {
    if (name == "ndjson") return FileFormat::jsonl;
    if (name == "arrows") return FileFormat::arrow;
    const auto* const found = std::ranges::find(format_names, name);
    if (found == format_names.end()) return std::nullopt;
    return static_cast<FileFormat>(found - format_names.begin());
}

/// Removes the extension that it reads.
Compression take_compression(std::string& name) {
    const std::string extension = lower(fs::path(name).extension().string());
    if (!one_of(extension, {".gz", ".zst"})) return Compression::none;
    name.resize(name.size() - extension.size());
    return extension == ".gz" ? Compression::gzip : Compression::zstd;
}

bool is_of_a_database(const std::string& address) {
    return address.contains("://") || lower(address).starts_with("odbc:") ||
           is_database_file(address);
}

FileAddress::Form form_of(const std::string& address) {
    std::error_code ignored;
    if (address == "-") return FileAddress::Form::standard;
    if (address.ends_with('/') || fs::is_directory(address, ignored))
        return FileAddress::Form::folder;
    const bool has_wildcard = address.find_first_of("*?[") != std::string::npos;
    return has_wildcard && !fs::exists(address, ignored) ? FileAddress::Form::glob
                                                         : FileAddress::Form::file;
}

}  // namespace

FileType file_type_named(std::string_view name) {
    std::string rest = lower(name);
    const Compression compression = take_compression(rest);
    const auto format = format_named(rest);
    if (!format) {
        fail(ErrorKind::usage,
             "--format {} is not known; use one of {}, with or without .gz or .zst", name,
             join(format_names, ", "));
    }
    return {*format, compression};
}

std::string_view to_string(FileFormat format) {
    return format_names.at(std::to_underlying(format));
}

std::string extension_of(FileType type) {
    constexpr std::array endings{"", ".gz", ".zst"};
    return formatted(".{}{}",
                     type.format == FileFormat::spreadsheet_csv ? "csv" : to_string(type.format),
                     endings.at(std::to_underlying(type.compression)));
}

FileName parse_file_name(std::string_view path) {
    FileName name{fs::path(path).filename().string()};
    name.compression = take_compression(name.stem);
    const std::string extension = lower(fs::path(name.stem).extension().string());
    if (!extension.empty()) name.format = format_named(extension.substr(1));
    if (name.format) name.stem.resize(name.stem.size() - extension.size());
    return name;
}

bool is_database_file(std::string_view path) {
    return one_of(lower(fs::path(path).extension().string()), {".db", ".sqlite", ".sqlite3"});
}

std::optional<FileAddress> parse_file_address(const std::string& address, std::string_view format) {
    if (address.empty() || is_of_a_database(address)) return std::nullopt;
    FileAddress parsed{form_of(address), address};
    if (parsed.form != FileAddress::Form::folder) {
        const FileName name = parse_file_name(address);
        parsed.format = name.format;
        parsed.compression = name.compression;
    }
    if (!format.empty()) {
        const FileType asked = file_type_named(format);
        if (!parsed.format && parsed.compression == Compression::none)
            parsed.compression = asked.compression;
        const bool refines =
            parsed.format == FileFormat::csv && asked.format == FileFormat::spreadsheet_csv;
        if (!parsed.format || refines) parsed.format = asked.format;
    }
    if (parsed.format || parsed.form == FileAddress::Form::folder) return parsed;
    if (parsed.form == FileAddress::Form::standard)
        fail(ErrorKind::usage, "- needs a --format, such as csv or jsonl");
    return std::nullopt;
}

}  // namespace rowhaul
