#pragma once

#include <filesystem>
#include <string>

namespace rowhaul::project {

/// The address, with a relative path in it made to start at `folder`.
std::string placed_in(const std::filesystem::path& folder, const std::string& address);
bool is_standard_output(const std::string& address);
bool is_web_address(const std::string& address);
/// A file, glob, folder or pipe that is no database.
bool is_data_file(const std::string& address);
/// The full path of a database that is a file. Empty for any other address.
std::string database_file(const std::string& address);
/// "postgres", "sqlite", "file", "http" and the like.
std::string kind_of_address(const std::string& address);

}  // namespace rowhaul::project
