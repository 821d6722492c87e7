#pragma once

#include "connectors/postgres/types.hpp"
#include "data/schema.hpp"

namespace rowhaul::fuzz {

/// Those of the table that test_fuzz.py makes, with the modifiers of their types.
inline const std::vector<std::pair<postgres::Wire, int>> postgres_columns{
    {postgres::int4, -1},      {postgres::boolean, -1},     {postgres::int8, -1},
    {postgres::float4, -1},    {postgres::float8, -1},      {postgres::numeric, (12 << 16 | 3) + 4},
    {postgres::numeric, -1},   {postgres::date, -1},        {postgres::time, -1},
    {postgres::timestamp, -1}, {postgres::timestamptz, -1}, {postgres::text, -1},
    {postgres::bytea, -1},     {postgres::uuid, -1},        {postgres::jsonb, -1},
    {postgres::varbit, -1},    {postgres::money, -1}};

}  // namespace rowhaul::fuzz
