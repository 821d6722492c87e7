#pragma once

#include <map>

#include "base/strings.hpp"
#include "connectors/files/address.hpp"

namespace rowhaul::files {

/// The tables at an address.
struct Listing {
    struct Entry {
        Strings paths;
        FileFormat format;
        /// Another file of the folder that would be the same table.
        std::string rival;
        /// The parts at the start of each path that give no column. Nothing if no folder gives one.
        std::optional<std::size_t> outer_folders;
    };

    std::map<std::string, Entry> tables;
    /// The folder's other files, as the report names them.
    Strings others;
};

/// An address that has no file is an error.
Listing list_tables(const FileAddress& address);

}  // namespace rowhaul::files
