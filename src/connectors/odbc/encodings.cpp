#include "connectors/odbc/encodings.hpp"

#include "base/fail.hpp"
#include "base/utf8.hpp"

namespace rowhaul::odbc {

void append_wide(std::string_view utf8, Bytes& out) {
    for (std::size_t i = 0; i < utf8.size();) {
        const auto lead = static_cast<unsigned char>(utf8[i++]);
        const int ones = std::countl_one(lead);
        char32_t code = lead & (0xFF >> std::min(ones + 1, 8));
        for (int more = ones - 1; more > 0 && i < utf8.size(); --more)
            code = code << 6 | (utf8[i++] & 0x3F);
        if (code >= 0x10000) {
            out.put(static_cast<char16_t>(0xD800 + ((code - 0x10000) >> 10)));
            code = 0xDC00 + (code & 0x3FF);
        }
        out.put(static_cast<char16_t>(code));
    }
}

void append_narrow(std::string_view utf16, std::string& out) {
    const std::size_t units = utf16.size() / 2;
    const auto unit = [&](std::size_t i) -> char32_t {
        return i < units ? load<char16_t>(utf16.data() + 2 * i) : 0;
    };
    for (std::size_t i = 0; i < units; ++i) {
        char32_t code = unit(i);
        if (code >> 10 == 0xD800 >> 10 && unit(i + 1) >> 10 == 0xDC00 >> 10)
            code = 0x10000 + ((code & 0x3FF) << 10 | (unit(++i) & 0x3FF));
        code < 0x80 ? out.push_back(static_cast<char>(code)) : append_utf8(out, code);
    }
}

CodePage::CodePage(int number) {
    const bool is_iso = number > iso_8859_pages && number <= iso_8859_pages + 16;
    const std::string name = number == ascii_page ? "ASCII"
                             : is_iso ? formatted("ISO-8859-{}", number - iso_8859_pages)
                                      : formatted("CP{}", number);
    iconv_t converter = iconv_open(name.c_str(), "UTF-8");
    if (reinterpret_cast<std::intptr_t>(converter) == -1)
        fail("the character set {} is not known here; give the column a Unicode type", name);
    converter_.reset(converter);
}

bool CodePage::holds(std::string_view utf8) {
    if (is_ascii(utf8)) return true;
    scratch_.resize(2 * utf8.size());
    char* from = const_cast<char*>(utf8.data());
    char* to = scratch_.data();
    std::size_t left = utf8.size();
    std::size_t room = scratch_.size();
    return iconv(converter_.get(), &from, &left, &to, &room) == 0;
}

}  // namespace rowhaul::odbc
