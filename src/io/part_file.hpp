#pragma once

#include <cstdio>
#include <filesystem>
#include <span>
#include <string>

#include "api/job.hpp"
#include "base/handle.hpp"

namespace rowhaul {

/// Changes whenever the file is written to or replaced, and not when it is renamed. Empty if there
/// is no such file.
std::string identity_of(const std::filesystem::path& file);

/// A file's next contents, under a hidden name beside it. The caller holds the file's lock, so the
/// name is free, or is what a killed run left.
class PartFile {
public:
    /// To append, it starts as a copy of the file.
    PartFile(std::filesystem::path file, Mode mode);
    PartFile(const PartFile&) = delete;

    void write(std::string_view bytes);
    /// Returns once it is on disk.
    void finish();
    std::string identity() const { return identity_of(part_.path); }

    /// Puts all in their files' places. If one fails, the others are taken back.
    static void publish(std::span<PartFile* const> parts);

private:
    /// A name that is free at first, and again at the end.
    struct Scratch {
        Scratch(const std::filesystem::path& beside, std::string_view ending);
        Scratch(const Scratch&) = delete;
        ~Scratch();

        std::filesystem::path path;
    };

    void check(bool succeeded) const;
    void check_untouched() const;
    void take_back() const;

    std::filesystem::path file_;
    Mode mode_;
    std::string first_seen_;
    Scratch part_;
    Scratch old_;
    Handle<std::FILE, std::fclose> stream_;
    std::size_t unsynced_ = 0;
};

}  // namespace rowhaul
