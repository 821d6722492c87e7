#include "connectors/mysql/pipeline.hpp"

namespace rowhaul::mysql {

Pipeline::Pipeline(Link& link) : link_(link) {
    const auto send_text = [&](std::string_view sql) {
        if (mysql_send_query(link.handle(), sql.data(), sql.size()) != 0) throw link.last_error();
        unanswered_.push_back(nullptr);
    };
    // A deadlock ends the transaction, and the statements behind it must not then commit.
    if (link.note_autocommit_off()) send_text("SET autocommit = 0");
    send_text("SAVEPOINT rowhaul_ahead");
}

void Pipeline::send(MYSQL_STMT* statement) {
    const auto skip_answer = [&](my_bool skips) {
        mysql_optionsv(link_.handle(), MARIADB_OPT_SKIP_READ_RESPONSE, &skips);
    };
    skip_answer(1);
    const int outcome = mysql_stmt_execute(statement);
    skip_answer(0);
    if (outcome != 0) drain();
    link_.check(statement, outcome);
    unanswered_.push_back(statement);
    // Few enough that their answers fit in the socket's buffer.
    read_down_to(256);
}

void Pipeline::read_down_to(std::size_t unanswered) {
    MYSQL* const handle = link_.handle();
    for (; unanswered_.size() > unanswered; unanswered_.pop_front()) {
        MYSQL_STMT* const statement = unanswered_.front();
        try {
            if (statement == nullptr) {
                if (mysql_read_query_result(handle) != 0) throw link_.last_error();
                continue;
            }
            link_.check(statement, handle->methods->db_read_execute_response(statement));
            rows_.push_back(mysql_stmt_affected_rows(statement));
            has_warnings_ |= mysql_warning_count(handle) != 0;
        } catch (const Error& error) {
            if (!fault_) fault_ = error;
        }
    }
}

std::optional<std::vector<std::uint64_t>> Pipeline::finish() {
    drain();
    if (!is_spoilt()) return rows_;
    try {
        link_.execute("ROLLBACK TO SAVEPOINT rowhaul_ahead");
    } catch (const Error& error) {
        // The transaction is gone, and what came after it must go too.
        link_.abandon();
        throw Error(fault_.value_or(error));
    }
    if (fault_ && fault_->is_outside_fault()) throw Error(*fault_);
    return std::nullopt;
}

}  // namespace rowhaul::mysql
