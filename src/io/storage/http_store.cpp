#include "io/storage/http_store.hpp"

#include "base/fail.hpp"
#include "data/codecs/calendar.hpp"
#include "io/storage/xml.hpp"

namespace rowhaul::storage {
namespace {

bool is_refused(const http::Answer& answer) {
    return answer.status == 401 || answer.status == 403;
}

}  // namespace

HttpStore::HttpStore(const Location& at, const std::stop_token& stop, Vendor vendor)
    : bucket(at),
      caller(stop),
      root_(formatted("{}://{}{}{}/", at.scheme, at.bucket, at.account.empty() ? "" : "@",
                      at.account)),
      vendor_(std::move(vendor)) {}

std::string HttpStore::complaint(const http::Answer& answer) const {
    const Element error = parse_xml(answer.body);
    const std::string& message = error["Message"].text;
    return formatted("{}{}{}", error["Code"].text, message.empty() ? "" : ": ",
                     message.substr(0, message.find('\n')));
}

HttpStore::Call HttpStore::download(const std::string& key, const std::string& version) const {
    return {"GET", key, {}, version.empty() ? http::Headers() : conditions(version)};
}

std::string HttpStore::version_in(const http::Answer& answer) const {
    return replace_all(answer.header("etag"), "\"", "");
}

HttpStore::Exchange HttpStore::send(const Call& asked) const {
    Exchange sent{.place = root_ + asked.key};
    const auto attempt = [&](bool is_stale) {
        const Settings vended = vendor_ ? vendor_(is_stale) : Settings();
        const auto make = [&] {
            http::Request request =
                request_for(asked, vended, std::exchange(is_stale, false), sent.secrets);
            sent.origin = request.address.origin();
            return request;
        };
        return caller.insist(make, std::bind_front(&HttpStore::passes, this));
    };
    sent.answer = attempt(false);
    // S3 answers 400 to a token that has expired.
    if (is_refused(sent.answer) || (sent.answer.status == 400 && vendor_))
        sent.answer = attempt(true);
    return sent;
}

http::Answer HttpStore::accepted(Exchange sent, std::initializer_list<int> allowed) const {
    auto& [answer, place, origin, secrets] = sent;
    const bool is_passing = passes(answer);
    if ((answer.status / 100 == 2 && !is_passing) ||
        std::ranges::contains(allowed, answer.status)) {
        const std::string said = answer.status == 404 ? complaint(answer) : "";
        if (!said.starts_with("NoSuchBucket") && !said.starts_with("ContainerNotFound"))
            return std::move(answer);
    }
    if (answer.status == 0) fail(ErrorKind::transient, "{}: {}: {}", place, origin, answer.fault);
    const std::string said = http::excerpt_without(complaint(answer), secrets);
    fail(is_refused(answer)     ? ErrorKind::permission
         : answer.status == 507 ? ErrorKind::exhausted
         : is_passing           ? ErrorKind::transient
                                : ErrorKind::failed,
         "{}: {} answered {}{}{}", place, origin, answer.status,
         said.empty() ? "" : " (" + said + ")",
         !is_refused(answer) ? ""
         : secrets.empty() ? "; no credentials were found in the cloud's usual variables and files"
                           : "; check the credentials, and their rights there");
}

std::optional<Object> HttpStore::head(const std::string& key, const std::string& receipt) const {
    const http::Answer answer = call({"HEAD", key}, {404});
    if (answer.status == 404) return std::nullopt;
    const std::int64_t modified = seconds_of(answer.header("last-modified"));
    return Object{key,
                  static_cast<std::uint64_t>(to_integer(answer.header("content-length")).value()),
                  version_in(answer),
                  modified,
                  answer.header(receipt),
                  seconds_of(answer.header("date")) - modified};
}

std::optional<Content> HttpStore::get(const std::string& key) {
    http::Answer answer = call(download(key, ""), {404});
    if (answer.status == 404) return std::nullopt;
    const std::string version = version_in(answer);
    return Content{std::move(answer.body), version};
}

std::string HttpStore::read(const Object& object, std::uint64_t offset, std::size_t count) {
    if (count == 0) return {};
    Call asked = download(object.key, object.version);
    asked.headers.emplace_back("Range", formatted("bytes={}-{}", offset, offset + count - 1));
    http::Answer answer = call(asked, {404, 412, 416});
    if (answer.status == 404) fail("{}{} is no longer there", root_, object.key);
    // A store may ignore a range, or the condition.
    if (answer.status == 200 && offset <= answer.body.size())
        answer.body = answer.body.substr(offset, count);
    const std::string version = version_in(answer);
    if (answer.status / 100 != 2 || answer.body.size() != count ||
        (!object.version.empty() && !version.empty() && version != object.version))
        fail_changed(root_ + object.key);
    return std::move(answer.body);
}

http::Headers HttpStore::conditions(const Precondition& expected) {
    if (!expected) return {};
    if (*expected == absent) return {{"If-None-Match", "*"}};
    return {{"If-Match", '"' + *expected + '"'}};
}

std::int64_t HttpStore::seconds_of(const std::string& time) {
    if (const auto parsed = http::parse_http_date(time)) return parsed->time_since_epoch().count();
    return parse_timestamp(time.substr(0, 19)).value_or(ParsedTimestamp()).value /
           micros_per_second;
}

std::string encoded_key(const std::string& key) {
    return replace_all(url_encoded(key), "%2F", "/");
}

}  // namespace rowhaul::storage
