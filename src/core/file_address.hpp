#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rowhaul {

enum class FileFormat { csv, tsv, spreadsheet_csv, jsonl, json, parquet, arrow };
enum class Compression { none, gzip, zstd };

struct FileType {
    FileFormat format = FileFormat::csv;
    Compression compression = Compression::none;

    bool operator==(const FileType&) const = default;
};

/// As `--format` spells it: "csv", "jsonl.gz". Anything else is a usage error.
FileType file_type_named(std::string_view name);
std::string_view to_string(FileFormat format);
/// ".csv.gz"
std::string extension_of(FileType type);

struct FileName {
    std::string stem;
    /// What its extensions say, in any letter case.
    std::optional<FileFormat> format;
    Compression compression = Compression::none;
};

/// Takes the last part of a path apart. An unknown extension stays in the stem.
FileName parse_file_name(std::string_view path);

/// By its extension, it is an SQLite file.
bool is_database_file(std::string_view path);

struct FileAddress {
    /// A named pipe is a `file`; `standard` is `-`, standard input or output.
    enum class Form { file, glob, folder, standard };

    Form form = Form::file;
    /// As it was typed.
    std::string path;
    /// That of its extension, else that of `--format`. Only a folder may have none.
    std::optional<FileFormat> format;
    Compression compression = Compression::none;
};

/// Nothing unless it is `-`, a folder (one that exists, or a path that ends in a slash), a path
/// with a known extension, or any other path that is no database's if `format` is given.
std::optional<FileAddress> parse_file_address(const std::string& address, std::string_view format);

}  // namespace rowhaul
