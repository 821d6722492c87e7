#include "base/utf8.hpp"

#include <algorithm>
#include <cstdint>

#include "base/bytes.hpp"
#include "base/lanes.hpp"
#include "base/vectorised.hpp"

namespace rowhaul {
namespace {

bool continues(char byte) {
    return (byte & 0xC0) == 0x80;
}

}  // namespace

std::string_view without_byte_order_mark(std::string_view text) {
    return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

ROWHAUL_VECTORISED bool is_ascii(std::string_view text) {
    unsigned char bits = 0;
    for (const char byte : text) bits |= static_cast<unsigned char>(byte);
    return bits < 0x80;
}

bool is_utf8(std::string_view text) {
    const char* at = text.begin();
    while (at != text.end()) {
        if (text.end() - at >= 32 && high_bits(load<Lanes>(at) | load<Lanes>(at + 16)) == 0) {
            at += 32;
            continue;
        }
        // The last few bytes too, with some before them.
        if (text.end() - at <= 32 && text.size() >= 32 &&
            high_bits(load<Lanes>(text.end() - 32) | load<Lanes>(text.end() - 16)) == 0)
            return true;
        if (text.end() - at >= 8 && (load<std::uint64_t>(at) & 0x8080808080808080) == 0) {
            at += 8;
            continue;
        }
        const auto lead = static_cast<unsigned char>(*at++);
        if (lead < 0x80) continue;
        const int more = std::countl_one(lead) - 1;
        if (more < 1 || more > 3 || text.end() - at < more) return false;
        char32_t point = lead & (0x3F >> more);
        for (int i = 0; i < more; ++i, ++at) {
            if (!continues(*at)) return false;
            point = point << 6 | (*at & 0x3F);
        }
        constexpr char32_t smallest[] = {0, 0x80, 0x800, 0x10000};
        const bool surrogate = point >= 0xD800 && point <= 0xDFFF;
        if (point < smallest[more] || point > 0x10FFFF || surrogate) return false;
    }
    return true;
}

std::size_t count_characters(std::string_view utf8) {
    return utf8.size() - std::ranges::count_if(utf8, continues);
}

std::string_view utf8_prefix(std::string_view utf8, std::size_t max_bytes,
                             std::size_t max_characters) {
    std::size_t end = 0;
    for (; end < utf8.size() && max_characters > 0; --max_characters) {
        std::size_t next = end + 1;
        while (next < utf8.size() && continues(utf8[next])) ++next;
        if (next > max_bytes) break;
        end = next;
    }
    return utf8.substr(0, end);
}

void append_utf8(std::string& text, char32_t code_point) {
    int more = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    constexpr unsigned lead[] = {0, 0xC0, 0xE0, 0xF0};
    text += static_cast<char>(lead[more] | code_point >> (6 * more));
    while (more-- > 0) text += static_cast<char>(0x80 | (code_point >> (6 * more) & 0x3F));
}

}  // namespace rowhaul
