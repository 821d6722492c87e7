#pragma once

#include "base/url.hpp"
#include "io/storage/credentials.hpp"

namespace rowhaul::storage {

/// What the clouds' stores have in common: how a call is retried, and how its failure is told.
class HttpStore : public Store {
public:
    HttpStore(const Location& at, const std::stop_token& stop, Vendor vendor);

    std::string root() const override { return root_; }
    std::optional<Content> get(const std::string& key) override;
    std::string read(const Object& object, std::uint64_t offset, std::size_t count) override;

protected:
    struct Call {
        std::string method;
        /// Empty for the bucket itself.
        std::string key;
        FormFields query;
        http::Headers headers;
        std::string_view body;
        /// The whole address, for a call that the store has given one for.
        std::string address;
    };

    /// A call's last answer, with what a message about it needs.
    struct Exchange {
        http::Answer answer;
        std::string place;
        std::string origin;
        Strings secrets;
    };

    /// With its address and its credentials. Adds those to `secrets`.
    virtual http::Request request_for(const Call& call, const Settings& vended, bool is_stale,
                                      Strings& secrets) const = 0;
    /// The same call may yet succeed.
    virtual bool passes(const http::Answer& answer) const { return http::may_pass(answer); }
    /// The store's own code and message.
    virtual std::string complaint(const http::Answer& answer) const;
    /// For an object's bytes: those of `version`, unless that is empty.
    virtual Call download(const std::string& key, const std::string& version) const;
    virtual std::string version_in(const http::Answer& answer) const;

    Exchange send(const Call& asked) const;
    /// Throws unless the answer is a success, or has one of the `allowed` statuses.
    http::Answer accepted(Exchange sent, std::initializer_list<int> allowed) const;
    http::Answer call(const Call& asked, std::initializer_list<int> allowed = {}) const {
        return accepted(send(asked), allowed);
    }
    /// For stores that answer HEAD. `receipt` is the name of that header.
    std::optional<Object> head(const std::string& key, const std::string& receipt) const;
    static http::Headers conditions(const Precondition& expected);
    /// Seconds since 1970, from ISO 8601 or one of HTTP's forms.
    static std::int64_t seconds_of(const std::string& time);

    template <class Self>
    static std::shared_ptr<Store> lasting_copy(const Self& store) {
        auto copy = std::make_shared<Self>(store);
        copy->caller = store.caller.lasting();
        return copy;
    }

    const Location bucket;
    http::Caller caller;

private:
    std::string root_;
    Vendor vendor_;
};

/// All but its slashes.
std::string encoded_key(const std::string& key);

}  // namespace rowhaul::storage
