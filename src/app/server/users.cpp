#include "app/server/users.hpp"

#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <array>

#include "app/server/clock.hpp"
#include "app/server/http.hpp"
#include "base/fail.hpp"

namespace rowhaul::server {
namespace {

constexpr std::array<std::string_view, 3> role_names{"viewer", "operator", "administrator"};
constexpr std::size_t max_users = 1000;

using Bits = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

std::string hex_of(const Bits& bits) {
    return to_hex({reinterpret_cast<const char*>(bits.data()), bits.size()});
}

/// Stored tokens are random, so they need no salt or stretching.
std::string hash_of_token(std::string_view token) {
    Bits hash{};
    SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(), hash.data());
    return hex_of(hash);
}

bool is_user_name(std::string_view name) {
    const auto is_plain = [](char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; };
    return !name.empty() && name.size() <= 64 && is_plain(name[0]) &&
           std::ranges::all_of(
               name, [&](char c) { return is_plain(c) || std::string_view("._@-").contains(c); });
}

}  // namespace

std::string_view to_string(Role role) {
    return role_names.at(std::to_underlying(role));
}

Role role_named(std::string_view word) {
    const auto* found = std::ranges::find(role_names, word);
    if (found == role_names.end()) deny(400, "role takes viewer, operator or administrator");
    return static_cast<Role>(found - role_names.begin());
}

std::string new_token() {
    Bits bits{};
    if (RAND_bytes(bits.data(), bits.size()) != 1) fail("no random numbers can be had");
    return hex_of(bits);
}

Users::Users(Store& store, const std::string& administrators_token)
    : store_(store),
      users_{{"admin", Role::administrator, "", hash_of_token(administrators_token)}} {
    for (const StoredUser& user : store.users())
        users_.push_back({user.name, role_named(user.role), user.created_at, user.token_hash});
}

std::optional<User> Users::with_token(std::string_view token) const {
    const std::string hash = hash_of_token(token);
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(users_, [&](const User& user) {
        return user.token_hash.size() == hash.size() &&
               CRYPTO_memcmp(user.token_hash.data(), hash.data(), hash.size()) == 0;
    });
    return found == users_.end() ? std::nullopt : std::optional(*found);
}

std::vector<User> Users::all() const {
    const std::scoped_lock lock(mutex_);
    return users_;
}

User Users::add(const std::string& name, Role role, const std::string& token) {
    if (!is_user_name(name))
        deny(400, "a user's name is a letter or digit, then up to 63 of those and . _ @ -");
    const std::scoped_lock lock(changing_);
    if (users_.size() > max_users) deny(409, "there are {} users; remove one first", max_users);
    for (const User& user : users_) {
        if (equal_ignoring_case(user.name, name))
            deny(409, "there is a user named {} already", user.name);
    }
    return save({name, role, stamp(now()), hash_of_token(token)});
}

User Users::set_role(const std::string& name, Role role) {
    const std::scoped_lock lock(changing_);
    User user = changeable(name);
    user.role = role;
    return save(user);
}

User Users::set_token(const std::string& name, const std::string& token) {
    const std::scoped_lock lock(changing_);
    User user = changeable(name);
    user.token_hash = hash_of_token(token);
    return save(user);
}

void Users::remove(const std::string& name) {
    const std::scoped_lock change(changing_);
    store_.remove_user(changeable(name).name);
    const std::scoped_lock lock(mutex_);
    std::erase_if(users_, [&](const User& user) { return user.name == name; });
}

User Users::changeable(const std::string& name) const {
    const auto found = std::ranges::find(users_, name, &User::name);
    if (found == users_.end()) deny(404, "there is no user named {}", name);
    if (found == users_.begin()) deny(409, "{} is built in; ROWHAUL_TOKEN sets its token", name);
    return *found;
}

User Users::save(User user) {
    store_.save_user(
        {user.name, std::string(to_string(user.role)), user.token_hash, user.created_at});
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(users_, user.name, &User::name);
    (found == users_.end() ? users_.emplace_back() : *found) = user;
    return user;
}

}  // namespace rowhaul::server
