#pragma once

#include <mysql.h>

#include "connectors/mysql/address.hpp"

namespace rowhaul::mysql {

/// Applies to this thread's next connection attempt. `address` must outlive it.
void set_up_tls(MYSQL* connection, const Address& address, TlsMode mode);
/// Why that attempt refused the server's certificate, if it did.
const std::string& certificate_problem();

}  // namespace rowhaul::mysql
