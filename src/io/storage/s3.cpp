#include "base/fail.hpp"
#include "io/storage/http_store.hpp"
#include "io/storage/stores.hpp"
#include "io/storage/xml.hpp"

namespace rowhaul::storage {
namespace {

constexpr auto s3_receipt = "x-amz-meta-rowhaul";

/// A listing spells keys as a form does.
std::string listed_key(const Element& page, const Element& key) {
    return page["EncodingType"].text == "url" ? percent_decoded(replace_all(key.text, "+", " "))
                                              : key.text;
}

class S3Store : public HttpStore {
public:
    using HttpStore::HttpStore;

    std::shared_ptr<Store> lasting() const override { return lasting_copy(*this); }
    std::optional<Object> find(const std::string& key) override { return head(key, s3_receipt); }
    void remove(const std::string& key) override { call({"DELETE", key}, {404}); }

    Contents list(const std::string& folder, bool deep) override {
        Contents found;
        for (std::string token;;) {
            FormFields query{{"list-type", "2"}, {"prefix", folder}, {"encoding-type", "url"}};
            if (!deep) query.emplace_back("delimiter", "/");
            if (!token.empty()) query.emplace_back("continuation-token", token);
            const Element page = page_of({"GET", "", query}, "ListBucketResult");
            for (const Element& item : page.children) {
                if (item.name == "CommonPrefixes")
                    found.folders.push_back(listed_key(page, item["Prefix"]));
                if (item.name != "Contents") continue;
                found.objects.push_back({listed_key(page, item["Key"]),
                                         std::stoull(item["Size"].text),
                                         replace_all(item["ETag"].text, "\"", ""),
                                         seconds_of(item["LastModified"].text)});
            }
            if (page["IsTruncated"].text != "true") return found;
            token = page["NextContinuationToken"].text;
            if (token.empty()) fail("{}{}: the store cut its listing short", root(), folder);
        }
    }

    void begin(Upload& upload) override {
        const http::Answer answer =
            call({"POST", upload.key, {{"uploads", ""}}, {{s3_receipt, upload.id}}});
        upload.handle = parse_xml(answer.body)["UploadId"].text;
        if (upload.handle.empty()) fail("{}{}: the store began no upload", root(), upload.key);
        if (answer.is_repeat)
            abort_listed(upload.key, [&](const Upload& other) {
                return other.key == upload.key && other.handle != upload.handle;
            });
    }

    void add_part(Upload& upload, std::string_view bytes, bool) override {
        const FormFields query{{"partNumber", std::to_string(upload.parts.size() + 1)},
                               {"uploadId", upload.handle}};
        upload.parts.push_back(version_in(call({"PUT", upload.key, query, {}, bytes})));
    }

    void abort(const Upload& upload) override {
        call({"DELETE", upload.key, {{"uploadId", upload.handle}}}, {404});
    }

    void abort_all(const std::string& folder,
                   const std::function<bool(const std::string&)>& wanted) override {
        // MinIO takes a prefix for a whole key.
        abort_listed(aws_access().endpoint.empty() ? folder : "", [&](const Upload& upload) {
            return upload.key.starts_with(folder) && wanted(upload.key);
        });
    }

private:
    void abort_listed(const std::string& prefix, const std::function<bool(const Upload&)>& wanted) {
        for (FormFields from;;) {
            FormFields query{{"uploads", ""}, {"prefix", prefix}};
            extend(query, from);
            // Loading needs no right to list uploads.
            const Element page = parse_xml(call({"GET", "", query}, {403, 501}).body);
            for (const Element& item : page.children) {
                const Upload upload{.key = item["Key"].text, .handle = item["UploadId"].text};
                if (item.name == "Upload" && wanted(upload)) abort(upload);
            }
            const FormFields next{{"key-marker", page["NextKeyMarker"].text},
                                  {"upload-id-marker", page["NextUploadIdMarker"].text}};
            if (page["IsTruncated"].text != "true" || std::exchange(from, next) == next) return;
        }
    }

