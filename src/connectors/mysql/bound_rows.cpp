#include "connectors/mysql/bound_rows.hpp"

#include "connectors/mysql/writer.hpp"
#include "data/codecs/calendar.hpp"
#include "data/text_form.hpp"

namespace rowhaul::mysql {

/// One column's values for the next statement, in the arrays that the library binds.
class BoundRows::ColumnBuffer {
public:
    explicit ColumnBuffer(const Type& type) : type_(type), format_(formatter_for(type)) {}

    void add(const Values& values, std::size_t row) {
        const bool null = values.is_null(row);
        nulls_.push_back(null ? STMT_INDICATOR_NULL : STMT_INDICATOR_NONE);
        if (is_numeric()) return numbers_.push_back(null ? 0 : number(values, row));
        const std::size_t start = text_.size();
        if (!null) {
            type_.kind == Kind::instant ? format_timestamp(values.at<std::int64_t>(row), text_)
                                        : format_(type_, values, row, text_);
        }
        lengths_.push_back(text_.size() - start);
    }

    /// Call once all values are added.
    void seal() {
        text_.room(1);
        char* at = text_.data();
        for (const unsigned long length : lengths_)
            starts_.push_back(std::exchange(at, at + length));
    }

    MYSQL_BIND one(std::size_t row) {
        MYSQL_BIND bind = typed();
        bind.is_null = &nulls_[row];
        bind.buffer = is_numeric() ? static_cast<void*>(&numbers_[row]) : starts_[row];
        bind.length = is_numeric() ? nullptr : &lengths_[row];
        return bind;
    }

    MYSQL_BIND all() {
        MYSQL_BIND bind = typed();
        bind.u.indicator = nulls_.data();
        bind.buffer =
            is_numeric() ? static_cast<void*>(numbers_.data()) : static_cast<void*>(starts_.data());
        bind.length = is_numeric() ? nullptr : lengths_.data();
        return bind;
    }

    void clear() {
        nulls_.clear();
        numbers_.clear();
        lengths_.clear();
        starts_.clear();
        text_.clear();
    }

private:
    bool is_numeric() const {
        return is_float(type_) || type_.kind == Kind::integer || type_.kind == Kind::bits;
    }

    std::uint64_t number(const Values& values, std::size_t row) const {
        if (type_.kind == Kind::bits) return bits_as_number(values.bytes(row));
        if (type_.kind == Kind::float32)
            return std::bit_cast<std::uint64_t>(double{values.at<float>(row)});
        return values.at<std::uint64_t>(row);
    }

    MYSQL_BIND typed() const {
        MYSQL_BIND bind{};
        bind.buffer_type = is_float(type_)              ? MYSQL_TYPE_DOUBLE
                           : is_numeric()               ? MYSQL_TYPE_LONGLONG
                           : type_.kind == Kind::binary ? MYSQL_TYPE_LONG_BLOB
                                                        : MYSQL_TYPE_STRING;
        bind.is_unsigned = type_.kind == Kind::bits ? 1 : 0;
        return bind;
    }

    Type type_;
    Formatter format_;
    std::vector<char> nulls_;
    std::vector<std::uint64_t> numbers_;
    Bytes text_;
    std::vector<unsigned long> lengths_;
    std::vector<char*> starts_;
};

BoundRows::BoundRows(Link& link, std::span<const Column> columns) : link_(link) {
    for (const Column& column : columns) buffers_.emplace_back(column.type);
}

BoundRows::~BoundRows() = default;

void BoundRows::clear() {
    rows_ = 0;
    for (ColumnBuffer& buffer : buffers_) buffer.clear();
}

void BoundRows::add(const Batch& batch, std::size_t row) {
    for (std::size_t column = 0; column < buffers_.size(); ++column)
        buffers_[column].add(batch[column], row);
    ++rows_;
}

void BoundRows::bind(MYSQL_STMT* statement) {
    for (ColumnBuffer& buffer : buffers_) buffer.seal();
    binds_.clear();
    if (link_.is_mariadb()) {
        const auto count = static_cast<unsigned>(rows_);
        mysql_stmt_attr_set(statement, STMT_ATTR_ARRAY_SIZE, &count);
        for (ColumnBuffer& buffer : buffers_) binds_.push_back(buffer.all());
    } else {
        for (std::size_t row = 0; row < rows_; ++row) {
            for (ColumnBuffer& buffer : buffers_) binds_.push_back(buffer.one(row));
        }
    }
    link_.check(statement, mysql_stmt_bind_param(statement, binds_.data()));
}

}  // namespace rowhaul::mysql
