#include "io/storage/lease.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "base/background.hpp"
#include "base/fail.hpp"
#include "base/random.hpp"
#include "io/storage/object_writer.hpp"

namespace rowhaul::storage {
namespace {

using namespace std::chrono_literals;

constexpr auto lease_term = 30s;
constexpr auto renewal_time = 5s;

/// The format, the machine, the holder, and what makes each renewal another version.
std::string lease_text(const std::string& holder) {
    return formatted("1 {} {} {}\n", this_machine(), holder, random_name());
}

bool is_abandoned(const Place& place, const Content& lease) {
    const Strings words = split(lease.bytes, ' ');
    if (words.size() == 4 && words[1] == this_machine())
        return MachineLock::take(words[2]).has_value();
    const auto found = place.store->find(place.key);
    return found && found->version == lease.version && found->age > lease_term.count();
}

}  // namespace

std::string this_machine() {
    std::string boot;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
    std::error_code failure;
    const std::string network = std::filesystem::read_symlink("/proc/self/ns/net", failure);
    return boot.empty() || failure ? random_name() : formatted("{:016x}", hash_of(boot + network));
}

std::optional<MachineLock> MachineLock::take(const std::string& name) {
    MachineLock lock;
    const int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor >= 0) lock.socket_.reset(fdopen(descriptor, "r"));
    // A name that starts with NUL is no file.
    sockaddr_un address{.sun_family = AF_UNIX};
    formatted("rowhaul-{:016x}", hash_of(name)).copy(&address.sun_path[1], 24);
    if (lock.socket_ &&
        bind(descriptor, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0)
        return lock;
    if (errno != EADDRINUSE) fail("cannot take a lock: {}", std::generic_category().message(errno));
    return std::nullopt;
}

std::unique_ptr<Lease> Lease::take(const Place& place) {
    const std::string holder = random_name();
    MachineLock sign_of_life = MachineLock::take(holder).value();
    // Looking first keeps runs apart, nearly always, also on a store that ignores conditions.
    const auto found = place.store->get(place.key);
    if (found && !is_abandoned(place, *found)) return nullptr;
    const auto version =
        place.store->put(place.key, lease_text(holder), found ? found->version : absent);
    if (!version) return nullptr;
    return std::make_unique<Lease>(place, holder, std::move(sign_of_life), *version,
                                   found.has_value());
}

Lease::Lease(const Place& place, std::string holder, MachineLock sign_of_life, std::string version,
             bool was_abandoned)
    : place_(place.lasting()),
      holder_(std::move(holder)),
      sign_of_life_(std::move(sign_of_life)),
      was_abandoned_(was_abandoned),
      version_(std::move(version)),
      renewer_([this](const std::stop_token& stop) {
          while (sleep_unless_stopped(stop, renewal_time)) quietly([&] { renew(); });
      }) {}

Lease::~Lease() {
    renewer_ = {};
    quietly([&] {
        check();
        place_.store->remove(place_.key);
    });
}

void Lease::renew() {
    const std::scoped_lock lock(mutex_);
    const auto started = std::chrono::system_clock::now();
    for (int tries = 0; version_ && tries < 2; ++tries) {
        if (const auto version = place_.store->put(place_.key, lease_text(holder_), version_))
            return version_ = version, void(renewed_ = started);
        // An earlier renewal may have gone through unanswered.
        const auto found = place_.store->get(place_.key);
        version_ =
            found && found->bytes.contains(holder_) ? Precondition(found->version) : std::nullopt;
    }
}

void Lease::check() {
    const auto is_fresh = [&] {
        const std::scoped_lock lock(mutex_);
        return version_ && std::chrono::system_clock::now() - renewed_ < lease_term / 2;
    };
    if (!is_fresh()) renew();
    if (!is_fresh())
        fail(ErrorKind::busy, "another run has taken over {} while this one was held up",
             place_.address());
}

}  // namespace rowhaul::storage