    struct Region {
        std::mutex mutex;
        /// The bucket's own, once the store has named it.
        std::string name;
    };

    Element page_of(const Call& asked, std::string_view kind) const {
        Element page = parse_xml(call(asked).body);
        if (page.name != kind) fail("{}: that is not how S3 answers; check the endpoint", root());
        return page;
    }

    std::optional<std::string> try_put(const std::string& key, std::string_view bytes,
                                       const Precondition& expected) override {
        const http::Answer answer = call({"PUT", key, {}, conditions(expected), bytes}, {404, 412});
        return answer.status / 100 == 2 ? std::optional(version_in(answer)) : std::nullopt;
    }

    bool try_complete(const Upload& upload, const Precondition& expected) override {
        std::string parts;
        for (std::size_t i = 0; i < upload.parts.size(); ++i)
            parts += formatted("<Part><PartNumber>{}</PartNumber><ETag>\"{}\"</ETag></Part>", i + 1,
                               upload.parts[i]);
        const std::string body = "<CompleteMultipartUpload>" + parts + "</CompleteMultipartUpload>";
        const Exchange sent =
            send({"POST", upload.key, {{"uploadId", upload.handle}}, conditions(expected), body});
        // MinIO may lose the parts when a client goes while it puts them together.
        if (sent.answer.status == 400 && complaint(sent.answer).starts_with("InvalidPart:"))
            return false;
        return accepted(sent, {404, 412}).status / 100 == 2;
    }

    http::Request request_for(const Call& asked, const Settings& vended, bool,
                              Strings& secrets) const override {
        AwsAccess access = aws_access(vended);
        if (const std::scoped_lock lock(region_->mutex); !region_->name.empty())
            access.region = region_->name;
        const std::string host = formatted("s3.{}.amazonaws.com{}", access.region,
                                           access.region.starts_with("cn-") ? ".cn" : "");
        // A name with dots would not match the certificate.
        const std::string start =
            !access.endpoint.empty()      ? without_slashes(access.endpoint) + "/" + bucket.bucket
            : bucket.bucket.contains('.') ? formatted("https://{}/{}", host, bucket.bucket)
                                          : formatted("https://{}.{}", bucket.bucket, host);
        http::Request request{
            asked.method,
            in_context("the endpoint of S3", [&] { return http::parse_address(start); }),
            asked.headers, asked.body};
        if (!asked.key.empty())
            request.address.path =
                without_slashes(request.address.path) + "/" + encoded_key(asked.key);
        request.address.query = form_encoded(asked.query);
        access.sign(request, "s3");
        if (!access.key_id.empty()) extend(secrets, {access.key_id, access.secret, access.token});
        return request;
    }

    bool passes(const http::Answer& answer) const override {
        if (const std::string own = answer.header("x-amz-bucket-region");
            !own.empty() &&
            (answer.status == 301 || answer.status == 307 || answer.status == 400)) {
            const std::scoped_lock lock(region_->mutex);
            if (std::exchange(region_->name, own) != own || answer.status != 400) return true;
        }
        // Completing an upload can fail after its status has been sent.
        const bool is_late_failure = answer.status == 200 && answer.header("etag").empty() &&
                                     answer.body.size() < 4096 &&
                                     parse_xml(answer.body).name == "Error";
        return is_late_failure || http::may_pass(answer) || answer.status == 409 ||
               (answer.status == 400 && complaint(answer).starts_with("RequestTimeout"));
    }

    std::shared_ptr<Region> region_ = std::make_shared<Region>();
};

}  // namespace

std::shared_ptr<Store> open_s3(const Location& at, const std::stop_token& stop, Vendor vendor) {
    return std::make_shared<S3Store>(at, stop, std::move(vendor));
}

}  // namespace rowhaul::storage
