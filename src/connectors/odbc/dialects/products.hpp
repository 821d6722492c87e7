#pragma once

#include "connectors/odbc/dialect.hpp"
#include "sql/lifeline.hpp"

namespace rowhaul::odbc {

/// A database that has a dialect, and what its driver must be told.
struct Product {
    /// As `--dialect` names it.
    std::string name;
    /// Parts, in lower case, of the name that the database gives itself, and of its drivers' names.
    Strings own_names;
    Strings driver_names;
    /// Attributes without which values would not be exact, or rows would pile up in memory.
    std::string settings;
    /// One more for a source, and those that demand encryption and a proof of the server.
    std::string source_setting;
    std::string encryption;
    SqlSyntax syntax;
    DriverQuirks quirks;
    /// Readies the session.
    std::unique_ptr<OdbcDialect> (*start)(Link& link, Side side);
    const LifelineSql* lifeline = nullptr;
    /// Refuses, before any session is readied, a server that would be harmed by that.
    void (*check)(const Address& address) = nullptr;
};

Product generic();
Product informix();
Product mysql();
Product oracle();
Product postgres();
Product sql_server();
Product sqlite();

/// What all databases behind ODBC share.
Capabilities capabilities_of(const std::string& database, const SqlSyntax& syntax);
/// The remarks for a dialect that no test has run, and for one whose database has no locks.
std::string untried(std::string_view database);
std::string local_locks(std::string_view database);

}  // namespace rowhaul::odbc
