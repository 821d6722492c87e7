#include "sql/mariadb_catalog.hpp"

#include <set>
#include <thread>

#include "base/fail.hpp"

namespace rowhaul {

Rows until_none_is_skipped(const std::function<Rows()>& ask,
                           const std::function<Rows()>& warnings) {
    constexpr int skipped_table = 1684;
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(3);
    while (true) {
        Rows rows = ask();
        const Rows warned = warnings();
        const auto skipped =
            std::ranges::find(warned, skipped_table, [](const Row& row) { return row.integer(1); });
        if (skipped == warned.end()) return rows;
        if (std::chrono::steady_clock::now() > deadline)
            fail(ErrorKind::transient, "{}", skipped->text(2));
        std::this_thread::sleep_for(std::chrono::milliseconds(3));
    }
}

Rows steady_listing(const std::function<Rows(const std::string&)>& ask, const std::string& sql) {
    Rows rows;
    std::set<decltype(Row::cells)> seen;
    const auto list = [&] {
        for (Row& row : ask(sql)) {
            if (seen.insert(row.cells).second) rows.push_back(std::move(row));
        }
    };
    list();
    // If no other statement is running, the gap has closed.
    bool is_busy = true;
    for (int round = 0; round < 4 && is_busy; ++round) {
        is_busy = ask("SHOW GLOBAL STATUS LIKE 'Threads\\_running'").at(0).integer(1) > 1;
        if (is_busy) std::this_thread::sleep_for(std::chrono::milliseconds(10));
        list();
    }
    return rows;
}

}  // namespace rowhaul
