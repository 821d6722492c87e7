#include "connectors/mysql/dialect/limits.hpp"

#include "base/fail.hpp"
#include "sql/dialect.hpp"

namespace rowhaul::mysql {
namespace {

constexpr std::int64_t key_bytes = 3072;
/// The most that any other type takes.
constexpr std::int64_t fixed_bytes = 30;

bool is_string(const Type& type) {
    return type.kind == Kind::text || type.kind == Kind::binary;
}

std::int64_t unit_of(const Type& type) {
    return type.kind == Kind::text ? 4 : 1;
}

bool is_profiled(const Type& type) {
    return type.max != Type().max;
}

void respell(Column& column, const std::string& native, const Server& server) {
    Type type = parse_type(native, server).value();
    type.collation = column.type.collation;
    type.max = column.type.max;
    column.type = std::move(type);
}

/// Returns false if the values are too long for any index.
bool fit_key(Table& table, const Strings& names, std::span<Column* const> adjustable,
             const Server& server) {
    std::int64_t spare = key_bytes;
    std::int64_t wanted = 0;
    std::vector<Column*> strings;
    const auto needed = [](const Type& type) {
        return is_profiled(type) ? std::max(type.max, 1L) : 1;
    };
    const auto wish = [&](const Type& type) {
        if (type.length > 0) return type.length;
        return is_profiled(type) && type.max <= 255 ? 255 : key_bytes / unit_of(type);
    };
    for (const std::string& name : names) {
        Column* column = table.find(name);
        const Type& type = column->type;
        const bool short_enough = type.length > 0 && type.length <= 191;
        if (is_string(type) && !short_enough && std::ranges::contains(adjustable, column)) {
            strings.push_back(column);
            spare -= needed(type) * unit_of(type);
            wanted += (wish(type) - needed(type)) * unit_of(type);
        } else {
            spare -= is_string(type) ? type.length * unit_of(type) : fixed_bytes;
        }
    }
    if (spare < 0) return strings.empty();
    for (Column* column : strings) {
        const Type& type = column->type;
        const std::int64_t share = needed(type) + spare / std::ssize(strings) / unit_of(type);
        const std::int64_t length = wanted <= spare ? wish(type) : std::min(wish(type), share);
        respell(*column,
                formatted("{}({})", type.kind == Kind::text ? "varchar" : "varbinary", length),
                server);
    }
    return true;
}

/// An index that is not unique needs only the start of each string.
void index_prefixes(const Table& table, Index& index, std::span<Column* const> adjustable) {
    const std::int64_t share = key_bytes / std::ssize(index.parts);
    for (IndexPart& part : index.parts) {
        const Column* column = table.find(part.column);
        const Type& type = column->type;
        if (!is_string(type) || !std::ranges::contains(adjustable, column)) continue;
        const bool too_long = type.length == 0 || type.length * unit_of(type) > share;
        part.prefix = too_long ? static_cast<int>(std::min(255L, share / unit_of(type))) : 0;
    }
}

}  // namespace

void fit_keys(Table& table, std::span<Column* const> adjustable, const Server& server) {
    if (table.primary_key && !fit_key(table, table.key(), adjustable, server)) {
        fail(
            "the values of its primary key ({}) are too long for a MySQL index, which holds 768 "
            "characters; name another key with --key, or create the table first",
            join(table.key(), ", "));
    }
    // One of these that does not fit fails later, and is reported as left behind.
    for (const Index* index : table.unique_keys())
        fit_key(table, index->columns(), adjustable, server);
    for (const ForeignKey& key : table.foreign_keys)
        fit_key(table, key.columns, adjustable, server);
    for (Index& index : table.indexes) {
        if (index.plain && !index.unique) index_prefixes(table, index, adjustable);
    }
}

void fit_row(const Table& table, std::span<Column* const> adjustable, const Server& server) {
    std::int64_t declared = 0;
    std::int64_t in_page = 0;
    const auto count = [&](const Type& type, int sign) {
        const std::int64_t bytes = !is_string(type)   ? 9
                                   : type.length == 0 ? 12
                                                      : type.length * unit_of(type) + 2;
        declared += sign * bytes;
        // A string that may pass 255 bytes can move out of the page, and leaves a pointer.
        in_page += sign * (is_string(type) && (type.length == 0 || bytes > 257) ? 41 : bytes);
    };
    std::vector<Column*> movable;
    for (const Column& column : table.columns) count(column.type, 1);
    for (Column* column : adjustable) {
        if (column->type.kind == Kind::text && column->type.length > 10 &&
            !in_key(table, column->name)) {
            movable.push_back(column);
        }
    }
    std::ranges::stable_sort(movable, std::greater(),
                             [](const Column* column) { return column->type.length; });
    for (Column* column : movable) {
        if (declared <= 65'000 && (in_page <= 8000 || column->type.length > 63)) continue;
        count(column->type, -1);
        respell(*column, "text", server);
        count(column->type, 1);
    }
}

}  // namespace rowhaul::mysql
