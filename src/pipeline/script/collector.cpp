#include "pipeline/script/collector.hpp"

#include "base/fail.hpp"
#include "base/utf8.hpp"

namespace rowhaul::js {
namespace {

/// No database takes more.
constexpr std::size_t max_columns = 2000;

}  // namespace

Collector::Collector(Sandbox& sandbox, RowObjects& rows, FromJs& from_js,
                     const Surroundings& surroundings)
    : sandbox_(sandbox), rows_(rows), from_js_(from_js), surroundings_(surroundings) {
    for (const Column& column : surroundings.columns) {
        const std::size_t place = unseen_.emplace_back(unseen_.size());
        places_.emplace(JS_DupAtom(sandbox.context(), rows.names()[place]), place);
        output_->columns.emplace_back(column.name, column.type);
    }
    present_.resize(unseen_.size());
}

Collector::~Collector() {
    for (const auto& [name, place] : places_) JS_FreeAtom(sandbox_.context(), name);
}

std::optional<std::size_t> Collector::column_of(JSAtom name) {
    if (const auto known = places_.find(name); known != places_.end()) return known->second;
    const Value key = sandbox_.own(JS_AtomToValue(sandbox_.context(), name));
    if (JS_IsSymbol(*key) != 0) return std::nullopt;
    const std::string text = sandbox_.text(*key);
    if (text.empty() || text.contains('\0') || !is_utf8(text))
        fail("{}: it returned a column whose name is empty or not valid text", sandbox_.file());
    if (places_.size() >= std::max(max_columns, 2 * rows_.names().size()))
        fail("{}: it returned more than {} different columns, such as {}", sandbox_.file(),
             max_columns, text);
    OutputColumn& added = output_->columns.emplace_back(text, std::nullopt);
    if (output_->rows > 0) added.start_late();
    present_.push_back(false);
    return places_.emplace(JS_DupAtom(sandbox_.context(), name), places_.size()).first->second;
}

void Collector::read_member(JSAtom name, JSValue value) {
    const auto column = column_of(name);
    if (!column) return;
    if (used_ == members_.size()) members_.emplace_back();
    Member& member = members_[used_];
    member.column = *column;
    member.deleted = JS_IsUninitialized(value) != 0;
    try {
        from_js_.read(member.deleted ? JS_NULL : value, member.value);
        output_->columns[*column].check(member.value);
        sandbox_.count_copied(member.value.text.size());
        ++used_;
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::bad_row) throw;
        value_error_.emplace(error.kind(),
                             formatted("the transform's value cannot be stored: {}", error.what()),
                             output_->columns[*column].name());
    }
}

void Collector::read_changes(const Row& row) {
    // Reading an object may run the script's code, and that may add changes.
    for (std::size_t i = 0; i < row.changes.size(); ++i) {  // NOLINT(modernize-loop-convert)
        const Value held(sandbox_.context(), JS_DupValue(sandbox_.context(), row.changes[i].value));
        read_member(row.changes[i].name, *held);
    }
}

void Collector::read_properties(JSValue object) {
    JSContext* context = sandbox_.context();
    JSPropertyEnum* names = nullptr;
    std::uint32_t count = 0;
    if (JS_GetOwnPropertyNames(context, &names, &count, object,
                               JS_GPN_STRING_MASK | JS_GPN_ENUM_ONLY) < 0)
        sandbox_.own(JS_EXCEPTION);
    const auto release = [&](JSPropertyEnum* held) { JS_FreePropertyEnum(context, held, count); };
    const std::unique_ptr<JSPropertyEnum, decltype(release)> owned(names, release);
    for (const JSPropertyEnum& name : std::span(names, count))
        read_member(name.atom, *sandbox_.own(JS_GetProperty(context, object, name.atom)));
}

void Collector::note_present(std::size_t column) {
    if (present_[column]) return;
    present_[column] = true;
    output_->present.push_back(column);
}

void Collector::reject(JSValue object) {
    used_ = 0;
    read_properties(object);
    BadRow bad{position_, {}, *value_error_};
    for (const Member& member : std::span(members_).first(used_))
        bad.values.emplace_back(output_->columns[member.column].name(), member.value);
    surroundings_.reject(bad);
}

void Collector::add_row(JSValue object) {
    const Row* row = RowObjects::row_of(object);
    const auto origin = row != nullptr ? row->place : std::nullopt;
    used_ = 0;
    value_error_.reset();
    origin ? read_changes(*row) : read_properties(object);
    if (value_error_) return reject(object);
    if (row == nullptr && (used_ == 0 || JS_IsArray(sandbox_.context(), object) != 0))
        fail("{}: row {} that it returned is no object with columns", sandbox_.file(),
             position_ + 1);
    const auto members = std::span(members_).first(used_);
    if (origin) {
        std::erase_if(unseen_, [&](std::size_t column) {
            const auto member = std::ranges::find(members, column, &Member::column);
            if (member == members.end() || !member->deleted) note_present(column);
            return present_[column];
        });
    }
    for (const Member& member : members) {
        if (!member.deleted) note_present(member.column);
        output_->columns[member.column].set(origins_.size(), member.value);
    }
    origins_.push_back(origin);
}

void Collector::add(JSValue array, const Batch& batch) {
    output_->returned = true;
    sandbox_.forget_copied();
    std::vector<bool> taken(batch.rows);
    origins_.clear();
    const std::uint32_t count = sandbox_.length(array);
    bool in_order = count == batch.rows;
    for (std::uint32_t i = 0; i < count; ++i, ++position_) {
        const Value object = sandbox_.get(array, i);
        if (JS_IsObject(*object) == 0) {
            fail("{}: row {} that it returned is {}, not an object; leave rows out with filter()",
                 sandbox_.file(), position_ + 1,
                 JS_IsSymbol(*object) != 0 ? "a symbol" : sandbox_.text(*object));
        }
        add_row(*object);
        std::size_t bytes = 32 * output_->columns.size();
        if (const auto origin = origins_.empty() ? std::nullopt : origins_.back()) {
            for (std::size_t column = 0; taken[*origin] && column < batch.columns.size(); ++column)
                bytes += batch[column].raw(*origin).size();
            taken[*origin] = true;
        }
        sandbox_.count_copied(bytes);
        in_order = in_order && origins_.size() == i + 1 && origins_.back() == i;
    }
    if (origins_.empty()) return;
    Spool::Entry entry{.rows = origins_.size()};
    const Handed nothing;
    for (std::size_t i = 0; i < output_->columns.size(); ++i) {
        const bool given = i < batch.columns.size();
        Piece piece =
            output_->columns[i].finish(origins_, in_order, given ? batch.columns[i] : nullptr,
                                       given ? rows_.handed(i) : nothing);
        entry.pieces.push_back(present_[i] ? std::move(piece) : Piece());
    }
    output_->spool.write(entry);
    output_->rows += entry.rows;
}

}  // namespace rowhaul::js
