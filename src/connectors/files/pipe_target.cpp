#include "base/fail.hpp"
#include "connectors/files/export.hpp"
#include "io/compressor.hpp"
#include "io/pipe.hpp"

namespace rowhaul::files {
namespace {

class StreamWriter : public Encoder {
public:
    StreamWriter(const Export& target, const WriteRequest& request)
        : sent_(request.sent),
          pipe_(target.address.path, request.stop),
          compressor_(open_compressor(target.address.compression,
                                      [this](std::string_view bytes) { send(bytes); })),
          encoder_(target.format->open(
              request.columns, [this](std::string_view bytes) { compressor_->write(bytes); })) {}

    void write(const Batch& batch) override {
        sent_.unsure_rows += batch.rows;
        encoder_->write(batch);
    }

    void finish() override {
        encoder_->finish();
        compressor_->finish();
        pipe_.flush();
        sent_.rows = sent_.unsure_rows.exchange(0);
    }

private:
    void send(std::string_view bytes) {
        if (!bytes.empty()) sent_.begun = true;
        pipe_.write(bytes);
    }

    SentCounts& sent_;
    Pipe pipe_;
    std::unique_ptr<Compressor> compressor_;
    std::unique_ptr<Encoder> encoder_;
};

class PipeTarget : public EncodedTarget {
public:
    PipeTarget(const Export& target, const JobSpec& job)
        : EncodedTarget(target.format, job, resolved(target.address.path)), target_(target) {}

    std::string kind() const override { return target_.kind(); }
    std::string location_of(const TableName&) const override { return target_.address.path; }
    std::string place_of(const TableName&) override { return resolved(target_.address.path); }

    void check_tables(std::span<const TableName> tables) const override {
        if (tables.size() != 1)
            fail("a pipe takes one table, and {} are chosen; choose one with --table",
                 tables.size());
    }

    std::unique_ptr<Encoder> open(const WriteRequest& request) override {
        return std::make_unique<StreamWriter>(target_, request);
    }

private:
    Export target_;
};

}  // namespace

std::shared_ptr<EncodedTarget> open_pipe_target(const Export& target, const JobSpec& job) {
    return std::make_shared<PipeTarget>(target, job);
}

}  // namespace rowhaul::files
