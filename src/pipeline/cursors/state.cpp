#include "pipeline/cursors/state.hpp"

#include <nlohmann/json.hpp>

#include "base/fail.hpp"
#include "data/codecs/calendar.hpp"

namespace rowhaul {
namespace {

constexpr int state_format = 1;

/// Leaves the value alone if the key is absent, as it is where an earlier version stored it.
template <class T>
void read_key(const nlohmann::json& json, const char* key, T& value) {
    if (json.contains(key)) value = json.at(key).get<T>();
}

template <class T>
void read_key(const nlohmann::json& json, const char* key, std::optional<T>& value) {
    if (json.contains(key)) value = json.at(key).get<T>();
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WriteMarks, server, horizon, writes, parts)

std::string CursorState::position_text() const {
    return !position ? "" : is_time ? timestamp_text(*position) : std::to_string(*position);
}

std::string CursorState::to_text() const {
    const auto ends = [](const Interval& gap) { return std::pair(gap.first, gap.last); };
    nlohmann::json json{{"format", state_format},
                        {"is_time", is_time},
                        {"position", position},
                        {"open", open},
                        {"falls_back", falls_back},
                        {"columns", columns},
                        {"gaps", collect(gaps.intervals, ends)},
                        {"has_all_gaps", gaps.complete},
                        {"peak", peak},
                        {"restart_peak", restart_peak},
                        {"now", probe.now},
                        {"marks", probe.marks},
                        {"top", probe.top},
                        {"samples", probe.samples},
                        {"sampled_columns", probe.sampled_columns},
                        {"earliest", probe.earliest},
                        {"periods", probe.periods}};
    std::erase_if(json.get_ref<nlohmann::json::object_t&>(),
                  [](const auto& entry) { return entry.second.is_null(); });
    return json.dump();
}

CursorState CursorState::from_text(const std::string& text) {
    const auto json = nlohmann::json::parse(text, nullptr, false);
    if (!json.is_object() || json.value("format", 0) != state_format) {
        fail(
            "the stored cursor is not in a format that this rowhaul knows; upgrade, or reset it "
            "with `rowhaul cursors`");
    }
    CursorState state{.is_time = json.at("is_time"),
                      .open = json.at("open"),
                      .falls_back = json.at("falls_back"),
                      .columns = json.at("columns")};
    read_key(json, "position", state.position);
    for (const auto& gap : json.value("gaps", nlohmann::json::array()))
        state.gaps.intervals.push_back({gap.at(0), gap.at(1)});
    read_key(json, "has_all_gaps", state.gaps.complete);
    read_key(json, "peak", state.peak);
    read_key(json, "restart_peak", state.restart_peak);
    read_key(json, "now", state.probe.now);
    read_key(json, "marks", state.probe.marks);
    read_key(json, "top", state.probe.top);
    read_key(json, "samples", state.probe.samples);
    read_key(json, "sampled_columns", state.probe.sampled_columns);
    read_key(json, "earliest", state.probe.earliest);
    read_key(json, "periods", state.probe.periods);
    return state;
}

}  // namespace rowhaul
