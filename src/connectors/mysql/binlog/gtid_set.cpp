#include "connectors/mysql/binlog/gtid_set.hpp"

#include "base/strings.hpp"

namespace rowhaul::mysql {
namespace {

std::pair<std::string, std::uint64_t> mysql_id(const Event& event) {
    WireReader in(event.body);
    in.byte();
    std::string server(in.bytes(16));
    return {std::move(server), in.little<std::uint64_t>()};
}

}  // namespace

GtidSet::GtidSet(std::string_view text, bool mariadb) : mariadb_(mariadb), known_(text != unknown) {
    const auto numbers = [&](std::string_view joined) {
        return collect(split(joined, '-'), [&](const std::string& part) {
            known_ &= to_integer(part).has_value();
            return static_cast<std::uint64_t>(to_integer(part).value_or(0));
        });
    };
    for (const std::string& item : known_ ? split(text, ',') : Strings()) {
        if (mariadb) {
            const auto id = numbers(trim(item));
            latest_[id.at(0)] = {id.at(1), id.at(2)};
            continue;
        }
        const Strings parts = split(trim(item), ':');
        auto& runs = runs_[from_hex(replace_all(parts.at(0), "-", "")).value()];
        for (const std::string& run : std::span(parts).subspan(1))
            runs[numbers(run).at(0)] = numbers(run).back();
    }
}

bool GtidSet::contains(const Event& start) const {
    if (!known_ || start.type != EventType::gtid) return false;
    const auto [server, number] = mysql_id(start);
    return has_run(server, number, number);
}

bool GtidSet::contains(const GtidSet& other) const {
    for (const auto& [domain, last] : other.latest_) {
        const auto own = latest_.find(domain);
        if (own == latest_.end() || own->second.second < last.second) return !known_;
    }
    for (const auto& [server, runs] : other.runs_) {
        for (const auto& [first, last] : runs) {
            if (!has_run(server, first, last)) return !known_;
        }
    }
    return true;
}

bool GtidSet::has_run(const std::string& server, std::uint64_t first, std::uint64_t last) const {
    const auto runs = runs_.find(server);
    if (runs == runs_.end()) return false;
    const auto next = runs->second.upper_bound(first);
    return next != runs->second.begin() && std::prev(next)->second >= last;
}

void GtidSet::add(const Event& start) {
    if (start.type == EventType::mariadb_gtid) {
        WireReader in(start.body);
        const auto number = in.little<std::uint64_t>();
        latest_[in.little<std::uint32_t>()] = {start.server, number};
        return;
    }
    known_ &= start.type == EventType::gtid;
    if (!known_ || contains(start)) return;
    const auto [server, number] = mysql_id(start);
    auto& runs = runs_[server];
    const auto following = runs.extract(number + 1);
    const std::uint64_t last = following ? following.mapped() : number;
    const auto next = runs.upper_bound(number);
    const bool joins = next != runs.begin() && std::prev(next)->second + 1 == number;
    (joins ? std::prev(next)->second : runs[number]) = last;
}

std::string GtidSet::text() const {
    if (!known_) return std::string(unknown);
    if (mariadb_) {
        return join(latest_, ",", [](const auto& each) {
            return formatted("{}-{}-{}", each.first, each.second.first, each.second.second);
        });
    }
    return join(runs_, ",", [](const auto& each) {
        return to_hex(each.first) + join(each.second, "", [](const auto& run) {
                   return formatted(":{}-{}", run.first, run.second);
               });
    });
}

std::string GtidSet::encoded() const {
    Bytes out;
    out.put(runs_.size());
    for (const auto& [server, runs] : runs_) {
        out.append(server);
        out.put(runs.size());
        for (const auto& [first, last] : runs) {
            out.put(first);
            out.put(last + 1);
        }
    }
    return std::string(out.view());
}

}  // namespace rowhaul::mysql
