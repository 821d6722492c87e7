#pragma once

#include <mutex>
#include <optional>

#include "sql/store/server_store.hpp"

namespace rowhaul::server {

/// Each may do all that those before it may.
enum class Role { viewer, runner, administrator };

/// `runner` is spelt "operator".
std::string_view to_string(Role role);
Role role_named(std::string_view word);

struct User {
    std::string name;
    Role role = Role::viewer;
    /// Empty for the built-in administrator.
    std::string created_at;
    std::string token_hash;
};

/// 256 random bits.
std::string new_token();

/// Only hashes of tokens are kept. Changes throw `HttpError`.
class Users {
public:
    Users(Store& store, const std::string& administrators_token);

    std::optional<User> with_token(std::string_view token) const;
    std::vector<User> all() const;

    User add(const std::string& name, Role role, const std::string& token);
    User set_role(const std::string& name, Role role);
    User set_token(const std::string& name, const std::string& token);
    void remove(const std::string& name);

private:
    /// Refuses the built-in one.
    User changeable(const std::string& name) const;
    User save(User user);

    Store& store_;
    /// Held while a change goes to the disk, which `mutex_` never is.
    std::mutex changing_;
    mutable std::mutex mutex_;
    std::vector<User> users_;
};

}  // namespace rowhaul::server
