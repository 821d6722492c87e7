#pragma once

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string_view>
#include <utility>

namespace rowhaul {

template <class T>
T load(const char* from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value;
}

template <class T>
void store(char* to, T value) {
    std::memcpy(to, &value, sizeof value);
}

static_assert(std::endian::native == std::endian::little);

template <class T>
T load_big_endian(const char* from) {
    return std::byteswap(load<T>(from));
}

/// A growing buffer that, unlike std::string, never fills the room that it hands out.
class Bytes {
public:
    /// This many bytes can be read from any place in a buffer.
    static constexpr std::size_t short_copy = 64;

    /// Copies a short piece of some `Bytes`, and returns its end. It moves `short_copy` bytes
    /// whatever the length, since a branch on that would often be mispredicted.
    static char* copy_short(char* to, std::string_view piece) {
        std::memcpy(to, piece.data(), short_copy);
        return to + piece.size();
    }

    Bytes() = default;
    Bytes(Bytes&& other) noexcept { swap(other); }
    Bytes& operator=(Bytes&& other) noexcept {
        swap(other);
        return *this;
    }
    ~Bytes() { std::free(data_); }

    char* data() { return data_; }
    const char* data() const { return data_; }
    std::size_t size() const { return size_; }
    std::size_t capacity() const { return capacity_; }
    std::string_view view() const { return {data_, size_}; }
    void truncate(std::size_t size) { size_ = size; }
    void clear() { size_ = 0; }

    /// Makes room for `count` more bytes and returns where they start. Follow with `end_at`.
    [[gnu::always_inline]] char* room(std::size_t count) {
        if (capacity_ - size_ <= count) [[unlikely]] {
            grow(count);
        }
        // Rows fill many columns at once, more than the processor follows by itself.
        __builtin_prefetch(data_ + std::min(size_ + 192, capacity_), 1);
        return data_ + size_;
    }
    void end_at(const char* end) { size_ = static_cast<std::size_t>(end - data_); }

    template <class T>
    [[gnu::always_inline]] void put(T value) {
        store(room(sizeof value), value);
        size_ += sizeof value;
    }
    template <class T>
    void put_big_endian(T value) {
        put(std::byteswap(value));
    }
    [[gnu::always_inline]] void append(std::string_view bytes) {
        end_at(std::copy_n(bytes.data(), bytes.size(), room(bytes.size())));
    }
    /// For a piece of another `Bytes`.
    [[gnu::always_inline]] void append_piece(std::string_view piece) {
        piece.size() > short_copy ? append(piece) : end_at(copy_short(room(short_copy), piece));
    }
    void fill(std::size_t count, char byte) { end_at(std::fill_n(room(count), count, byte)); }

private:
    void swap(Bytes& other) noexcept {
        std::swap(data_, other.data_);
        std::swap(size_, other.size_);
        std::swap(capacity_, other.capacity_);
    }

    [[gnu::noinline]] void grow(std::size_t count) {
        const std::size_t capacity = std::max(size_ + count + 64, capacity_ + capacity_ / 2);
        void* grown = std::realloc(data_, capacity + short_copy);
        if (grown == nullptr) throw std::bad_alloc();
        data_ = static_cast<char*>(grown);
        capacity_ = capacity;
    }

    char* data_ = nullptr;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
};

}  // namespace rowhaul
